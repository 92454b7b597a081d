"""The one training loop: learn, report, evaluate and save until the run is over."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

from harness.models.pickling import dump_net
from harness.runs.checkpoints import drop_after, load_checkpoint, save_checkpoint
from harness.runs.files import save_tensors, write_atomically
from harness.runs.run import Run, installed_versions
from harness.runs.weights import plain_weights
from harness.training.interrupts import interrupts_deferred
from harness.training.learner import Learner
from harness.training.reports import Reports
from harness.training.reward_learner import RewardLearner

_FRAMES_WITHOUT_REWARD = 500_000

logger = logging.getLogger(__name__)


class Loop:
    """Goes on from the newest whole checkpoint of `run`, if it has one."""

    def __init__(self, run: Run, learner: Learner | RewardLearner) -> None:
        self.run, self.learner = run, learner
        self.seconds = 0.0
        self.best_return = -math.inf
        self._has_warned = False
        self._saved_frames: int | None = None
        if (state := load_checkpoint(run, learner.policy)) is not None:
            self._restore(state)

    def train(self, on_checkpoint: Callable[[], None] | None = None) -> None:
        """Raises `KeyboardInterrupt` after Ctrl-C or SIGTERM, once a checkpoint is saved."""
        learner, settings = self.learner, self.learner.settings
        drop_after(self.run, learner.frames)
        with (
            interrupts_deferred() as interrupt,
            Reports(self.run, settings, *self._counts()) as out,
        ):
            self._save(out)
            self._pause_for(on_checkpoint)
            clock = time.perf_counter()
            while not (self.is_over() or interrupt.is_set()):
                frames, episodes = self._counts()
                figures = learner.learn()
                figures |= self._held_out(_crossed(settings.evaluate_every, frames, learner.frames))
                spent = time.perf_counter() - clock
                clock, self.seconds = clock + spent, self.seconds + spent
                timing = {"seconds": self.seconds, "fps": (learner.frames - frames) / spent}
                out.add({"frames": learner.frames} | timing | figures, learner.headline(figures))
                self._warn_of_no_progress()
                if _crossed(settings.checkpoint_every, frames, learner.frames) or _crossed(
                    settings.checkpoint_every_episodes, episodes, learner.episode_count
                ):
                    self._save(out)
                    clock += self._pause_for(on_checkpoint)
            self._save(out)
        if interrupt.is_set():
            raise KeyboardInterrupt

    def is_over(self) -> bool:
        budgets = self.learner.settings.frames, self.learner.settings.episodes
        is_spent = any(
            budget is not None and count >= budget
            for count, budget in zip(self._counts(), budgets, strict=True)
        )
        return is_spent or self.learner.is_solved()

    def _pause_for(self, callback: Callable[[], None] | None) -> float:
        """The seconds that it took, which are not training time."""
        start = time.perf_counter()
        if callback is not None and not self.is_over():
            callback()
        return time.perf_counter() - start

    def _counts(self) -> tuple[int, int]:
        return self.learner.frames, self.learner.episode_count

    def _held_out(self, is_due: bool) -> dict[str, Any]:
        learner, best_key = self.learner, self.learner.best_key
        score = learner.validate() if is_due else {}
        if is_due and best_key is not None and score[best_key] > self.best_return:
            self.best_return = score[best_key]
            save_tensors(self.run.best_weights, plain_weights(learner.policy))
        return {f"eval_{key}": score.get(key) for key in learner.curve_keys}

    def _warn_of_no_progress(self) -> None:
        if not self._has_warned and (advice := self.learner.advice(_FRAMES_WITHOUT_REWARD)):
            logger.warning(advice)
            self._has_warned = True

    def _save(self, reports: Reports) -> None:
        learner, settings = self.learner, self.learner.settings
        if learner.frames == self._saved_frames:
            return
        reports.metrics.sync()
        state = {
            "learner": learner.state_dict(),
            "seconds": self.seconds,
            "best_return": self.best_return,
            "machine": self._machine(),
        }
        write_atomically(self.run.net, dump_net(learner.policy, settings.policy))
        save_checkpoint(self.run, learner.frames, learner.policy, state, settings.keep_weights)
        self._saved_frames = learner.frames

    def _restore(self, state: dict[str, Any]) -> None:
        self.learner.load_state_dict(state["learner"])
        self.seconds, self.best_return = state["seconds"], state["best_return"]
        self._saved_frames = self.learner.frames
        changes = [
            f"{name} was {state['machine'].get(name)} and is {now}"
            for name, now in self._machine().items()
            if state["machine"].get(name) != now
        ]
        if changes:
            logger.warning("The run goes on, but not bit for bit: %s.", "; ".join(changes))

    def _machine(self) -> dict[str, Any]:
        threads, device = self.learner.settings.threads, self.learner.device.type
        return installed_versions() | {"threads": threads, "device": device}


def _crossed(every: int | None, before: int, after: int) -> bool:
    return every is not None and after // every > before // every
