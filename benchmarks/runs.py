"""Runs our own commands as a user would, each in a new process."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from harness.runs.metrics import Row, read_metrics


class Training(NamedTuple):
    process_seconds: float
    cpu_seconds: float
    peak_megabytes: float
    rows: list[Row]
    other_cores: float
    """How many cores other processes kept busy meanwhile."""

    @property
    def frames(self) -> int:
        return self.rows[-1]["frames"]

    @property
    def frames_per_second(self) -> float:
        return self.frames / self.rows[-1]["seconds"]

    @property
    def steady_frames_per_second(self) -> float:
        """Without the first update, as for the peers."""
        first, last = self.rows[0], self.rows[-1]
        return (last["frames"] - first["frames"]) / (last["seconds"] - first["seconds"])


def train(config: str, run_dir: Path, *overrides: str, limit: float = 86_400) -> Training:
    """A run that lasts `limit` seconds is interrupted, and so saves what it has."""
    command = [sys.executable, "-m", "harness.train", config, *overrides, "--run-dir", run_dir]
    start = time.perf_counter()
    psutil.cpu_percent()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        timer = threading.Timer(limit, process.send_signal, [signal.SIGTERM])
        timer.daemon = True
        timer.start()
        errors = process.stderr.read()
        timer.cancel()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status and seconds < limit:
        raise RuntimeError(errors.decode())
    busy = psutil.cpu_percent() / 100 * psutil.cpu_count()
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Training(
        seconds,
        cpu_seconds,
        peak_megabytes=usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
        rows=read_metrics(run_dir / "metrics.jsonl"),
        other_cores=busy - cpu_seconds / seconds,
    )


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
