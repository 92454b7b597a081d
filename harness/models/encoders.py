"""Networks that turn the parts of an observation into flat features."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor, nn

from harness.models.arrays import one_hot
from harness.models.language import Meanings
from harness.models.layers import Convolution, Dense, flatten_cells
from harness.models.lookup import sum_rows

_TILE = 8
_TILE_CHANNELS = 16
_FIRST_OBJECT = 3
_CODE_COUNTS = (11, 6, 4)
"""Kinds, colours and states. The fourth state is a direction, in `FullyObsWrapper`'s grid."""


class CellEmbedding(nn.Module):
    """Each cell as the sum of vectors for its kind, colour and state. A mission shifts them."""

    offsets: Tensor

    def __init__(self, size: int, mission_size: int) -> None:
        super().__init__()
        # Walls and floor fill most of a view. Were their vectors as large as the objects', the
        # first gradients would hardly tell a key from a ball.
        scales = torch.full((sum(_CODE_COUNTS), 1), 0.2)
        scales[_FIRST_OBJECT : _CODE_COUNTS[0]] = 3
        self.table = nn.Parameter(torch.randn(sum(_CODE_COUNTS), size) * scales)
        self.shift = Dense(mission_size, self.table.numel(), gain=0.5) if mission_size else None
        offsets = torch.tensor([0, *_CODE_COUNTS[:-1]]).cumsum(0)
        self.register_buffer("offsets", offsets, persistent=False)

    def forward(self, image: Tensor, meanings: Meanings | None) -> Tensor:
        count, _, width, height = image.shape
        table, rows = self.table, flatten_cells(image).long().view(count, -1, 3) + self.offsets
        if self.shift is not None and meanings is not None:
            table = (table.flatten() + self.shift(meanings.distinct)).view(-1, table.shape[1])
            rows += (meanings.places * len(self.table)).view(-1, 1, 1)
        cells = sum_rows(table, rows.view(-1, 3)).relu()
        return cells.view(count, width, height, -1).permute(0, 3, 1, 2)


class ImageEncoder(nn.Module):
    """Convolutions with ReLU. Pixels are scaled, and first read a tile at a time.

    A mission acts on the cell embedding if there is one, and else on the first layer, by FiLM.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        channels: Sequence[int],
        kernel: int,
        stride: int,
        pixels: bool,
        embedding: int = 0,
        mission_size: int = 0,
    ) -> None:
        super().__init__()
        self.pixels = pixels
        self.embedding = CellEmbedding(embedding, mission_size) if embedding else None
        if embedding:
            shape = (shape[0] // 3 * embedding, *shape[1:])
        plan = [(_TILE_CHANNELS, _TILE, _TILE)] if pixels else []
        plan += [(count, kernel, stride) for count in channels]
        self.layers = nn.ModuleList()
        for step in plan:
            layer = Convolution(shape, *step)
            self.layers.append(layer)
            shape = layer.output_shape
        has_film = mission_size and plan and not embedding
        self.film = Dense(mission_size, 2 * plan[0][0], gain=0.5) if has_film else None
        self.size = math.prod(shape)

    def forward(self, image: Tensor, meanings: Meanings | None = None) -> Tensor:
        x = image / 255 if self.pixels else image
        if self.embedding is not None:
            x = self.embedding(x, meanings)
        for depth, layer in enumerate(self.layers):
            x = layer(x)
            if depth == 0 and self.film is not None and meanings is not None:
                film = sum_rows(self.film(meanings.distinct), meanings.places[:, None])
                scale, shift = film[:, :, None, None].chunk(2, dim=1)
                x = x * (1 + scale) + shift
            x = x.relu()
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
            one_hot(part - int(space.start), int(space.n))
            if isinstance(space, spaces.Discrete)
            else part.reshape(len(part), -1)
            for part, space in zip(parts, self.part_spaces, strict=True)
        ]
        return torch.cat(columns, dim=1).float()
