"""Runs our own commands as a user would, each in a new process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness.runs.metrics import Row, read_metrics


class Training(NamedTuple):
    process_seconds: float
    peak_megabytes: float
    rows: list[Row]

    @property
    def frames(self) -> int:
        return self.rows[-1]["frames"]

    @property
    def frames_per_second(self) -> float:
        return self.frames / self.rows[-1]["seconds"]


def train(config: str, run_dir: Path, *overrides: str) -> Training:
    command = [sys.executable, "-m", "harness.train", config, *overrides, "--run-dir", run_dir]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(errors.decode())
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Training(time.perf_counter() - start, megabytes, read_metrics(run_dir / "metrics.jsonl"))


def score_in_minigrid(run_dir: Path, *options: str, episodes: int = 1000) -> dict[str, Any]:
    command = [sys.executable, "-m", "harness.evaluate", run_dir, "--json", *options]
    command += ["--backend", "gymnasium", "--episodes", str(episodes)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """For peers, whose threads and workers would otherwise stay around."""
    module, call = function.__module__, f"{function.__name__}(*{arguments!r})"
    code = f"import json, {module}; print(json.dumps({module}.{call}))"
    done = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])
