import gymnasium
import pytest

from tests.engine.planner import Planner


@pytest.mark.parametrize(
    "task", ["LockedRoom", "LavaCrossingS9N2", "BlockedUnlockPickup", "ObstructedMaze-1Dlhb"]
)
def test_it_solves_levels_with_keys_boxes_and_blockers(task):
    env, solved = gymnasium.make(f"minigrid:MiniGrid-{task}-v0"), 0
    for seed in range(10):
        env.reset(seed=seed)
        planner, terminated, truncated = Planner(env, seed, noise=0.02), False, False
        while not (terminated or truncated):
            _, reward, terminated, truncated, _ = env.step(planner())
        solved += reward > 0
    assert solved >= 6
