"""The backend that runs MiniGrid on the compiled engine."""

import inspect
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from minigrid.core import grid, world_object
from numpy.typing import NDArray

from harness.engine.batch import Batch
from harness.engine.blueprint import NO_TIME_LIMIT, SET_BY_LEVEL, read_blueprint
from harness.engine.family import NotNative, whole_number
from harness.engine.rules import DONE
from harness.engine.world import Worlds
from harness.envs.base import BatchedEnvs
from harness.envs.memory import require_memory
from harness.envs.spaces import Seed, batchable_space, env_seeds, reset_mask

Info = dict[str, Any]

_KNOWN_WRAPPERS = (OrderEnforcing, PassiveEnvChecker, TimeLimit)


class NativeEnvs(BatchedEnvs):
    """`num_envs` envs like `env`, which is only examined. Raises `NotNative` unless exactly so."""

    backend = "native"

    def __init__(self, env: gymnasium.Env, num_envs: int) -> None:
        super().__init__()
        blueprint = read_blueprint(env.unwrapped)
        time_limit = _time_limit(env)
        _refuse_patched_classes(type(env.unwrapped))
        if env.unwrapped.render_mode == "human":
            raise NotNative("render_mode='human' draws every step")
        if env.action_space not in [Discrete(count) for count in range(1, DONE + 2)]:
            raise NotNative(f"its actions are {env.action_space}, not minigrid's")
        world = Worlds(1, blueprint.width, blueprint.height, blueprint.view_size)
        require_memory(num_envs, world.rows.nbytes + 6 * 3 * blueprint.view_size**2)
        self.num_envs = num_envs
        self.single_observation_space = batchable_space(env.observation_space)
        self.single_action_space = env.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        set_by_level = blueprint.max_steps == SET_BY_LEVEL
        self.max_steps = None if set_by_level else min(blueprint.max_steps, time_limit)
        self._batch = Batch(blueprint, num_envs, time_limit)
        self._identity = (
            f"{num_envs} x {blueprint.name}{list(blueprint.settings)}, "
            f"{blueprint.width} x {blueprint.height}, view {blueprint.view_size}, "
            f"{blueprint.max_steps} steps"
        )

    @property
    def abandoned_levels(self) -> int:
        return self._batch.abandoned_levels()

    def reset(self, *, seed: Seed = None, options: Info | None = None) -> tuple[Any, Info]:
        seeds, mask = env_seeds(seed, self.num_envs), reset_mask(options, self.num_envs)
        if not mask.all():
            self._require_started()
        return self._batch.reset(seeds, mask), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        self._require_started()
        observation, final, reward, terminated, truncated, ended, success = self._batch.step(
            actions
        )
        info = {
            "final_obs": final,
            "_final_obs": ended,
            "is_success": success,
            "_is_success": ended.copy(),
        }
        return observation, reward, terminated, truncated, info

    def missions(self) -> list[str]:
        self._require_started()
        return self._batch.missions()

    def progress(self) -> NDArray[np.int32]:
        self._require_started()
        return self._batch.progress()

    def state_dict(self) -> dict[str, Any]:
        worlds = self._batch.snapshot() if self._batch.started else None
        return {"identity": self._identity, "worlds": worlds}

    def load_state_dict(self, state: dict[str, Any]) -> bool:
        if state.get("identity") != self._identity:
            return False
        if state["worlds"] is None:
            self._batch.started = False
            return True
        return self._batch.restore(state["worlds"])

    def _require_started(self) -> None:
        if not self._batch.started:
            raise gymnasium.error.ResetNeeded("Reset all the envs first.")


def _time_limit(env: gymnasium.Env) -> int:
    """The lowest `TimeLimit` around `env`. Refuses any layer that could change something else."""
    limit = NO_TIME_LIMIT
    while True:
        for name in vars(env):
            if inspect.isfunction(getattr(type(env), name, None)):
                raise NotNative(f"the method {name} of its {type(env).__name__} is replaced")
        if not isinstance(env, gymnasium.Wrapper):
            return limit
        if type(env) not in _KNOWN_WRAPPERS:
            raise NotNative(f"the engine does not have the wrapper {type(env).__name__}")
        if isinstance(env, TimeLimit):
            steps = whole_number("max_episode_steps", env._max_episode_steps, 1, NO_TIME_LIMIT)
            limit = min(limit, steps)
        env = env.env


def _refuse_patched_classes(env_class: type) -> None:
    """Refuses a method of the env, the grid or an object that was written outside minigrid."""
    objects = [thing for thing in vars(world_object).values() if inspect.isclass(thing)]
    for owner in filter(_is_minigrids, (*env_class.__mro__, grid.Grid, *objects)):
        for name, member in vars(owner).items():
            method = member.fget if isinstance(member, property) else getattr(owner, name, None)
            if callable(method) and not _is_minigrids(method):
                raise NotNative(f"the method {name} of minigrid's {owner.__name__} is replaced")


def _is_minigrids(thing: Any) -> bool:
    # A function's globals, unlike its `__module__`, are not copied by `functools.wraps`.
    module = getattr(thing, "__globals__", {}).get("__name__") or getattr(thing, "__module__", "")
    return str(module).partition(".")[0] == "minigrid"
