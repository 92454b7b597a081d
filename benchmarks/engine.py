"""The native engine and EnvPool under random actions, resets included."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

import harness

BATCH_SIZES = (64, 256, 1_024, 4_096)
ENVPOOL_THREADS = 2
ACTION_POOL = 2**21  # Drawn ahead, and enough that no env meets its own actions again soon.


def native_steps_per_second(env_id: str, seconds: float = 1.0) -> float:
    """On one thread, at the best of `BATCH_SIZES`, for long enough that every env is reset."""

    def speed(num_envs: int) -> float:
        with closing(harness.make_vec(env_id, num_envs, "native")) as envs:
            envs.reset(seed=0)
            num_actions = envs.single_action_space.n
            return _steps_per_second(envs.step, num_envs, num_actions, seconds, envs.max_steps or 1)

    return max(map(speed, BATCH_SIZES))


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


def _steps_per_second(
    step: Callable[[Any], Any], num_envs: int, num_actions: int, seconds: float, min_steps: int = 1
) -> float:
    shape = ACTION_POOL // num_envs, num_envs
    actions = np.random.default_rng(0).integers(num_actions, size=shape, dtype=np.int32)
    step(actions[-1])
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or done < min_steps:
        step(actions[done % len(actions)])
        done += 1
    return done * num_envs / elapsed
