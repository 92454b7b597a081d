import gymnasium
import pytest

from tests.engine.bot import Bot
from tests.engine.planner import Planner


def solved(env_id, make_driver, seeds, noise):
    env, count = gymnasium.make(f"minigrid:{env_id}"), 0
    driver = make_driver(env, 0, noise)
    for seed in seeds:
        env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            _, reward, terminated, truncated, _ = env.step(driver())
        count += reward > 0
    return count


@pytest.mark.parametrize(
    "task", ["LockedRoom", "LavaCrossingS9N2", "BlockedUnlockPickup", "ObstructedMaze-1Dlhb"]
)
def test_the_planner_solves_levels_with_keys_boxes_and_blockers(task):
    assert solved(f"MiniGrid-{task}-v0", Planner, range(10), noise=0.02) >= 6


@pytest.mark.parametrize("task", ["PutNextLocal", "MiniBossLevel", "KeyInBox"])
def test_the_bot_follows_missions(task):
    assert solved(f"BabyAI-{task}-v0", Bot, range(10), noise=0.05) >= 6


def test_the_planner_takes_over_from_a_bot_that_loops():
    assert solved("BabyAI-UnlockToUnlock-v0", Bot, [4], noise=0) == 1
