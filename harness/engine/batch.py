"""Many worlds of one blueprint, reset and stepped together."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from harness.engine.blueprint import NO_TIME_LIMIT, Blueprint
from harness.engine.compiling import announce_compiling
from harness.engine.intrinsics import address_of
from harness.engine.rng import seed_world
from harness.engine.rules import DONE
from harness.engine.snapshot import Snapshot, restore_snapshot, take_snapshot
from harness.engine.stepping import NO_HOOK, are_actions, progress_range, reset_range, step_range
from harness.engine.vocabulary import WORDS
from harness.engine.world import WORLD, Worlds
from harness.errors import UserError

Observation = dict[str, NDArray[Any]]


class Step(NamedTuple):
    """Where an episode `ended`, `observation` is the next one's first and `final` its own last."""

    observation: Observation
    final: Observation
    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    ended: NDArray[np.bool_]
    success: NDArray[np.bool_]


class Batch:
    """No array that it returns is written again. The missions are shared, and so read-only."""

    def __init__(self, blueprint: Blueprint, count: int, time_limit: int = NO_TIME_LIMIT) -> None:
        self.count = count
        self.started = False
        """Whether every world holds a level. Until then, only a reset of all is allowed."""
        self.worlds = Worlds(count, blueprint.width, blueprint.height, blueprint.view_size)
        fields = self.worlds.fields
        fields["max_steps"] = blueprint.max_steps
        fields["see_through_walls"] = blueprint.see_through_walls
        fields["settings"][:, : len(blueprint.settings)] = blueprint.settings
        self._image_shape = count, blueprint.view_size, blueprint.view_size, 3
        self._time_limit = time_limit
        self._share_missions()

        family, world_type = blueprint.family, numba.from_dtype(WORLD)
        with announce_compiling(f"the engine for {blueprint.name}"):
            self._hooks = tuple(
                NO_HOOK if hook is None else address_of(hook, world_type)
                for hook in (family.generate, family.before_step, family.after_step)
            )
            if family.attempt is not None:
                fields["attempt"] = address_of(family.attempt, world_type)
            # Over no envs, these only compile or load the kernels.
            self._reset(0, np.zeros(count, bool))
            self._step(0, np.zeros(count, np.int64))

    def reset(self, seeds: Sequence[int | None], selected: NDArray[np.bool_]) -> Observation:
        """New episodes where `selected`. A seed of None continues the world's generator."""
        fields = self.worlds.fields
        never_seeded = fields["rng"][:, 3] == 0  # PCG64's increment is odd.
        for index in np.flatnonzero(selected).tolist():
            if seeds[index] is not None or never_seeded[index]:
                seed_world(fields, index, seeds[index])
        self.started = False  # It stays so if a level cannot be built.
        observation = self._reset(self.count, np.array(selected))
        self.started = True
        return observation

    def step(self, actions: Any) -> Step:
        actions = np.asarray(actions)
        if actions.shape != (self.count,):
            raise UserError(f"actions: expected shape {(self.count,)}, got {actions.shape}.")
        if actions.dtype.kind not in "iu":
            raise UserError(f"actions: expected whole numbers, got {actions.dtype}.")
        widened = actions.astype(np.int64)  # Always a copy, so that one compiled form serves all.
        if not are_actions(widened):
            wrong = actions[(actions < 0) | (actions > DONE)][0]
            raise UserError(f"actions: expected 0 to {DONE}, got {wrong}.")
        self.started = False  # It stays so if a level cannot be built.
        step = self._step(self.count, widened)
        self.started = True
        return step

    def missions(self) -> list[str]:
        distinct, places = np.unique(self._missions, axis=0, return_inverse=True)
        texts = [" ".join(WORDS[token] for token in row if token) for row in distinct.tolist()]
        return [texts[place].replace(" ,", ",") for place in places.ravel()]

    def progress(self) -> NDArray[np.int32]:
        progress = np.empty((self.count, 4), np.int32)
        progress_range(self.worlds.rows, 0, self.count, progress)
        return progress

    def abandoned_levels(self) -> int:
        """How many levels were given up and drawn again, where minigrid would try for ever."""
        fields = self.worlds.fields
        return int(fields["abandoned_levels"].sum()) if "abandoned_levels" in WORLD.names else 0

    def snapshot(self) -> Snapshot:
        return take_snapshot(self.worlds)

    def restore(self, snapshot: Snapshot) -> bool:
        """False, with nothing changed, if the snapshot does not fit these worlds."""
        if not restore_snapshot(self.worlds, snapshot):
            return False
        self._share_missions()
        self.started = True
        return True

    def _reset(self, stop: int, selected: NDArray[np.bool_]) -> Observation:
        images = np.zeros(self._image_shape, np.uint8)
        reset_range(self.worlds.rows, 0, stop, self._hooks[0], selected, images)
        self._share_missions()
        directions = self.worlds.fields["direction"].astype(np.int64)
        return {"direction": directions, "image": images, "mission": self._missions}

    def _step(self, stop: int, actions: NDArray[np.int64]) -> Step:
        count, old_missions = self.count, self._missions
        images = np.zeros(self._image_shape, np.uint8)
        final_images = np.zeros(self._image_shape, np.uint8)
        directions, final_directions = np.empty(count, np.int64), np.zeros(count, np.int64)
        rewards, flags = np.empty(count), np.empty((4, count), bool)
        if step_range(
            self.worlds.rows,
            0,
            stop,
            self._hooks,
            self._time_limit,
            actions,
            old_missions,
            images,
            directions,
            final_images,
            final_directions,
            rewards,
            flags,
        ):
            self._share_missions()
        return Step(
            {"direction": directions, "image": images, "mission": self._missions},
            {"direction": final_directions, "image": final_images, "mission": old_missions},
            rewards,
            flags[0],
            flags[1],
            flags[2],
            flags[3],
        )

    def _share_missions(self) -> None:
        self._missions = self.worlds.fields["mission"].copy()
        self._missions.flags.writeable = False
