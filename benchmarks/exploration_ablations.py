"""Tests why the exploration baselines differ from the published figures, and prints a table.

A stored run is not trained again, so call it again to continue.
"""

import argparse
import json
import re
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from benchmarks.exploration import train_one
from benchmarks.exploration_results import COLUMNS, cells, cpu_hours, markdown
from harness.reporting.baselines import read_records

RECORDS = Path(__file__).with_suffix(".jsonl")
SEEDS = 1, 2, 3


class Ablation(NamedTuple):
    env: str
    method: str
    change: str
    frames: int
    keys: tuple[str, ...] = ()


# Each of these adds a setting of RIDE's code to the one before it.
_RARE_UPDATES = (
    *("algorithm.rollout_steps=200", "algorithm.epochs=1", "algorithm.minibatch=3200"),
    *("bonus.epochs=1", "bonus.minibatch=3200"),
)
_LOWER_RATE = (*_RARE_UPDATES, "algorithm.lr=1e-4", "bonus.lr=1e-4")
_PLAIN_POLICY = (*_LOWER_RATE, "policy.network=plain")
_NO_BATCH_NORM = (*_PLAIN_POLICY, "bonus.network=plain")
_FADING = ("bonus.weight={func: harness.LinearSchedule, start: 0.01, end: 0, frames: 2000000}",)
_TENTH, _RND_TENTH = ("bonus.weight=0.001",), ("bonus.weight=0.0003",)
# The entropy weights of RIDE's paper on these two envs.
_N7_ENTROPY = ("algorithm.entropy_weight=0.0005",)
_N12_ENTROPY = ("algorithm.entropy_weight=0.001",)
_THEIR_UPDATES = (*_LOWER_RATE, *_N12_ENTROPY)
_NO_MOMENTUM = ("algorithm.advantage_momentum=0",)
ABLATIONS = (
    Ablation("MultiRoom-N7-S4", "RIDE", "Rare updates", 2_000_000, _RARE_UPDATES),
    Ablation("MultiRoom-N7-S4", "RIDE", "And a lower rate", 2_000_000, _LOWER_RATE),
    Ablation("MultiRoom-N7-S4", "RIDE", "And a plain policy", 6_000_000, _PLAIN_POLICY),
    Ablation("MultiRoom-N7-S4", "RIDE", "And no BatchNorm", 6_000_000, _NO_BATCH_NORM),
    Ablation("MultiRoom-N7-S4", "ICM", "A tenth of the weight", 800_000, _TENTH),
    Ablation("MultiRoom-N7-S4", "NovelD", "DEIR's weight", 800_000, ("bonus.weight=0.01",)),
    Ablation("MultiRoom-N7-S4", "RND", "A tenth of the weight", 800_000, _RND_TENTH),
    Ablation("MultiRoom-N7-S4", "RND", "Less entropy", 800_000, _N7_ENTROPY),
    Ablation("MultiRoom-N12-S10", "RIDE", "None", 2_000_000),
    Ablation("MultiRoom-N12-S10", "RIDE", "A fading weight", 2_000_000, _FADING),
    Ablation("MultiRoom-N12-S10", "RIDE", "A tenth of the weight", 2_000_000, _TENTH),
    Ablation("MultiRoom-N12-S10", "RIDE", "Less entropy", 2_000_000, _N12_ENTROPY),
    Ablation("MultiRoom-N12-S10", "RIDE", "A lower rate", 2_000_000, ("algorithm.lr=1e-4",)),
    Ablation("MultiRoom-N12-S10", "RIDE", "The paper's updates", 6_000_000, _THEIR_UPDATES),
    Ablation("MultiRoom-N12-S10", "RIDE", "No advantage momentum", 2_000_000, _NO_MOMENTUM),
    Ablation("MultiRoom-N12-S10", "NovelD", "No advantage momentum", 2_000_000, _NO_MOMENTUM),
    Ablation("MultiRoom-N12-S10", "ETD", "No advantage momentum", 2_000_000, _NO_MOMENTUM),
    Ablation("KeyCorridorS3R3", "RIDE", "A tenth of the weight", 800_000, _TENTH),
    Ablation("KeyCorridorS3R3", "RIDE", "Counts views", 800_000, ("bonus.key=view",)),
    Ablation("KeyCorridorS3R3", "RND", "A tenth of the weight", 800_000, _RND_TENTH),
    Ablation("KeyCorridorS3R3", "RND", "A longer run", 2_400_000),
    Ablation("KeyCorridorS3R3", "ICM", "No z-score", 800_000, ("bonus.standardize=false",)),
    Ablation("DoorKey-8x8", "RND", "A tenth of the weight", 400_000, _RND_TENTH),
)


def train_ablation(ablation: Ablation, seed: int, runs: Path) -> dict[str, Any]:
    env, method, change, frames, keys = ablation
    record = train_one(f"MiniGrid-{env}-v0", method, seed, frames, runs / change, keys)
    return {"ablation": [env, method, change]} | record


def stored(ablation: Ablation) -> dict[int, dict[str, Any]]:
    records = read_records(RECORDS) if RECORDS.exists() else []
    return {each["config"]["seed"]: each for each in records if each["ablation"] == [*ablation[:3]]}


def table() -> str:
    rows = []
    for ablation in ABLATIONS:
        if records := [*stored(ablation).values()]:
            budget, scores = f"{ablation.frames / 1e6:g}", cells(ablation.env, records)[:-1]
            success = min(each["score"]["success_rate"] for each in records)
            rows.append([*ablation[:3], budget, *scores, f"{success:.2f}"])
    return markdown([*COLUMNS[:2], "Change", "Budget", *COLUMNS[2:-1], "Least success"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for 'ENV METHOD CHANGE SEED'"
    )
    parser.add_argument("--runs", type=Path, default=Path("data/ablations"), help="run folders")
    parser.add_argument("--jobs", type=int, default=-1, help="default: one for each core")
    given = parser.parse_args()
    jobs = [
        delayed(train_ablation)(ablation, seed, given.runs)
        for seed, ablation in product(SEEDS, ABLATIONS)
        if seed not in stored(ablation)
        and re.search(given.pattern, f"{' '.join(ablation[:3])} {seed}")
    ]
    for record in Parallel(given.jobs, return_as="generator_unordered", batch_size=1)(jobs):
        with RECORDS.open("a") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)
    print(table())
    print(cpu_hours(read_records(RECORDS)))


if __name__ == "__main__":
    main()
