"""What a worker does: trains one run after another, and reports at each checkpoint."""

import logging
import traceback
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from logging.handlers import BufferingHandler
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple

from harness.errors import RunFailed, UserError
from harness.runs.run import Run
from harness.sweeps.shipping import Packer, Parcel
from harness.training.trainer import Trainer

LOG = "log.txt"
_MOST_WARNINGS = 100


class Report(NamedTuple):
    outcome: dict[str, Any] | None
    """Fields of the run's entry once it has ended. None at a checkpoint, which needs an answer."""
    parcel: Parcel | None
    warnings: list[str]


class _Pruned(BaseException):
    pass


class Runner:
    """The run trains in a thread, so that each call can return at its next checkpoint."""

    def __init__(self) -> None:
        self._reports: SimpleQueue[Report | BaseException] = SimpleQueue()
        self._answers: SimpleQueue[bool] = SimpleQueue()
        self._warnings = BufferingHandler(_MOST_WARNINGS)
        self._warnings.setLevel(logging.WARNING)
        logging.getLogger("harness").addHandler(self._warnings)

    def start(self, config: dict[str, Any], folder: Path | Parcel) -> Report:
        """Given a parcel, it trains in a copy of the folder and sends the changes back."""
        Thread(target=self._work, args=(config, folder), daemon=True).start()
        return self._next_report()

    def answer(self, goes_on: bool) -> Report:
        self._answers.put(goes_on)
        return self._next_report()

    def _next_report(self) -> Report:
        if isinstance(report := self._reports.get(), BaseException):
            raise RunFailed(repr(report))
        return report

    def _work(self, config: dict[str, Any], folder: Path | Parcel) -> None:
        try:
            with ExitStack() as stack:
                self._packer = None
                if isinstance(folder, Parcel):
                    copy = Path(stack.enter_context(TemporaryDirectory(prefix="harness-")))
                    folder.unpack(copy)
                    self._packer, folder = Packer(copy), copy
                    self._packer.pack()
                report = self._report(self._train(config, folder))
            self._reports.put(report)
        except BaseException as error:  # The caller must not be left waiting.
            self._reports.put(error)

    def _train(self, config: dict[str, Any], folder: Path) -> dict[str, Any]:
        folder.mkdir(exist_ok=True)
        with (
            (folder / LOG).open("a", buffering=1, encoding="utf-8") as log,
            redirect_stdout(log),
            redirect_stderr(log),
        ):
            try:
                trainer = (
                    Trainer.resume(folder) if Run(folder).exists() else Trainer(config, folder)
                )
                result = trainer.run(self._at_checkpoint)
            except _Pruned:
                return {"status": "pruned"}
            except Exception as error:
                traceback.print_exc()
                is_explained = isinstance(error, UserError | RunFailed)
                return {"status": "failed", "error": str(error) if is_explained else repr(error)}
        figures = {key: getattr(result, key) for key in ("frames", "seconds", "score")}
        return {"status": "finished", "solved": bool(result.solved), **figures}

    def _at_checkpoint(self) -> None:
        self._reports.put(self._report(None))
        if not self._answers.get():
            raise _Pruned

    def _report(self, outcome: dict[str, Any] | None) -> Report:
        warnings = [record.getMessage() for record in self._warnings.buffer]
        self._warnings.flush()
        return Report(outcome, None if self._packer is None else self._packer.pack(), warnings)
