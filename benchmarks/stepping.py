"""Steps and levels per second, of the engine, EnvPool and minigrid. Actions are random."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np

import harness
from harness.envs.printing import prints_diverted

BATCH_SIZES = (64, 256, 1_024, 4_096)
ENVPOOL_THREADS = 2
ACTION_POOL = 2**21  # Drawn ahead, and enough that no env meets its own actions again soon.

Env = str | Callable[[], gymnasium.Env]


def native_steps_per_second(
    env: Env, seconds: float = 1.0, sizes: Sequence[int] = BATCH_SIZES, threads: int = 1
) -> float:
    """At the best of `sizes`, for long enough that episodes reach their limit and are reset."""
    with closing(_single(env)) as single, prints_diverted(single):
        single.reset(seed=0)
        limit = single.unwrapped.max_steps

    def speed(num_envs: int) -> float:
        with closing(harness.make_vec(env, num_envs, "native", threads=threads)) as envs:
            envs.reset(seed=0)
            num_actions = envs.single_action_space.n
            return _steps_per_second(envs.step, num_envs, num_actions, seconds, limit)

    return max(map(speed, sizes))


def envpool_steps_per_second(env_id: str, seconds: float = 1.0) -> float:
    """On `ENVPOOL_THREADS` threads, at the best of `BATCH_SIZES`.

    Two things favour it: the step that it spends on each reset is counted, and a large batch may
    run out of time before its first episodes end.
    """
    import envpool  # Here, so that the engine can be timed without the `bench` extra.

    def speed(num_envs: int) -> float:
        envs = envpool.make_gymnasium(
            env_id, num_envs=num_envs, num_threads=ENVPOOL_THREADS, seed=0
        )
        with closing(envs):
            envs.reset()
            return _steps_per_second(envs.step, num_envs, envs.action_space.n, seconds)

    return max(map(speed, BATCH_SIZES))


def minigrid_steps_per_second(env: Env, seconds: float = 1.0) -> float:
    """One env in a bare loop, which is quicker than any vector env of them."""
    with closing(_single(env)) as single, prints_diverted(single):
        single.reset(seed=0)

        def step(actions: Any) -> None:
            if any(single.step(actions[0])[2:4]):
                single.reset()

        return _steps_per_second(step, 1, single.action_space.n, seconds)


def native_levels_per_second(env_id: str, seconds: float, num_envs: int = 256) -> float:
    """On one thread. As in minigrid's `reset`, each level comes with its first observation."""
    with closing(harness.make_vec(env_id, num_envs, "native", threads=1)) as envs:
        envs.reset(seed=0)
        return num_envs * _calls_per_second(lambda _: envs.reset(), seconds)


def minigrid_levels_per_second(env_id: str, seconds: float) -> float:
    with closing(gymnasium.make(env_id).unwrapped) as env, prints_diverted(env):
        env.reset(seed=0)
        return _calls_per_second(lambda _: env.reset(), seconds, at_least=20)


def _single(env: Env) -> Any:
    return gymnasium.make(env) if isinstance(env, str) else env()


def _steps_per_second(
    step: Callable[[Any], Any], num_envs: int, num_actions: int, seconds: float, min_steps: int = 1
) -> float:
    shape = max(ACTION_POOL // num_envs, 64), num_envs
    actions = np.random.default_rng(0).integers(num_actions, size=shape, dtype=np.int32)
    step(actions[-1])
    calls = _calls_per_second(lambda done: step(actions[done % len(actions)]), seconds, min_steps)
    return num_envs * calls


def _calls_per_second(call: Callable[[int], Any], seconds: float, at_least: int = 1) -> float:
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or done < at_least:
        call(done)
        done += 1
    return done / elapsed
