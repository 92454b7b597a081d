"""Trains each id's recipe, scores it in the real minigrid, and writes its page in docs/.

Every finished run is kept in results.jsonl, so an interrupted call loses only the current run.
A run is repeated once its recipe, the learner's code or the CPU has changed.
The policies stay in data/results, so a score taken with --engine is confirmed without training.
"""

import argparse
import json
import re
import shutil
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch

import harness
from benchmarks.real_minigrid import play_in_minigrid
from benchmarks.results_page import (
    PAGE,
    RECORDS,
    current_records,
    learner_digest,
    page_text,
    recipe_digest,
    reported_ids,
)
from benchmarks.runs import train
from harness.evaluation.scoring import TEST_SEED, play_episodes
from harness.evaluation.starts import distinct_starts
from harness.experiment.env_specs import build_envs, members, stages
from harness.experiment.open_run import open_policy
from harness.experiment.recipes import load_config
from harness.experiment.settings import check_settings
from harness.runs.run import installed_versions

LEVELS = 1000
PARTLY_UNSOLVABLE = re.compile(r"ObstructedMaze-(2Dlhb|1Q|2Q)-v0")
# The seeds to report, by the first pattern that an id matches. Tune recipes on seeds from 100 up.
REPORTED_SEEDS = {
    "BossLevel": [1, 2],
    "ObstructedMaze-Full-v1": [1, 2, 3],
    "KeyCorridorS5R3": [11],
    "KeyCorridorS6R3": [11, 12, 13, 14, 15],
    "FourRooms": [4, 5],
    "RedBlueDoors-8x8": [3],
    "-UnlockPickup": [2, 3],
    "Crossing|LavaGap|DistShift|RedBlueDoors|ObstructedMaze-1Dl-|BlockedUnlockPickup|PickupLoc": [
        2
    ],
}
SLOWEST_FOR_GENERAL = (
    "ObstructedMaze-(2Dl|2Dlh|2Dlhb|1Q|2Q|Full)-|KeyCorridorS6R3|LockedRoom|PutNear-8x8|FourRooms|"
    "Dynamic-Obstacles-16x16"
)
GENERAL_SEEDS = {SLOWEST_FOR_GENERAL: 10, "MiniGrid": 3}
RUNS = Path(__file__).parent.parent / "data" / "results"
# A virtual machine gives many generations one name, so LLVM's name is added.
CPU = f"{torch.cpu.get_capabilities()['cpu_name']} ({installed_versions()['cpu_model']})"


def reported_seeds(env_id: str, is_general: bool) -> list[int]:
    if is_general:
        counts = (count for pattern, count in GENERAL_SEEDS.items() if re.search(pattern, env_id))
        return list(range(21, 21 + next(counts, 0)))
    for pattern, seeds in REPORTED_SEEDS.items():
        if re.search(pattern, env_id):
            return seeds
    return [1, 2, 3] if env_id in harness.get_all_environments() else [1]


def is_solvable(maze: Any) -> bool:
    """Whether the target can be reached through doors that are unlocked, or whose key exists."""
    objects = [obj for cell in maze.grid.grid if cell for obj in (cell, cell.contains) if obj]
    keys = {obj.color for obj in objects if obj.type == "key"}
    reached, frontier = set(), [tuple(maze.agent_pos)]
    while frontier:
        x, y = position = frontier.pop()
        cell = maze.grid.get(x, y)
        is_impassable = getattr(cell, "is_locked", False) and cell.color not in keys
        if position not in reached and not is_impassable and (cell is None or cell.type != "wall"):
            reached.add(position)
            frontier += [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
    return any(maze.grid.get(*position) is maze.obj for position in reached)


def solvable_levels(env_id: str) -> np.ndarray:
    solvable = np.ones(LEVELS, bool)
    if PARTLY_UNSOLVABLE.search(env_id):
        maze = gymnasium.make(env_id).unwrapped
        for level in range(LEVELS):
            maze.reset(seed=TEST_SEED + level)
            solvable[level] = is_solvable(maze)
    return solvable


def score(env_id: str, run_dir: Path | str, engine_only: bool) -> dict[str, Any]:
    policy, config = open_policy(run_dir, env_id, trust=False)
    solvable = solvable_levels(env_id)
    with closing(build_envs(config, LEVELS, "native")) as envs:
        starts = distinct_starts(envs, LEVELS, TEST_SEED)
        if engine_only:
            outcomes = play_episodes(policy, envs, LEVELS, TEST_SEED, greedy=False)
            returns, successes = outcomes.returns[solvable], outcomes.successes[solvable]
        else:
            returns, successes = play_in_minigrid(policy, config, np.flatnonzero(solvable))
    return {
        "success": successes.mean(),
        "return": returns.mean(),
        "levels": int(solvable.sum()),
        "distinct_starts": starts,
        "backend": "native" if engine_only else "gymnasium",
    }


def timed_run(
    env_id: str, is_general: bool, seed: int, run_dir: Path, minutes: float
) -> dict[str, Any]:
    shutil.rmtree(run_dir, ignore_errors=True)
    for stage in stages(check_settings(load_config(env_id)[1])):
        for member in members(stage).values():
            build_envs(member, 1, "native").close()  # Compiling is not part of the time.
    recipe = ["--recipe", "general"] if is_general else []
    if is_general and PARTLY_UNSOLVABLE.search(env_id):
        recipe.append("frames=1e6")  # Its stop rule cannot hold.
    run = train(env_id, run_dir, f"seed={seed}", *recipe, limit=60 * minutes)
    return {
        "id": env_id,
        "seed": seed,
        "recipe": recipe_digest(env_id, is_general),
        "learner": learner_digest(),
        "frames": run.frames,
        "seconds": round(run.process_seconds, 1),
        "cpu_seconds": round(run.cpu_seconds, 1),
        "cpu": CPU,
        "was_cut": run.cpu_seconds >= 60 * minutes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the ids")
    parser.add_argument("--seeds", type=int, nargs="+", help="if not each id's reported ones")
    parser.add_argument("--minutes", type=float, default=45, help="of CPU time for a run")
    parser.add_argument("--engine", action="store_true", help="skip minigrid, which is slow")
    parser.add_argument("--general", action="store_true", help="in place of each id's own recipe")
    options = parser.parse_args()
    torch.set_num_threads(1)
    for env_id in filter(re.compile(options.pattern).search, reported_ids()):
        for seed in options.seeds or reported_seeds(env_id, options.general):
            known = current_records(options.general)[env_id].get(seed)
            if known and (known.get("learner"), known["cpu"]) != (learner_digest(), CPU):
                known = None
            if known and (options.engine or known["backend"] == "gymnasium"):
                continue
            run_dir = RUNS / f"{env_id}-seed{seed}-{recipe_digest(env_id, options.general)}"
            if not (known and run_dir.is_dir()):
                known = timed_run(env_id, options.general, seed, run_dir, options.minutes)
            record = known | score(env_id, run_dir, options.engine)
            with RECORDS.open("a") as file:
                print(json.dumps(record), file=file)
            print(json.dumps(record), flush=True)
            PAGE.write_text(page_text())
    PAGE.write_text(page_text())


if __name__ == "__main__":
    main()
