"""torch-ac's PPO with the network and defaults of rl-starter-files: the usual MiniGrid trainer."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import minigrid  # noqa: F401  (registers the envs)
import numpy as np
import torch
import torch_ac
from torch import nn

PROCESSES = 16


class StarterNet(nn.Module, torch_ac.ACModel):
    def __init__(self, num_actions: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Conv2d(3, 16, 2),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(16, 32, 2),
            nn.ReLU(),
            nn.Conv2d(32, 64, 2),
            nn.ReLU(),
            nn.Flatten(),
        )
        self.actor, self.critic = (
            nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs))
            for outputs in (num_actions, 1)
        )

    def forward(self, images: torch.Tensor) -> tuple[torch.distributions.Categorical, torch.Tensor]:
        features = self.trunk(images.permute(0, 3, 1, 2))
        policy = torch.distributions.Categorical(logits=self.actor(features))
        return policy, self.critic(features).squeeze(1)


def batch_images(observations: list[dict[str, Any]], device: Any = None) -> torch.Tensor:
    return torch.tensor(np.array([obs["image"] for obs in observations]), dtype=torch.float32)


def updater(env_id: str, net: StarterNet) -> Callable[[], int]:
    """A function that trains `net` for one update, and returns the frames that it took."""
    envs = [gymnasium.make(env_id) for _ in range(PROCESSES)]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    algorithm = torch_ac.PPOAlgo(
        envs,
        net,
        num_frames_per_proc=128,
        lr=1e-3,
        recurrence=1,
        epochs=4,
        batch_size=256,
        preprocess_obss=batch_images,
    )

    def update() -> int:
        experience, log = algorithm.collect_experiences()
        algorithm.update_parameters(experience)
        return int(log["num_frames"])

    return update


def frames_per_second(env_id: str, frames: int = 30_000) -> float:
    """Training speed, without start-up and without the first update."""
    update = updater(env_id, StarterNet(num_actions=7))
    update()
    done, start = 0, time.perf_counter()
    while done < frames:
        done += update()
    return done / (time.perf_counter() - start)


def learning_curve(env_id: str, seconds: float, seed: int = 1) -> list[dict[str, Any]]:
    torch.manual_seed(seed)
    net = StarterNet(num_actions=7)
    update = updater(env_id, net)
    # Only now, so that torch-ac forks its workers from a process without our engine.
    from benchmarks.held_out import held_out_curve

    return held_out_curve(env_id, update, lambda images: net(images)[0].logits, seconds)
