"""All that the engine needs to know of a constructed minigrid env."""

from dataclasses import dataclass
from typing import Any

from harness.engine.family import Family, whole_number
from harness.engine.levels import family_of
from harness.engine.view import MAX_VIEW_SIZE

MAX_SIDE = 255
NO_TIME_LIMIT = 2**53  # Up to here, the reward's division is the same in floats as in Python.
SET_BY_LEVEL = 0


@dataclass(frozen=True)
class Blueprint:
    name: str
    family: Family
    settings: tuple[int, ...]
    width: int
    height: int
    view_size: int
    see_through_walls: bool
    max_steps: int
    """Or `SET_BY_LEVEL`: the family's `generate` then sets `world.max_steps`."""


def read_blueprint(env: Any) -> Blueprint:
    """The blueprint of an unwrapped env, or `NotNative`."""
    family = family_of(type(env))
    return Blueprint(
        name=type(env).__name__,
        family=family,
        width=whole_number("the width", env.width, 3, MAX_SIDE),
        height=whole_number("the height", env.height, 3, MAX_SIDE),
        view_size=whole_number("agent_view_size", env.agent_view_size, 3, MAX_VIEW_SIZE),
        see_through_walls=bool(env.see_through_walls),
        max_steps=_max_steps(env),
        settings=tuple(family.settings(env)),
    )


def _max_steps(env: Any) -> int:
    if not getattr(env, "fixed_max_steps", True):  # BabyAI's own flag.
        return SET_BY_LEVEL
    return whole_number("max_steps", env.max_steps, 1, NO_TIME_LIMIT)
