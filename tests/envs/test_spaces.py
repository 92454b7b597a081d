import numpy as np
import pytest
from gymnasium import spaces

from harness.envs.spaces import batchable_space, env_seeds, reset_mask
from harness.errors import UserError


def test_text_becomes_tokens_and_the_rest_stays():
    space = batchable_space(spaces.Dict(order=spaces.Text(9), lever=spaces.Discrete(2)))
    assert space["order"] == spaces.Box(0, 127, (72,), np.uint8)
    assert space["lever"] == spaces.Discrete(2)


def test_nearby_seeds_share_no_stream_with_each_other_or_evaluation():
    seeds = env_seeds(1, 4096) + env_seeds(2, 4096)
    assert len(set(seeds)) == 8192
    assert min(seeds) > 2**32


def test_forms_of_seed():
    assert env_seeds(np.int32(1), 3) == env_seeds(1, 5)[:3]
    assert env_seeds(np.array([4, 5]), 2) == env_seeds(range(4, 6), 2) == [4, 5]
    assert env_seeds([2**70, None], 2) == [2**70, None]
    assert env_seeds(None, 2) == [None, None]


@pytest.mark.parametrize("seed", [-1, 1.5, True, "1", [1], [1, -1], [[1], [2]]])
def test_bad_seeds(seed):
    with pytest.raises(UserError, match="seed"):
        env_seeds(seed, 2)


@pytest.mark.parametrize("mask", [[True], [0, 1], None])
def test_bad_masks(mask):
    with pytest.raises(UserError, match="reset_mask"):
        reset_mask({"reset_mask": mask}, 2)
