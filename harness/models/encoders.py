"""Networks that turn the parts of an observation into flat features."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn import functional

from harness.models.layers import Convolution, flatten_cells

_TILE = 8
_TILE_CHANNELS = 16


class ImageEncoder(nn.Module):
    """Convolutions with ReLU. Pixels are scaled, and first read a tile at a time."""

    def __init__(
        self,
        shape: tuple[int, ...],
        channels: Sequence[int],
        kernel: int,
        stride: int,
        pixels: bool,
    ) -> None:
        super().__init__()
        self.pixels = pixels
        plan = [(_TILE_CHANNELS, _TILE, _TILE)] if pixels else []
        plan += [(count, kernel, stride) for count in channels]
        self.layers = nn.ModuleList()
        for step in plan:
            layer = Convolution(shape, *step)
            self.layers.append(layer)
            shape = layer.output_shape
        self.size = math.prod(shape)

    def forward(self, image: Tensor) -> Tensor:
        x = image / 255 if self.pixels else image
        for layer in self.layers:
            x = layer(x).relu()
        return flatten_cells(x)


class VectorEncoder(nn.Module):
    """All parts side by side, with discrete ones as one-hot vectors."""

    def __init__(self, part_spaces: Sequence[Any]) -> None:
        super().__init__()
        self.part_spaces = list(part_spaces)
        self.size = sum(
            int(space.n) if isinstance(space, spaces.Discrete) else math.prod(space.shape)
            for space in part_spaces
        )

    def forward(self, *parts: Tensor) -> Tensor:
        columns = [
            functional.one_hot(part - int(space.start), int(space.n))
            if isinstance(space, spaces.Discrete)
            else part.reshape(len(part), -1)
            for part, space in zip(parts, self.part_spaces, strict=True)
        ]
        return torch.cat(columns, dim=1).float()
