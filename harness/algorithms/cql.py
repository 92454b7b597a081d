"""Offline DQN with a conservative term (Kumar et al., 2020)."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harness.algorithms.dqn import DQN, double_q_targets, q_values
from harness.collection.minibatches import run_on_rows
from harness.collection.rollout import Rollout
from harness.config.schedules import Schedule, make_callable
from harness.config.types import Count, Fraction, Positive
from harness.models.arrays import to_tensor
from harness.models.policy import Policy


def conservative_gap(q: Tensor, actions: Tensor) -> Tensor:
    """`mean(logsumexp(Q) - Q[action])`: how far other actions stand above the recorded one."""
    return functional.cross_entropy(q, actions)


class CQL(DQN):
    """DQN on recorded games, which pass through its replay buffer.

    `conservatism` weighs the term that holds down actions that the games do not show. At 0 this
    is plain DQN, and when it is large, cloning.
    """

    learns_from_games = True

    def __init__(
        self,
        policy: Policy,
        rng: np.random.Generator,
        num_envs: int,
        rollout_steps: Count = 8,
        updates: Count = 8,
        minibatch: Count = 256,
        capacity: Count = 200_000,
        lr: Schedule = 1e-3,
        gamma: Fraction = 0.95,
        n_step: Count = 3,
        conservatism: Schedule = 0.1,
        target_every: Count = 4,
        max_grad_norm: Positive | None = 10,
    ) -> None:
        shared = rollout_steps, updates, minibatch, capacity, lr, gamma, n_step
        super().__init__(
            policy, rng, num_envs, *shared, target_every=target_every, max_grad_norm=max_grad_norm
        )
        self.conservatism = make_callable(conservatism)

    def update(self, rollout: Rollout, frames: int) -> dict[str, float]:
        if self.rollouts % self.target_every == 0:
            self.target.load_state_dict(self.policy.state_dict())
        self.rollouts += 1
        self.replay.add(rollout)
        batch = self.replay.sample(self.updates * self.minibatch, self.n_step, self.gamma, self.rng)
        table, device = self._sampled, self.policy.device
        table.clear()
        rows, next_rows = table.add(batch.inputs), table.add(batch.next_inputs)
        actions = to_tensor(batch.actions, device)
        with torch.no_grad():
            targets = double_q_targets(
                to_tensor(batch.returns, device),
                to_tensor(batch.discounts, device),
                q_values(*run_on_rows(self.policy, table, next_rows)),
                q_values(*run_on_rows(self.target, table, next_rows)),
            )
        lr, conservatism, losses = self.lr(frames), self.conservatism(frames), []
        for piece in np.array_split(np.arange(len(rows)), min(self.updates, len(rows))):
            q = q_values(*run_on_rows(self.policy, table, rows[piece]))
            chosen = q.gather(1, actions[piece, None])[:, 0]
            error = functional.smooth_l1_loss(chosen, targets[piece])
            gap = conservative_gap(q, actions[piece])
            self.optimizer.minimize(error + conservatism * gap, lr)
            losses.append((error.item(), gap.item()))
        q_loss, conservative_loss = np.mean(losses, axis=0)
        return {
            "q_loss": q_loss,
            "conservative_loss": conservative_loss,
            "q_mean": targets.mean().item(),
            "lr": lr,
        }
