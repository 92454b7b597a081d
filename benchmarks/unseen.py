"""The recipe `general`, unchanged, on tasks that it was not tuned on."""

import argparse
import re
import tempfile
from pathlib import Path

import torch

from benchmarks.real_minigrid import score_in_minigrid
from benchmarks.runs import train
from benchmarks.user_tasks import TASKS

LIMIT_SECONDS = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the tasks")
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22, 23])
    given = parser.parse_args()
    torch.set_num_threads(1)
    print("| Task | Seed | CPU seconds | Million frames | Success | Return |\n" + "|---" * 6 + "|")
    for name in filter(re.compile(given.pattern).search, (task.__name__ for task in TASKS)):
        for seed in given.seeds:
            keys = f"env.func=benchmarks.user_tasks.{name}", f"seed={seed}"
            with tempfile.TemporaryDirectory() as folder:
                run = train("--recipe=general", Path(folder), *keys, limit=LIMIT_SECONDS)
                score = score_in_minigrid(folder, trust=True)
            print(
                f"| {name} | {seed} | {run.cpu_seconds:.0f} | {run.frames / 1e6:.2f} "
                f"| {score['success_rate']:.1%} | {score['return_mean']:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
