import pytest

from tests.engine.planner import driver_for
from tests.engine.test_drivers import solved


@pytest.mark.parametrize(
    "task",
    [
        *("Unlock-v0", "UnlockPickup-v0", "BlockedUnlockPickup-v0", "KeyCorridorS3R3-v0"),
        *("KeyCorridorS6R3-v0", "ObstructedMaze-1Q-v1", "ObstructedMaze-Full-v1"),
    ],
)
def test_it_wins_every_level_of_the_room_grids_without_noise(task):
    env_id = f"MiniGrid-{task}"
    assert solved(env_id, driver_for(env_id), range(8), noise=0) == 8
