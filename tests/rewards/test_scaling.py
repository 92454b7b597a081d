from types import SimpleNamespace

import numpy as np

import harness
from harness.rewards.scaling import scale_rewards


def test_a_sum_standardizer_gets_each_episode_in_the_order_of_their_ends():
    rewards = np.random.default_rng(0).random((5, 2))
    ended = np.array([[0, 0], [0, 1], [1, 0], [0, 0], [0, 1]], bool)
    scaled = scale_rewards(
        harness.SumStandardizer(3),
        SimpleNamespace(rewards=rewards, ended=ended, valid=rewards >= 0),
    )
    reference = harness.SumStandardizer(3)
    for episode in (np.s_[:2, 1], np.s_[:3, 0], np.s_[3:, 0], np.s_[2:, 1]):
        np.testing.assert_allclose(scaled[episode], reference.standardize(rewards[episode]))
