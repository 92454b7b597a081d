"""A linear layer on one-hot fields, computed by lookups."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from harness.models.kernels.gather_sum import sum_rows


class FieldEmbedding(nn.Linear):
    """Field i takes `sizes[i]` values. It is a `Linear`, so that SOAP rotates its weights."""

    def __init__(self, sizes: Sequence[int], width: int) -> None:
        super().__init__(sum(sizes), width, bias=False)
        self.sizes = list(sizes)
        nn.init.normal_(self.weight, std=len(sizes) ** -0.5)

    def forward(self, rows: Tensor) -> Tensor:
        """(N, fields) to (N, width). Each field's values count on from those of the one before."""
        return sum_rows(self.weight.T.contiguous(), rows)


class ViewEmbedding(nn.Module):
    """The sum of a vector for each type, colour and state at each place of the view."""

    limits: Tensor
    offsets: Tensor

    def __init__(self, cells: int, codes: Sequence[int], width: int) -> None:
        super().__init__()
        self.sizes = [count + 1 for count in codes] * cells
        self.table = nn.Parameter(0.1 * torch.randn(sum(self.sizes), width))
        sizes = torch.tensor(self.sizes)
        self.register_buffer("limits", sizes - 1, persistent=False)
        self.register_buffer("offsets", sizes.cumsum(0) - sizes, persistent=False)

    def forward(self, view: Tensor) -> Tensor:
        """(N, cells * 3) to (N, width). The scale keeps the steps of so many rows small."""
        rows = view.long().minimum(self.limits) + self.offsets
        return sum_rows(self.table, rows) * len(self.sizes) ** -0.5
