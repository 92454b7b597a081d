"""Trains the exploration baselines under the recipe `view-only`, and writes their curves.

A run that already has its line in --out is not trained again, so call it again to continue.
"""

import argparse
import json
import re
import shutil
import time
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed

import harness
from harness.evaluation.coverage import COVERAGE_KEYS, with_coverage
from harness.evaluation.curves import with_held_out_curves
from harness.reporting.baselines import FOLDER, METHODS, read_records
from harness.runs.metrics import Row
from harness.runs.run import installed_versions
from harness.viz.groups import read_groups

ALL_METHODS_FRAMES = {
    "MiniGrid-DoorKey-8x8-v0": 400_000,
    "MiniGrid-KeyCorridorS3R3-v0": 800_000,
    "MiniGrid-MultiRoom-N7-S4-v0": 800_000,
}
BEST_THREE_FRAMES = {
    "MiniGrid-KeyCorridorS4R3-v0": 2_000_000,
    "MiniGrid-MultiRoom-N12-S10-v0": 2_000_000,
}
DEIR_FRAMES = {"MiniGrid-KeyCorridorS6R3-v0": 3_000_000}
CHECKPOINTS, EPISODES = 10, 100
TRAINING_KEYS = "return_mean", "success_rate"
CHECKPOINT_KEYS = "eval_return_mean", "eval_success_rate", *COVERAGE_KEYS


def block(method: str) -> str:
    return "null" if method == METHODS[0] else f"{{func: harness.{method}Bonus}}"


def train_one(
    env: str, method: str, seed: int, frames: int, runs: Path, changes: Sequence[str] = ()
) -> dict[str, Any]:
    torch.set_num_threads(1)
    folder = runs / env / f"{method}-seed{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    keys = [f"bonus={block(method)}", f"seed={seed}", f"frames={frames}", "threads=1"]
    keys += [f"checkpoint_every={frames // CHECKPOINTS}", *changes]
    start = time.process_time()
    harness.Trainer(env, folder, keys, recipe="view-only").run()
    cpu_seconds = time.process_time() - start
    groups = with_held_out_curves(read_groups([folder]), False, EPISODES)
    (history,) = with_coverage(groups, False, None)[0].histories
    rows = [row for row in history.rows if row.get("eval_return_mean") is not None]
    return {
        "method": method,
        "cpu_seconds": round(cpu_seconds, 1),
        "versions": installed_versions(),
        "config": history.config,
        "score": harness.evaluate_policy(folder, episodes=EPISODES),
        "updates": columns(history.rows[1:], TRAINING_KEYS),
        "checkpoints": columns(rows, CHECKPOINT_KEYS),
    }


def columns(rows: Sequence[Row], keys: Sequence[str]) -> dict[str, list[Any]]:
    return {
        key: [None if row.get(key) is None else round(row[key], 4) for row in rows]
        for key in ("frames", *keys)
    }


def records_of(env: str, out: Path) -> list[dict[str, Any]]:
    path = out / f"{env}.jsonl"
    return read_records(path) if path.exists() else []


def train(budgets: dict[str, int], methods: Iterable[str], seeds: int, given: Any) -> None:
    """Seed by seed, so that every method has as many seeds whenever it is interrupted."""
    done = {
        (each["config"]["seed"], env, each["method"])
        for env in budgets
        for each in records_of(env, given.out)
    }
    jobs = [
        delayed(train_one)(env, method, seed, budgets[env], given.runs)
        for seed, env, method in product(range(1, seeds + 1), budgets, methods)
        if (seed, env, method) not in done and re.search(given.pattern, f"{env} {method} {seed}")
    ]
    for record in Parallel(given.jobs, return_as="generator_unordered", batch_size=1)(jobs):
        config = record["config"]
        with (given.out / f"{config['env']['id']}.jsonl").open("a") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)
        names = config["env"]["id"], record["method"], config["seed"]
        print(*names, f"{record['score']['return_mean']:.2f}", record["cpu_seconds"], flush=True)


def ranked(envs: Iterable[str], out: Path) -> list[str]:
    """The bonuses by the mean height of their training curves. Empty until each has every env."""
    areas = dict.fromkeys(METHODS[1:], 0.0)
    for env in envs:
        records = records_of(env, out)
        for method in areas:
            if not (own := [each for each in records if each["method"] == method]):
                return []
            areas[method] += fmean(map(mean_height, own))
    return sorted(areas, key=lambda method: -areas[method])


def mean_height(record: dict[str, Any]) -> float:
    """Each pooled return stands for the frames since the one before it."""
    points = np.array([record["updates"][key] for key in ("frames", "return_mean")], np.float64)
    frames, returns = points[:, ~np.isnan(points[1])]
    return float(np.average(returns, weights=np.diff([0, *frames])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for the runs' 'ID METHOD SEED'"
    )
    parser.add_argument("--out", type=Path, default=FOLDER, help="default: the package's curves")
    parser.add_argument("--runs", type=Path, default=Path("data/exploration"), help="run folders")
    parser.add_argument("--jobs", type=int, default=-1, help="default: one for each core")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    train(ALL_METHODS_FRAMES, METHODS, 5, given)
    if not (best := ranked(ALL_METHODS_FRAMES, given.out)):
        return
    print(f"By the area under their training curves so far: {', '.join(best)}.", flush=True)
    train(BEST_THREE_FRAMES, best[:3], 3, given)
    train(DEIR_FRAMES, ["DEIR"], 3, given)


if __name__ == "__main__":
    main()
