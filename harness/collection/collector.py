"""Plays a policy in a vector env, a rollout at a time."""

from collections import defaultdict
from typing import Any

import numpy as np
import torch

from harness.collection.actor import Actor
from harness.collection.rollout import Rollout
from harness.collection.table import record_type
from harness.envs.base import BatchedEnvs
from harness.models.inputs import select_parts
from harness.models.policy import Policy

_BYTES_BESIDE_A_VIEW = 300


def rollout_bytes(policy: Policy, frames: int) -> int:
    """Roughly the most memory that collecting a rollout, and learning from it, can take."""
    view = record_type({name: policy.part_spaces[name] for name in policy.reads}).itemsize
    return frames * (2 * view + 16 * policy.num_outputs + _BYTES_BESIDE_A_VIEW)


class Collector:
    """Episodes run on from one rollout into the next."""

    def __init__(
        self,
        envs: BatchedEnvs,
        policy: Policy,
        steps: int,
        rng: np.random.Generator,
        reads_simulator: bool = False,
    ) -> None:
        self.envs, self.policy, self.steps, self.rng = envs, policy, steps, rng
        self.reads_simulator = reads_simulator
        self.frames = steps * envs.num_envs
        # Any step may add two observations: its episode's last, and the next one's first.
        self._actor = Actor(policy, (2 * steps + 1) * envs.num_envs)

    def start(self, seed: int) -> None:
        """Begins a new episode in every env."""
        self._parts = select_parts(self.envs.reset(seed=seed)[0], self.policy.reads)

    def collect(self) -> Rollout:
        envs, actor, policy = self.envs, self._actor, self.policy
        distribution = policy.distribution
        policy.eval()
        actor.table.clear()
        uniforms = self.rng.random((self.steps, envs.num_envs, distribution.noise_size))
        record: dict[str, list[Any]] = defaultdict(list)
        finals = []
        for step in range(self.steps + 1):
            rows, outputs, values = actor.look(self._parts)
            record["rows"].append(rows)
            record["values"].append(values)
            if self.reads_simulator:
                record["progress"].append(envs.progress())
            if step == self.steps:
                break
            actions = distribution.sample(outputs, uniforms[step])
            observation, reward, terminated, truncated, info = envs.step(
                distribution.for_env(actions)
            )
            self._parts = select_parts(observation, policy.reads)
            final, ended = select_parts(info["final_obs"], policy.reads), info["_final_obs"]
            finals.append({name: part[ended] for name, part in final.items()})
            record["outputs"].append(outputs)
            record["actions"].append(actions)
            record["rewards"].append(reward)
            record["terminated"].append(terminated)
            record["truncated"].append(truncated)
            record["success"].append(info["is_success"])
            record["judged"].append(info["_is_success"])
        return self._assemble({name: np.stack(each) for name, each in record.items()}, finals)

    def _assemble(self, record: dict[str, Any], finals: list[dict[str, Any]]) -> Rollout:
        ended = record["terminated"] | record["truncated"]
        next_rows, next_values = record["rows"][1:].copy(), record["values"][1:].copy()
        final = {name: np.concatenate([each[name] for each in finals]) for name in finals[0]}
        next_rows[ended], _, next_values[ended] = self._actor.look(final)
        outputs, actions = (
            torch.from_numpy(record[name]).flatten(0, 1) for name in ("outputs", "actions")
        )
        log_probs, _ = self.policy.distribution.score(outputs, actions)
        return Rollout(
            table=self._actor.table,
            rows=record["rows"],
            next_rows=next_rows,
            actions=record["actions"],
            log_probs=log_probs.numpy().reshape(ended.shape),
            values=record["values"][:-1],
            next_values=next_values,
            task_rewards=record["rewards"],
            rewards=record["rewards"].copy(),
            terminated=record["terminated"],
            truncated=record["truncated"],
            successes=np.where(record["judged"], record["success"], np.nan),
            progress=record.get("progress"),
        )

    def state_dict(self) -> dict[str, Any]:
        return {"envs": self.envs.state_dict(), "parts": self._parts}

    def load_state_dict(self, state: dict[str, Any]) -> bool:
        """False if the envs cannot go on in mid-episode: the caller must then `start` them."""
        self._parts = state["parts"]
        return self.envs.load_state_dict(state["envs"])
