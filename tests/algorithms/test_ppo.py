import numpy as np
import pytest
import torch

import harness
from harness.algorithms.ppo import clipped_surrogate
from tests.toys import train


def test_the_surrogate_is_pessimistic():
    ratios = torch.tensor([1.5, 0.5, 1.5, 0.5], requires_grad=True)
    loss = clipped_surrogate(ratios, torch.tensor([1.0, 1, -1, -1]), 0.2)
    assert loss.item() == pytest.approx(-(1.2 + 0.5 - 1.5 - 0.8) / 4)
    assert torch.autograd.grad(loss, ratios)[0].tolist() == [0, -0.25, 0.25, 0]


@pytest.mark.parametrize(("terminates", "value"), [(True, 1), (False, 2)])
def test_values_go_on_past_a_truncation_only(tmp_path, terminates, value):
    env = {"func": "tests.toys.OneState", "terminates": terminates}
    train(tmp_path, "algorithm.gamma=0.5", "algorithm.lr=0.003", env=env, frames=6000)
    _, values, _ = harness.load_net(tmp_path).step({"vector": np.ones((1, 1))})
    assert values[0] == pytest.approx(value, abs=0.1)
