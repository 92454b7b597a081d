"""Applies a scaler to the rewards of a rollout."""

from typing import Any

import numpy as np

from harness.collection.rollout import Floats, Rollout
from harness.rewards.scalers import SumStandardizer


def scale_rewards(scaler: Any, rollout: Rollout) -> Floats:
    """A `SumStandardizer` takes each episode's part of the rollout; any other scaler all of it."""
    valid = rollout.valid
    rewards, scaled = rollout.rewards[valid], np.zeros(valid.shape)
    if not isinstance(scaler, SumStandardizer):
        scaled[valid] = scaler.standardize(rewards)
        return scaled
    closes = rollout.ended
    closes[-1] |= valid[-1]
    # Episodes are numbered in the order in which they end, and each step takes its own's number.
    numbers = np.where(closes, closes.cumsum().reshape(closes.shape) - 1, closes.size)
    episodes = np.minimum.accumulate(numbers[::-1])[::-1][valid]
    offsets, scales = scaler.episode_statistics(np.bincount(episodes, rewards))
    scaled[valid] = (rewards - (offsets / np.bincount(episodes))[episodes]) / scales[episodes]
    return scaled
