"""The standard policy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal

import torch
from gymnasium import spaces
from pydantic import Field
from torch import Tensor, nn

from harness.config.types import Count, NonNegativeInt
from harness.errors import UserError
from harness.models.distributions import Gaussian
from harness.models.encoders import ImageEncoder, VectorEncoder
from harness.models.inputs import get_input_shape
from harness.models.layers import AddBias, Dense
from harness.models.policy import Policy

Widths = Annotated[Sequence[Annotated[int, Field(ge=1, le=4096)]], Field(max_length=16)]
Side = Annotated[int, Field(ge=1, le=32)]


class ConvPolicy(Policy):
    """Convolutions over the image, dense layers, and heads for the actions and the value.

    An observation without an image goes straight to the dense layers. For `actions` and `pixels`,
    the trainer settles "auto" from the env; on its own it means all actions, and cell codes.
    """

    def __init__(
        self,
        observation_space: spaces.Space | None = None,
        action_space: spaces.Space | None = None,
        actions: Literal["auto"] | Count | Sequence[NonNegativeInt] = "auto",
        pixels: Literal["auto"] | bool = "auto",
        channels: Widths = (32,),
        kernel: Side = 3,
        stride: Side = 2,
        hidden: Widths = (128,),
    ) -> None:
        super().__init__(observation_space, action_space, actions)
        if stride > kernel:
            raise UserError(f"policy.stride: {stride} would skip cells with a kernel of {kernel}.")
        read_spaces = [self.part_spaces[name] for name in self.reads]
        self.encoder: ImageEncoder | VectorEncoder
        if self.reads == ("image",) and len(read_spaces[0].shape) == 3:
            shape = get_input_shape(read_spaces[0].shape)
            self.encoder = ImageEncoder(shape, channels, kernel, stride, pixels is True)
        else:
            self.encoder = VectorEncoder(read_spaces)
        widths = [self.encoder.size, *hidden]
        self.hidden = nn.ModuleList(Dense(*pair) for pair in pairwise(widths))

        is_gaussian = isinstance(self.distribution, Gaussian)
        count = self.distribution.noise_size if is_gaussian else self.num_outputs
        self.actor = Dense(widths[-1], count, gain=0.01)
        self.log_std = AddBias(torch.zeros(count)) if is_gaussian else None
        self.critic = Dense(widths[-1], 1)

    def forward(self, *parts: Tensor) -> tuple[Tensor, Tensor]:
        x = self.encoder(*parts)
        for layer in self.hidden:
            x = layer(x).relu()
        outputs = self.actor(x)
        if self.log_std is not None:
            outputs = torch.cat([outputs, self.log_std(torch.zeros_like(outputs))], dim=1)
        return outputs, self.critic(x).squeeze(1)
