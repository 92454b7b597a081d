"""rl-starter-files' network, for torch-ac and for our trainer alike."""

from gymnasium import spaces
from torch import Tensor, nn

import harness

WIDTH = 64


def trunk(conv: type[nn.Conv2d] = nn.Conv2d) -> nn.Module:
    return nn.Sequential(
        conv(3, 16, 2),
        nn.ReLU(),
        nn.MaxPool2d(2),
        conv(16, 32, 2),
        nn.ReLU(),
        conv(32, WIDTH, 2),
        nn.ReLU(),
        nn.Flatten(),
    )


def head(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.Tanh(), nn.Linear(WIDTH, outputs))


class StarterPolicy(harness.Policy):
    def __init__(
        self, observation_space: spaces.Space, action_space: spaces.Space, small_conv: bool = True
    ) -> None:
        super().__init__(observation_space, action_space)
        self.trunk = trunk(harness.SmallConv2d if small_conv else nn.Conv2d)
        self.actor, self.critic = head(WIDTH, self.num_outputs), head(WIDTH, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.trunk(image)
        return self.actor(features), self.critic(features).squeeze(1)
