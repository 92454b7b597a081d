"""The `obstacle_type` of Crossing and LavaGap."""

from typing import Any

from minigrid.core.world_object import Ball, Floor, Goal, Key, Lava, Wall

from harness.engine.cells import COLOUR_SHIFT
from harness.engine.family import NotNative


def obstacle_cell(env: Any) -> int:
    if env.obstacle_type not in (Lava, Wall, Floor, Goal, Key, Ball):
        raise NotNative(f"the engine does not have the obstacle_type {env.obstacle_type!r}")
    kind, colour, _ = env.obstacle_type().encode()
    return int(kind | colour << COLOUR_SHIFT)
