"""Recurrent cells, each with its whole state in one (N, size) tensor."""

import torch
from torch import Tensor, nn


class Gru(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.size = width
        self.cell = nn.GRUCell(width, width)
        _hold_at_first(self.cell, gate=1)

    def forward(self, x: Tensor, state: Tensor) -> Tensor:
        return self.cell(x, state)


class Lstm(nn.Module):
    """The state is the output, then the cell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.size = 2 * width
        self.cell = nn.LSTMCell(width, width)
        _hold_at_first(self.cell, gate=1)

    def forward(self, x: Tensor, state: Tensor) -> Tensor:
        return torch.cat(self.cell(x, state.chunk(2, dim=1)), dim=1)


@torch.no_grad()
def _hold_at_first(cell: nn.RNNCellBase, gate: int) -> None:
    """Opens the gate that keeps the state, so that units start with spans of 2 to 30 steps."""
    width = cell.hidden_size
    cell.bias_hh[gate * width : (gate + 1) * width] = torch.linspace(1, 30, width).log()
