"""Learning rates that misbehave on cue, a worker without a process, and a sweep of tiny runs."""

import csv
import os
from concurrent.futures import Future
from pathlib import Path

import psutil

from harness.config.reader import dump_config
from harness.sweep import main
from harness.sweeps.runner import Runner
from tests.toys import SMALL

RATE = 1e-3
SEEDS = "seed=1,2"
STEADY = f"algorithm.lr={RATE}"


def kills_once(diary: str):
    """Notes each update in `diary`. The first process to pass the checkpoint at 256 is killed."""

    def rate(frames):
        with Path(diary).open("a") as file:
            print(os.getppid(), os.getpid(), frames, file=file)
        if frames > 256:
            try:
                Path(f"{diary}.killed").touch(exist_ok=False)
            except FileExistsError:
                return RATE
            psutil.Process().kill()
        return RATE

    return rate


def killing(diary):
    return f"algorithm.lr={{func: tests.sweeping.kills_once, diary: '{diary}'}}"


def updates(diary):
    """For each process, by its parent's id and its own: the frames at which it trained."""
    seen = {}
    for line in Path(diary).read_text().splitlines():
        parent, process, frames = map(int, line.split())
        seen.setdefault((parent, process), {})[frames] = None
    return {process: list(frames) for process, frames in seen.items()}


class InProcess:
    def __init__(self):
        self.runner = Runner()

    def start(self, config, folder):
        return self.done(self.runner.start(config, folder))

    def answer(self, goes_on):
        self.is_paused = False
        return self.done(self.runner.answer(goes_on))

    def close(self):
        if self.is_paused:
            self.answer(False)

    def done(self, report):
        self.is_paused = report.outcome is None
        future = Future()
        future.set_result(report)
        return future


def sweep(out, *arguments, jobs=1, **changes):
    config = Path(out).with_suffix(".yaml")
    config.write_text(dump_config(SMALL | changes))
    return main([str(config), *arguments, "--out", str(out), "--jobs", str(jobs)])


def table(out, name="runs"):
    with Path(out, f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def runs(out):
    return [Path(out, row["run"]) for row in table(out)]


def stamps(out):
    return {path: path.stat().st_mtime_ns for path in Path(out).glob("*/*")}
