"""A run's `metrics.jsonl`."""

import json
import math
import os
from pathlib import Path
from typing import Any

from harness.runs.files import write_atomically

Row = dict[str, Any]


def read_metrics(path: Path) -> list[Row]:
    """The file's rows. A line that a killed or running trainer left half written is skipped."""
    rows = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict) and "frames" in row:
            rows.append(row)
    return rows


class MetricsFile:
    """Appends rows after `frames`. Later rows are dropped: the run will write them again."""

    def __init__(self, path: Path, frames: int) -> None:
        kept = [row for row in read_metrics(path) if row["frames"] <= frames]
        write_atomically(path, b"".join(map(_line, kept)))
        self._file = path.open("ab")

    def append(self, row: Row) -> None:
        self._file.write(_line(row))
        self._file.flush()

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def _line(row: Row) -> bytes:
    finite = {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in row.items()
    }
    return json.dumps(finite).encode() + b"\n"
