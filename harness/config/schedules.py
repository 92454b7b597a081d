"""Rates and weights as functions of the frames trained so far."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.config.types import Count, NonNegative

Schedule = NonNegative | Callable[[int], float]


def make_callable(x: Any) -> Any:
    """A callable stays, a list maps over its items, and anything else is a constant function."""
    if callable(x):
        return x
    if isinstance(x, list):
        return [make_callable(item) for item in x]
    return lambda *args, **kwargs: x


@dataclass(frozen=True)
class LinearSchedule:
    """Goes from `start` to `end` over `frames` frames, whatever the run's length, then holds."""

    start: NonNegative
    end: NonNegative
    frames: Count

    def __call__(self, frames_trained: int) -> float:
        progress = min(frames_trained / self.frames, 1.0)
        return (1 - progress) * self.start + progress * self.end
