"""Scores in minigrid's own envs, whose step and view the gymnasium backend usually replaces."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import harness
from harness.evaluation.scoring import TEST_SEED, episode_uniforms, evaluate
from harness.experiment.open_run import open_policy
from harness.models.policy import Policy
from harness.models.state import take


def plain_minigrid() -> AbstractContextManager[Any]:
    """Envs that are made within it on the gymnasium backend keep all of minigrid's methods."""
    return patch("harness.envs.python.trial.obstacle", return_value="minigrid is the reference")


def score_in_minigrid(run_dir: str | Path, trust: bool = False) -> dict[str, Any]:
    with plain_minigrid():
        return evaluate(*open_policy(run_dir, None, trust), 1000, backend="gymnasium")


def play_in_minigrid(
    policy: Policy, config: dict[str, Any], levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns and successes on held-out levels of one of minigrid's ids, as `evaluate` has them.

    Each level has an env of its own, so no env steps idly while the last failures time out.
    """
    envs = [harness.env_from_config(config) for _ in levels]
    views = [env.reset(seed=TEST_SEED + int(n))[0] for env, n in zip(envs, levels, strict=True)]
    returns, successes = np.zeros(len(envs)), np.zeros(len(envs), bool)
    live, state, step = np.arange(len(envs)), policy.initial_state(len(envs)), 0
    distribution, preprocessor = policy.distribution, policy.preprocessor
    while len(live):
        singles = [preprocessor.batch_of_one(views[env]) for env in live]
        parts = {name: np.concatenate([each[name] for each in singles]) for name in singles[0]}
        outputs, _, state = policy.step(parts, state)
        steps, goes_on = np.full(len(live), step), []
        uniforms = episode_uniforms(TEST_SEED, levels[live], steps, distribution.noise_size)
        actions = distribution.for_env(distribution.sample(outputs, uniforms))
        for env, action in zip(live, actions, strict=True):
            views[env], reward, terminated, truncated, _ = envs[env].step(int(action))
            returns[env] += reward
            successes[env] = terminated and reward > 0
            goes_on.append(not (terminated or truncated))
        state = take(preprocessor.after_action(state, actions), np.array(goes_on))
        live, step = live[goes_on], step + 1
    return returns, successes
