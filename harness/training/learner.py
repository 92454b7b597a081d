"""Everything that learns, and one round of the training loop."""

import logging
import math
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from harness.collection.collector import Collector, rollout_bytes
from harness.collection.rollout import Rollout
from harness.envs.base import BatchedEnvs
from harness.envs.memory import check_memory
from harness.models.devices import find_device
from harness.models.loading import build_policy
from harness.rewards.scaling import scale_rewards
from harness.runs.run import Run
from harness.training.assembly import (
    build_plugin,
    check_finite,
    check_trainable,
    settle_policy,
    warm_start,
)
from harness.training.curriculum import Curriculum
from harness.training.episodes import EpisodeLog
from harness.training.evaluation import VALIDATION_SEED, evaluate
from harness.training.randomness import global_states, globals_kept, restore_globals, seed_globals
from harness.training.settings import Settings

_LARGEST_REUSED_BLOCK = 30 * 2**20
_CONFIRMING_EPISODES = 1000
# A confirmation costs as much as several rounds.
_ROUNDS_BETWEEN_CONFIRMATIONS = 8

logger = logging.getLogger(__name__)


class Learner:
    """It owns its envs: close it after use."""

    curve_keys = ("return_mean", "success_rate")
    """The figures of `validate` that make the held-out curve."""

    def __init__(self, settings: Settings, is_new: bool = True) -> None:
        self.device = find_device(settings.device)
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise each
        # minibatch's tensors would be mapped, and their pages faulted in, anew.
        np.empty(_LARGEST_REUSED_BLOCK, np.uint8)
        seed_globals(settings.seed)
        self.curriculum = Curriculum(settings)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._build(settings, self.curriculum.envs, is_new)
            on_failure.pop_all()

    def _build(self, settings: Settings, envs: BatchedEnvs, is_new: bool) -> None:
        observation, _ = envs.reset(seed=settings.seed)
        self.settings = settings._replace(policy=self._settle_policy(settings, observation))
        spaces = envs.single_observation_space, envs.single_action_space
        self.policy = build_policy(self.settings.policy, *spaces).to(self.device)
        check_trainable(self.policy, observation)
        if is_new and settings.warm_start is not None:
            warm_start(self.policy, settings.warm_start)

        # A stream for each part, so that adding one leaves the others' numbers as they were.
        names = "collector", "algorithm", "bonus", "scaler", "reward"
        streams = np.random.default_rng(settings.seed).spawn(len(names))
        self._rngs = dict(zip(names, streams, strict=True))
        self.algorithm = self._plugin("algorithm", "rollout_steps", "update")
        with globals_kept(self.device):
            self.bonus = self._plugin("bonus", "__call__")
            self.reward = self._plugin("reward", "__call__")
        self.scaler = self._plugin("scaler", "standardize")
        self.best_key = "return_mean" if self.reward is None else None
        """What picks the best weights. With a learned reward, the true return picks nothing."""

        self.collector = self._build_collector()
        self.round_frames = self.collector.frames
        self.collector.start(settings.seed)
        self.episodes = EpisodeLog(envs.num_envs)
        self.episodes.groups = self.curriculum.groups()
        self.frames = 0
        self._confirmation = -1, False
        """The frames at which the stop rule was last checked on held-out levels, and the result."""

    @property
    def envs(self) -> BatchedEnvs:
        return self.curriculum.envs

    @property
    def episode_count(self) -> int:
        return self.episodes.count

    def learn(self) -> dict[str, Any]:
        """Collects a rollout, updates the policy on it, and returns the figures of both."""
        rollout = self._collect()
        figures = self._report(rollout)
        if self.settings.fail_at_limit:
            rollout.terminated, rollout.truncated = rollout.ended, np.zeros_like(rollout.truncated)
        if self.reward is not None:
            rollout.rewards = rollout.valid * self.reward(rollout)
        if self.scaler is not None:
            rollout.rewards = scale_rewards(self.scaler, rollout)
        rollout.rewards *= self.settings.reward_scale
        bonuses = rollout.valid * (0.0 if self.bonus is None else self.bonus(rollout, self.frames))
        rollout.rewards += bonuses
        figures["bonus_mean"] = float(bonuses.sum() / rollout.frames)
        self.policy.train()
        measures = self.algorithm.update(rollout, self.frames)
        figures |= {name: float(value) for name, value in measures.items()}
        check_finite(self.policy, figures, self.frames)
        self.frames += rollout.frames
        if not self.curriculum.is_last and self.episodes.meets(
            None, self.settings.promote_at_success
        ):
            self._enter(self.curriculum.stage + 1)
            self._restart_envs()
            self.episodes.forget_recent()
            logger.info(
                "At %s frames, on to %s.", f"{self.frames:,}", ", ".join(self.episodes.groups)
            )
        return figures

    def is_solved(self) -> bool:
        """Whether the run has a stop rule, and meets it on its last env."""
        targets = self.settings.stop_at_return, self.settings.stop_at_success
        is_met = self.curriculum.is_last and self.episodes.meets(*targets)
        if is_met and self._confirmation[0] != self.frames:
            self._confirmation = self.frames, self._is_confirmed()
        return is_met and self._confirmation[1]

    def _is_confirmed(self) -> bool:
        """Whether held-out levels bear out the recent episodes, where those could mislead."""
        settings = self.settings
        if self.policy.greedy:
            # Training's random actions free an agent from loops in which a greedy one would stay.
            return meets_stop_rule(self.validate(), settings)
        target, slack = settings.stop_at_success, settings.confirm_within
        if target is None or slack is None or settings.levels is not None:
            return True
        if self.frames // self.round_frames % _ROUNDS_BETWEEN_CONFIRMATIONS:
            return False
        rule = settings._replace(stop_at_success=round(target - slack, 9), stop_at_return=None)
        return meets_stop_rule(self.validate(_CONFIRMING_EPISODES), rule)

    def validate(self, episodes: int | None = None) -> dict[str, Any]:
        """The policy's score on held-out levels. Training is unchanged by it."""
        settings = self.settings
        with globals_kept(self.device):
            episodes, config = episodes or settings.evaluate_episodes, settings._asdict()
            return evaluate(
                self.policy, config, episodes, VALIDATION_SEED, backend=settings.backend
            )

    def conclude(self, run: Run) -> dict[str, Any]:
        """The final score."""
        settings = self.settings
        config, episodes = settings._asdict(), settings.evaluate_episodes
        return evaluate(self.policy, config, episodes, backend=settings.backend)

    def headline(self, row: dict[str, Any]) -> dict[str, float]:
        """Texts for the progress bar, each with the figure that it shows."""
        earned, success = self.episodes.recent()
        shown = {f"return {earned:.3f}": earned}
        for label, key in (("std", "return_standardized"), ("sum std", "return_sum_standardized")):
            shown[f"{label} {row[key]:+.2f}"] = row[key]
        return shown | {f"success {success:.0%}": success}

    def advice(self, patience: int) -> str | None:
        """A warning, if the run seems to get nowhere in `patience` frames."""
        episodes = self.episodes
        if self.frames - episodes.last_reward_frames >= patience:
            return (
                f"No reward in {patience:,} frames. If that lasts, try a bonus "
                "(bonus.func=harness.FirstVisitBonus) or a longer limit (env.max_steps)."
            )
        if self.settings.stop_at_success and episodes.count and math.isnan(episodes.recent()[1]):
            return "This env does not report success, so stop_at_success cannot end the run."
        return None

    def close(self) -> None:
        self.curriculum.envs.close()

    def state_dict(self) -> dict[str, Any]:
        """All but the policy's weights."""
        return {
            "frames": self.frames,
            "stage": self.curriculum.stage,
            "rngs": {name: rng.bit_generator.state for name, rng in self._rngs.items()},
            "global_rngs": global_states(self.device),
            "collector": self.collector.state_dict(),
            **{name: part.state_dict() for name, part in self._stateful_parts().items()},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.frames = state["frames"]
        self._enter(state["stage"])
        for name, part in self._stateful_parts().items():
            part.load_state_dict(state[name])
        if not self.collector.load_state_dict(state["collector"]):
            logger.warning("The envs' state cannot be restored, so they start new episodes.")
            self._restart_envs()
        for name, rng_state in state["rngs"].items():
            self._rngs[name].bit_generator.state = rng_state
        restore_globals(state["global_rngs"], self.device)

    def _settle_policy(self, settings: Settings, observation: Any) -> dict[str, Any]:
        return settle_policy(settings, self.envs, observation)

    def _build_collector(self) -> Collector:
        steps = self.algorithm.rollout_steps
        self._check_rollout_fits(steps)
        reads_simulator = getattr(self.bonus, "reads_simulator", False)
        if reads_simulator:
            self.envs.progress()  # An env without it refuses now, before the run has a folder.
        return Collector(self.envs, self.policy, steps, self._rngs["collector"], reads_simulator)

    def _check_rollout_fits(self, steps: int) -> None:
        check_memory(
            rollout_bytes(self.policy, steps * self.envs.num_envs),
            f"A rollout of {steps:,} steps in {self.envs.num_envs:,} envs",
            "Lower algorithm.rollout_steps or num_envs.",
        )

    def _takes_whole_episodes(self) -> bool:
        return getattr(self.algorithm, "whole_episodes", False)

    def _chooser(self) -> Any:
        choose = getattr(self.algorithm, "choose", None)
        return None if choose is None else partial(choose, frames=self.frames)

    def _report(self, rollout: Rollout) -> dict[str, Any]:
        figures = self.episodes.add(rollout, self.frames + rollout.frames)
        return figures | {
            key: figures.get(key, value) for key, value in self.curriculum.figures().items()
        }

    def _collect(self) -> Rollout:
        choose, budget = self._chooser(), self.settings.episodes
        if not self._takes_whole_episodes():
            return self.collector.collect(choose)
        left = self.settings.num_envs if budget is None else budget - self.episodes.count
        return self.collector.collect(choose, episodes=left)

    def _enter(self, stage: int) -> None:
        self.curriculum.enter(stage)
        self.collector.envs, self.episodes.groups = self.curriculum.envs, self.curriculum.groups()

    def _restart_envs(self) -> None:
        self.collector.start(self.settings.seed + (self.frames << 64))

    def _plugin(self, key: str, *needs: str) -> Any:
        block, num_envs = getattr(self.settings, key), self.settings.num_envs
        return build_plugin(
            key, block, needs, policy=self.policy, rng=self._rngs[key], num_envs=num_envs
        )

    def _stateful_parts(self) -> dict[str, Any]:
        names = "algorithm", "bonus", "reward", "scaler", "episodes"
        parts = {name: getattr(self, name) for name in names}
        return {name: part for name, part in parts.items() if part is not None}


def meets_stop_rule(score: dict[str, Any], settings: Settings) -> bool:
    """Whether there is a stop rule, and a held-out score meets it: in a mix, every env's."""
    targets = {"return_mean": settings.stop_at_return, "success_rate": settings.stop_at_success}
    met = [
        each[key] is not None and each[key] >= target
        for each in score.get("envs", [score])
        for key, target in targets.items()
        if target is not None
    ]
    return bool(met) and all(met)
