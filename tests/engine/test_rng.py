import numpy as np
import pytest

from harness import UserError
from harness.engine.rng import random_int, random_int_except, seed_world
from harness.engine.world import Worlds


def seeded(seed):
    fields = Worlds(1, 3, 3, 3).fields
    seed_world(fields, 0, seed)
    return fields[0], np.random.default_rng(seed)


@pytest.mark.parametrize("seed", [0, 1, 12345, 2**64 - 1, 2**200])
def test_integers_are_numpys(seed):
    world, generator = seeded(seed)
    # A range of one draws nothing; 3 * 2**29 rejects one draw in four.
    for count in [1, 2, 3, 7, 25, 1000, 3 * 2**29, 2**31 - 1, 2**31] * 200:
        assert random_int(world, -5, count - 5) == generator.integers(-5, count - 5)


def test_an_exclusion_draws_from_the_shorter_list():
    world, generator = seeded(3)
    for excluded in [0, 1, 2, 3] * 20:
        others = [value for value in range(4) if value != excluded]
        assert random_int_except(world, 4, excluded) == others[generator.integers(3)]


def test_an_empty_range_is_refused():
    with pytest.raises(UserError, match="too small"):
        random_int(seeded(0)[0], 2, 2)
