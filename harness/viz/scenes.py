"""What an env looks like at one step, as compact data for the report's page to draw."""

import json
from typing import Any

import gymnasium
import numpy as np
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX
from minigrid.minigrid_env import MiniGridEnv
from numpy.typing import ArrayLike, NDArray

_FIRST_LETTER = ord("]")
"""The letters from here on need no escape in JSON or HTML."""

_MOST_NUMBERS = 12


class Scenes:
    """Stores each kind of cell once, as a letter, and each grid or view once, as a word."""

    def __init__(self) -> None:
        self._letters: dict[int, str] = {}
        self._words: dict[str, int] = {}
        self._views: dict[tuple[Any, ...], int] = {}
        self.size = 0
        """The bytes of all words so far."""

    def capture(self, env: gymnasium.Env, observation: Any) -> list[Any]:
        """[grid, view, x, y, direction] on MiniGrid; elsewhere the observation's first numbers."""
        base = env.unwrapped
        if not isinstance(base, MiniGridEnv):
            parts = observation.values() if isinstance(observation, dict) else [observation]
            numbers = [np.ravel(part) for part in parts if not isinstance(part, str)]
            return rounded(np.concatenate([[], *numbers])[:_MOST_NUMBERS])
        grid, agent = self._word(base.grid.encode()), (*base.agent_pos, base.agent_dir)
        side, carried = env.get_wrapper_attr("agent_view_size"), base.carrying
        # Views are slow to make, and a lost agent sees the same few again and again.
        key = grid, base.width, agent, carried and carried.encode(), side, base.see_through_walls
        if key not in self._views:
            seen, visible = base.gen_obs_grid(side)
            self._views[key] = self._word(seen.encode(visible))
        return [grid, self._views[key], *map(int, agent)]

    def tables(self) -> dict[str, Any]:
        """`words` spell their cells column by column, and `cells` says what each letter is."""
        kinds, colours = (
            {index: name for name, index in names.items()}
            for names in (OBJECT_TO_IDX, COLOR_TO_IDX)
        )
        cells = {
            letter: [kinds.get(code >> 16), colours.get(code >> 8 & 255), code & 255]
            for code, letter in self._letters.items()
        }
        return {"cells": cells, "words": list(self._words)}

    def _word(self, cells: NDArray[np.uint8]) -> int:
        codes = (cells.reshape(-1, 3) @ np.array([1 << 16, 1 << 8, 1])).tolist()
        for code in sorted(set(codes) - self._letters.keys()):
            self._letters[code] = chr(_FIRST_LETTER + len(self._letters))
        word = "".join(map(self._letters.__getitem__, codes))
        if word not in self._words:
            self._words[word] = len(self._words)
            self.size += len(json.dumps(word))
        return self._words[word]


def rounded(values: ArrayLike, digits: int = 3) -> list[float | None]:
    """To so many significant digits, with None for what JSON has no number for."""
    numbers = np.ravel(values).astype(np.float64).tolist()
    return [float(f"{each:.{digits}g}") if abs(each) < np.inf else None for each in numbers]
