"""Copies a minigrid env's current level into a world."""

from typing import Any

import numpy as np

from harness.engine import cells
from harness.engine.world import Worlds


def import_level(worlds: Worlds, index: int, env: Any) -> None:
    """The grid, the agent and the step count of `env`, which has minigrid's own objects only."""
    grid = np.array([cells.EMPTY if thing is None else _cell(thing) for thing in env.grid.grid])
    worlds.grids[index] = grid.reshape(env.height, env.width).T
    world = worlds.fields[index]
    world["x"], world["y"] = env.agent_pos
    world["direction"] = env.agent_dir
    world["carrying"] = cells.EMPTY if env.carrying is None else _cell(env.carrying)
    world["steps"], world["max_steps"] = env.step_count, env.max_steps
    world["locked_doors"] = np.count_nonzero(grid >> cells.STATE_SHIFT & 3 == cells.LOCKED)


def _cell(thing: Any) -> int:
    kind, colour, state = thing.encode()
    cell = kind | colour << cells.COLOUR_SHIFT | state << cells.STATE_SHIFT
    if kind == cells.BOX and thing.contains is not None:
        cell |= _cell(thing.contains) << cells.CONTENTS_SHIFT
    return cell
