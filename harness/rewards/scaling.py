"""Applies a scaler to the rewards of a rollout."""

from typing import Any

import numpy as np

from harness.collection.rollout import Floats, Rollout
from harness.rewards.scalers import SumStandardizer


def scale_rewards(scaler: Any, rollout: Rollout) -> Floats:
    """A `SumStandardizer` takes each episode's part of the rollout; any other scaler all of it."""
    rewards = rollout.rewards
    if not isinstance(scaler, SumStandardizer):
        return np.reshape(scaler.standardize(rewards.ravel()), rewards.shape)
    closes = rollout.ended
    closes[-1] = True
    # Episodes are numbered in the order in which they end, and each step takes its own's number.
    numbers = np.where(closes, closes.cumsum().reshape(closes.shape) - 1, closes.size)
    episodes = np.minimum.accumulate(numbers[::-1])[::-1]
    lengths = np.bincount(episodes.ravel())
    offsets, scales = scaler.episode_statistics(np.bincount(episodes.ravel(), rewards.ravel()))
    return (rewards - (offsets / lengths)[episodes]) / scales[episodes]
