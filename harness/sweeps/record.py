"""A sweep's folder: `sweep.json`, its journal of newer changes, and a subfolder for each run."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from harness import __version__
from harness.config.reader import read_config
from harness.errors import UserError
from harness.experiment.upgrade import upgraded
from harness.runs.files import write_atomically
from harness.runs.redaction import redacted
from harness.runs.run import Run, migrated

FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


@dataclass
class Entry:
    """One run. Its `config` is kept, so that a later change of a recipe cannot split the sweep."""

    name: str
    values: dict[str, Any]
    config: dict[str, Any]
    trial: int | None = None
    status: Literal["waiting", "finished", "pruned", "failed"] = "waiting"
    frames: int | None = None
    seconds: float | None = None
    solved: bool | None = None
    score: dict[str, Any] | None = None
    error: str | None = None
    validation: list[dict[str, Any]] = field(default_factory=list)
    """In a search: scores on the validation levels, oldest first."""


class Record:
    """Two calls with an equal `definition` are the same sweep."""

    def __init__(self, folder: Path, definition: dict[str, Any]) -> None:
        self.folder, self.definition = folder, definition
        self.manifest = folder / "sweep.json"
        self.journal = folder / "journal.jsonl"
        self.runs_table = folder / "runs.csv"
        self.summary_table = folder / "summary.csv"
        self.best_config = folder / "best.yaml"
        self.entries: list[Entry] = []

    def run(self, entry: Entry) -> Run:
        return Run(self.folder / entry.name)

    def as_trained(self, entry: Entry) -> Entry:
        """With its run's config, which has every default."""
        run = self.run(entry)
        return replace(entry, config=read_config(run.config)) if run.exists() else entry

    @contextmanager
    def opened(self, new_entries: list[Entry]) -> Iterator[None]:
        """Locks the folder and reads it. Runs that failed or were deleted are queued again."""
        self.check_usable()
        with Run(self.folder).locked():
            self.entries = self._read() if self.manifest.exists() else new_entries
            queued = []
            for index, entry in enumerate(self.entries):
                is_deleted = entry.status == "finished" and not self.run(entry).exists()
                if is_deleted or entry.status == "failed":
                    self.entries[index] = Entry(entry.name, entry.values, entry.config, entry.trial)
                    queued.append(self.entries[index])
            if self.manifest.exists():
                self.update(queued)
            else:
                write_atomically(self.manifest, self._content())
            try:
                yield
            finally:
                if self.journal.exists() and write_unless_locked(self.manifest, self._content()):
                    self.journal.unlink()

    def check_usable(self) -> None:
        """Raises if the folder holds anything that this sweep would overwrite or be mixed with."""
        if self.manifest.exists():
            self._read()
            return
        taken = [self.runs_table, self.summary_table, self.best_config, Run(self.folder).manifest]
        for path in filter(Path.exists, [*taken, *self.folder.glob("*/run.json")]):
            raise UserError(f"{self.folder} is no sweep, but holds {path}. Give another --out.")

    def update(self, changed: Sequence[Entry]) -> None:
        """Stores entries that have changed or were appended. `sweep.json` gets them at the end."""
        if not changed:
            return
        with self.journal.open("ab") as file:
            # The leading line break keeps this apart from a line that a kill cut short.
            file.write(f"\n{json.dumps(list(map(vars, changed)))}".encode())
            file.flush()
            os.fsync(file.fileno())

    def _content(self) -> bytes:
        content = {
            "format_version": FORMAT_VERSION,
            "release": __version__,
            "definition": self.definition,
            "runs": list(map(vars, self.entries)),
        }
        return json.dumps(content, indent=1).encode()

    def _read(self) -> list[Entry]:
        try:
            stored = json.loads(self.manifest.read_bytes())
            if (version := stored["format_version"]) == FORMAT_VERSION:
                runs = {each["name"]: each for each in [*stored["runs"], *self._read_journal()]}
                entries = [Entry(**each) for each in runs.values()]
                # The waiting runs of release 0.1 must train as its finished ones did.
                for entry in () if "release" in stored else entries:
                    entry.config = upgraded(migrated(entry.config))
                changed = _differences(stored["definition"], self.definition)
        except (ValueError, TypeError, KeyError) as error:
            raise UserError(f"{self.manifest} is damaged: {error!r}.") from None
        if version != FORMAT_VERSION:
            raise UserError(
                f"{self.folder} has format version {version}, but this harness reads "
                f"{FORMAT_VERSION}. Upgrade minigrid-harness."
            )
        if changed:
            raise UserError(
                f"{self.folder} holds a different sweep: {changed[0]}. Give another --out."
            )
        return entries

    def _read_journal(self) -> Iterator[dict[str, Any]]:
        with suppress(FileNotFoundError):
            for line in self.journal.read_bytes().splitlines():
                with suppress(ValueError):
                    yield from json.loads(line)


def write_unless_locked(path: Path, content: bytes) -> bool:
    """On Windows, a file that is open in a program such as Excel cannot be replaced."""
    try:
        write_atomically(path, content)
    except PermissionError:
        logger.warning(
            "%s is out of date, because it cannot be replaced. If a program has it open, close "
            "that. The same command then writes it, and trains no finished run again.",
            path,
        )
        return False
    return True


def _differences(old: Any, new: Any, key: str = "it") -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            difference
            for key in old | new
            for difference in _differences(old.get(key, ...), new.get(key, ...), key)
        ]
    before, now = ("not set" if each is ... else json.dumps(each) for each in (old, new))
    shown = (redacted(each, key) for each in (before, now))
    return [] if old == new or before == now else ["{} was {} and is now {}".format(key, *shown)]
