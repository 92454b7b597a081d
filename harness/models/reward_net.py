"""A network that says what a step is worth."""

from typing import Annotated, Any, Literal

import numpy as np
import torch
from gymnasium import spaces
from pydantic import Field
from torch import Tensor

from harness.models.conv_policy import ConvPolicy, Side, Widths
from harness.models.inputs import Parts
from harness.models.layers import Dense


class RewardNet(ConvPolicy):
    """The standard policy's layers over the views before and after a step, with one output.

    One view would not do: MiniGrid hides the goal under an agent that stands on it. It reads no
    action, so it also learns from games that lack them.
    """

    def __init__(
        self,
        observation_space: spaces.Space | None = None,
        pixels: Literal["auto"] | bool = "auto",
        channels: Widths = (32,),
        kernel: Side = 3,
        stride: Side = 2,
        hidden: Widths = (64,),
        embedding: Literal["auto"] | Annotated[int, Field(ge=0, le=256)] = "auto",
        mission: Literal["auto"] | bool = False,
    ) -> None:
        layers = pixels, channels, kernel, stride, hidden, embedding, mission
        super().__init__(observation_space, None, "auto", *layers, stack=2)
        del self.actor, self.critic
        self.head = Dense(self._width, 1, gain=0.01)

    def forward(self, *parts: Tensor) -> Tensor:  # type: ignore[override]
        """(N,) rewards. The first part holds both views, along the channel axis."""
        x = self._perceive(*parts)
        for layer in self.hidden:
            x = layer(x).relu()
        return self.head(x).squeeze(1)

    def join(self, before: Parts, after: Parts) -> Parts:
        """The input for the steps that lead from one batch of observations to another."""
        name = self.reads[0]
        return before | {name: np.concatenate([before[name], after[name]], axis=-1)}

    @torch.inference_mode()
    def reward(self, obs: Any, next_obs: Any) -> float:
        """The reward of one step, from the observations as the env gives them."""
        return self(*self.tensors(self.join(*map(self.batch_of_one, (obs, next_obs))))).item()

    def check_fits(self, observation_space: spaces.Space, action_space: spaces.Space) -> None:
        """Only the observations must fit."""
        super().check_fits(observation_space, self.action_space)
