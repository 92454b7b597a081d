"""Frames that the recipe `general` needs when one of its built-in parts is taken away."""

import argparse
import re
import tempfile
from typing import Any
from unittest.mock import patch

import numpy as np

import harness
from harness.models.map import tokens as fields
from harness.models.map.preprocessor import MapPreprocessor

ENVS = (
    "MiniGrid-KeyCorridorS4R3-v0",
    "MiniGrid-ObstructedMaze-2Dlh-v0",
    "MiniGrid-MemoryS13-v0",
    "MiniGrid-PutNear-6x6-N2-v0",
    "BabyAI-PickupLoc-v0",
)
FRAMES = 1_000_000
# The bits of each token field that are kept, and the overrides of the recipe.
PARTS: dict[str, tuple[dict[int, int], list[str]]] = {
    "Nothing": ({}, []),
    "Paths": ({fields.DISTANCE: 0, fields.MOVE: 0, fields.BARRIER: 0, fields.BESIDE: 0}, []),
    "Recency": ({fields.FACED: 0, fields.USED: 0}, []),
    "Key and lock colours": ({fields.RELATIONS: 0b100}, []),
    "Twins": ({fields.RELATIONS: 0b011}, []),
    "Sides of the first room": ({fields.LATERAL: 0, fields.LONGITUDINAL: 0}, []),
    "What lies beside": ({fields.BESIDE: 0, fields.NEIGHBOURS: 0}, []),
    "The bonus": ({}, ["bonus=null"]),
    "SOAP": ({}, ["algorithm.optimizer=adam"]),
}


def outcome(env: str, part: str, seed: int) -> str:
    """Thousands of frames to the recipe's stop rule, or else the held-out success at the end."""
    kept, overrides = PARTS[part]
    mask = np.array([kept.get(field, 255) for field in range(fields.TOKEN_FIELDS)], np.uint8)
    observe = MapPreprocessor.observe

    def masked(*arguments: Any) -> Any:
        inputs, state = observe(*arguments)
        inputs["tokens"] &= mask
        return inputs, state

    with tempfile.TemporaryDirectory() as folder, patch.object(MapPreprocessor, "observe", masked):
        keys = [f"seed={seed}", f"frames={FRAMES}", "threads=1", *overrides]
        frames = harness.Trainer(env, folder, keys, recipe="general").run().frames
        if frames < FRAMES:
            return f"{frames / 1000:.0f}"
        return f"({harness.evaluate_policy(folder, episodes=200)['success_rate']:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the parts")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--envs", nargs="+", default=ENVS)
    given = parser.parse_args()
    names = [re.sub(r"^\w+-|-v\d$", "", env) for env in given.envs]
    print(f"| Without | {' | '.join(names)} |\n" + "|---" * (len(names) + 1) + "|")
    for part in filter(re.compile(given.pattern).search, PARTS):
        cells = [" / ".join(outcome(env, part, n) for n in given.seeds) for env in given.envs]
        print(f"| {part} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
