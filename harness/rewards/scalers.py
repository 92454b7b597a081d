"""Running scalers for rewards and returns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.config.types import Count, Fraction
from harness.maths.statistics import EPSILON

Floats = NDArray[np.float64]

_STD_PADDING = 0.1


class Standardizer:
    """Standardises by a running mean and std, of which each call keeps the share `mem`."""

    def __init__(self, mem: Fraction = 0.9) -> None:
        self.mem = mem
        self.mean: float | None = None
        self.std = 1.0

    def standardize(self, values: ArrayLike) -> Floats:
        """Moves the mean and std towards those of `values`, then gives `(v - mean) / std`."""
        array = np.asarray(values, dtype=np.float64)
        if array.size == 0:
            return array
        mean, std = float(array.mean()), float(array.std())
        if self.mean is not None:
            mean = self.mem * self.mean + (1 - self.mem) * mean
            std = self.mem * self.std + (1 - self.mem) * std
        self.mean, self.std = mean, std + EPSILON
        return (array - self.mean) / self.std

    def state_dict(self) -> dict[str, Any]:
        return {"mean": self.mean, "std": self.std}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.mean, self.std = state["mean"], state["std"]


class SumStandardizer:
    """Scales an episode's rewards so that their sum is standard among recent episodes' sums."""

    def __init__(self, history_length: Count = 100) -> None:
        self.history_length = history_length
        self._history: Floats = np.empty(0)

    def standardize(self, values: ArrayLike) -> Floats:
        """One episode's rewards, as `(v - mean_of_sums / len(values)) / (std_of_sums + 0.1)`.

        The first episode is returned unchanged.
        """
        rewards = np.asarray(values, dtype=np.float64)
        if rewards.size == 0:
            return rewards
        offsets, scales = self.episode_statistics([rewards.sum()])
        return (rewards - offsets[0] / len(rewards)) / scales[0]

    def episode_statistics(self, sums: ArrayLike) -> tuple[Floats, Floats]:
        """Takes in episodes' reward sums, in order, and gives each one's offset and scale.

        A reward v of an episode standardises to `(v - offset / length) / scale`.
        """
        known = len(self._history)
        series = np.concatenate([self._history, np.asarray(sums, dtype=np.float64)])
        self._history = series[-self.history_length :]
        means, variances = _window_moments(series, self.history_length)
        offsets, scales = means[known:], np.sqrt(variances[known:]) + _STD_PADDING
        if known == 0:
            offsets[:1], scales[:1] = 0, 1
        return offsets, scales

    def state_dict(self) -> dict[str, Any]:
        return {"sums": self._history.tolist()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._history = np.array(state["sums"], dtype=np.float64)


class PenaltyWarmup:
    """Scales negative rewards by a factor that rises from 0 to 1 over the first `frames` frames.

    An agent that is punished in full for its first random steps learns to stay where it starts.
    """

    def __init__(self, frames: Count = 4_000_000) -> None:
        self.frames, self._seen = frames, 0

    def standardize(self, values: ArrayLike) -> Floats:
        """Each value counts as one frame."""
        rewards = np.asarray(values, dtype=np.float64)
        factor = min(self._seen / self.frames, 1)
        self._seen += rewards.size
        return np.where(rewards < 0, factor * rewards, rewards)

    def state_dict(self) -> dict[str, Any]:
        return {"seen": self._seen}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._seen = state["seen"]


def _window_moments(series: Floats, length: int) -> tuple[Floats, Floats]:
    """The mean and variance of the last `length` values at each place, fewer at the start.

    Windows are merged from runs of 1, 2, 4, ... values. Unlike with running totals, a result
    depends on its own window alone, bit for bit, and large values cancel nothing.
    """
    run = np.stack([np.ones_like(series), series, np.zeros_like(series)])
    window = np.zeros_like(run)
    covered = 0
    for bit in range(length.bit_length()):
        width = 1 << bit
        if length & width:
            window = _merge(window, run, covered)
            covered += width
        run = _merge(run, run, width)
    counts, means, squares = window
    return means, squares / counts


def _merge(recent: Floats, older: Floats, gap: int) -> Floats:
    """Joins each run of `recent` to the run of `older` that ends `gap` places before it.

    The rows are the count, the mean and the sum of squared deviations (Chan's formula).
    """
    merged = recent.copy()
    count, mean, squares = merged[:, gap:]
    older_count, older_mean, older_squares = older[:, : len(count)]
    shift = older_mean - mean
    share = older_count / (count + older_count)
    squares += older_squares + shift**2 * count * share
    mean += shift * share
    count += older_count
    return merged
