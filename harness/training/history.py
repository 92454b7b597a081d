"""Scores every checkpoint of a run."""

import logging
from collections.abc import Callable
from typing import Any

from harness.errors import UserError
from harness.models.policy import Policy
from harness.runs.files import DamagedFile
from harness.runs.run import Run

Score = dict[str, Any]

_LINE = "{:>13}  {:<25}  {:<30}  {}"

logger = logging.getLogger(__name__)


def score_history(path: str, policy: Policy, score: Callable[[], Score]) -> list[Score]:
    """Gives `policy` each checkpoint's weights, oldest first, and adds "frames" to its score."""
    run, weights = Run.of_policy(path)
    if weights is not None:
        raise UserError(f"--checkpoints takes a run's folder, such as {run.folder}, not one file.")
    history = []
    for frames in run.weights.numbers():
        try:
            run.weights.load(policy, run.weights.path(frames))
        except DamagedFile as damage:
            logger.warning("%s It is left out.", damage)
        else:
            history.append({"frames": frames} | score())
    return history


def describe_history(history: list[Score]) -> str:
    """A table for each env."""
    lines = []
    for scores in zip(*(each.get("envs", [each]) for each in history), strict=True):
        lines += [
            "{env}: {episodes:,} episodes from level {seed}, {mode} actions".format(**scores[0]),
            _LINE.format("frames", "success [95% interval]", "return [95% interval]", "length"),
        ]
        for checkpoint, score in zip(history, scores, strict=True):
            success = "-"
            if score["success_rate"] is not None:
                success = "{:.1%} [{:.1%}, {:.1%}]".format(
                    score["success_rate"], *score["success_ci"]
                )
            earned = "{:.3f} [{:.3f}, {:.3f}]".format(score["return_mean"], *score["return_ci"])
            frames, length = f"{checkpoint['frames']:,}", f"{score['length_mean']:.1f}"
            lines.append(_LINE.format(frames, success, earned, length))
    return "\n".join(lines)
