"""Plays the engine and the real minigrid side by side, and fails at the first difference."""

from dataclasses import dataclass

import numpy as np

from harness.engine.vocabulary import tokenize
from harness.envs.native import NativeEnvs
from tests.engine.planner import Planner


@dataclass
class Tally:
    """What a comparison met, so that a test can show that it met enough."""

    episodes: int = 0
    successes: int = 0
    truncations: int = 0


def compare_play(make_env, seeds, episodes, noise=0.1):
    """Plays `episodes` or more from each seed. A `noise` of 1 is random play."""
    references = [make_env() for _ in seeds]
    players = [Planner(env, seed, noise) for env, seed in zip(references, seeds, strict=True)]
    native = NativeEnvs(make_env(), len(seeds))
    ours, _ = native.reset(seed=list(seeds))
    for index, seed in enumerate(seeds):
        _same_observation(ours, index, references[index].reset(seed=seed)[0], f"seed {seed}")

    tally, played = Tally(), [0] * len(seeds)
    while unfinished := [index for index, count in enumerate(played) if count < episodes]:
        actions = np.zeros(len(seeds), int)
        actions[unfinished] = [players[index]() for index in unfinished]
        ours, rewards, terminated, truncated, info = native.step(actions)
        missions = native.missions()
        for index in unfinished:
            env = references[index]
            theirs, *outcome, _ = env.step(actions[index])
            where = f"seed {seeds[index]}, episode {played[index]}, step {env.unwrapped.step_count}"
            our_outcome = [rewards[index], terminated[index], truncated[index]]
            assert our_outcome == outcome, f"{where}: {our_outcome} is not {outcome}"
            if terminated[index] or truncated[index]:
                _same_observation(info["final_obs"], index, theirs, where)
                theirs, _ = env.reset()
                played[index] += 1
                tally.episodes += 1
                tally.successes += bool(terminated[index] and rewards[index] > 0)
                tally.truncations += bool(truncated[index])
            _same_observation(ours, index, theirs, where)
            assert missions[index] == theirs["mission"], f"{where}: mission {missions[index]!r}"
    return tally


def compare_levels(make_env, seeds, resets=2):
    """Whole grids, unseen parts included, and where the generator stands after each."""
    env, native = make_env().unwrapped, NativeEnvs(make_env(), len(seeds))
    states = []
    for reset in range(resets):
        native.reset(seed=None if reset else list(seeds))
        states.append(native.state_dict()["worlds"])
    for index, seed in enumerate(seeds):
        for reset, state in enumerate(states):
            env.reset(seed=None if reset else seed)
            where = f"seed {seed}, level {reset}"
            grid = state["objects"][state["grid"][index], 0, :3]
            assert np.array_equal(grid, env.grid.encode()), f"{where}: grid"
            agent = [state[name][index] for name in ("x", "y", "direction", "max_steps")]
            assert agent == [*env.agent_pos, env.agent_dir, env.max_steps], f"{where}: agent"
            generator = divmod(env.np_random.bit_generator.state["state"]["state"], 2**64)
            assert tuple(state["rng"][index, :2].tolist()) == generator, f"{where}: generator"


def _same_observation(ours, index, theirs, where):
    for part, expected in {**theirs, "mission": tokenize(theirs["mission"])}.items():
        assert np.array_equal(ours[part][index], expected), f"{where}: {part}"
