import numpy as np
import pytest

from harness.maths.returns import discounted_sums, generalized_advantages, running_totals


@pytest.mark.parametrize(
    ("terminated", "truncated", "target"), [(False, True, 1.8), (True, False, 0), (True, True, 0)]
)
def test_the_target_at_an_episodes_end(terminated, truncated, target):
    rewards, values, next_values = np.array([[[0.0], [50]], [[1], [0]], [[2], [0]]])
    flags = np.array([[terminated], [False]]), np.array([[truncated], [False]])
    advantages = generalized_advantages(rewards, values, next_values, *flags, 0.9, 0.95)
    assert (advantages + values)[0, 0] == pytest.approx(target)


def test_with_lambda_one_the_target_is_the_discounted_return():
    values = np.array([[5.0], [-1], [3], [8]])
    never = np.zeros((3, 1), bool)
    rewards = np.array([[1.0], [2], [4]])
    advantages = generalized_advantages(rewards, values[:-1], values[1:], never, never, 0.5, 1)
    assert (advantages + values[:-1]).ravel().tolist() == [4, 6, 8]


def test_discounted_sums():
    assert discounted_sums(np.ones(4), np.array([0.5, 0, 0.5, 9])).tolist() == [1.5, 1, 1.5, 1]


def test_running_totals_carry_over():
    ended = np.array([[False], [True], [False]])
    totals, carried = running_totals(np.ones((3, 1)), ended, np.array([4.0]))
    assert (totals.ravel().tolist(), carried.tolist()) == ([5, 6, 1], [1])
