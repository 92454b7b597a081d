"""A quicker `nn.Conv2d` for images as small as MiniGrid's view."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.models.layers import flatten_cells, window_places

_MOST_CELLS = 100


class SmallConv2d(nn.Conv2d):
    """The same arguments, weights and results, from one matrix product over gathered windows.

    On a few cells, torch's convolution spends most of its time setting up. It still takes the
    images of over 100 cells, and layers with padding, dilation or groups.
    """

    def forward(self, input: Tensor) -> Tensor:
        is_plain = self.padding == (0, 0) and self.dilation == (1, 1) and self.groups == 1
        if not is_plain or input.dim() != 4 or input.shape[2:].numel() > _MOST_CELLS:
            return super().forward(input)
        places = _flat_places(input.shape[1:], self.kernel_size, self.stride, input.device)
        windows = flatten_cells(input).index_select(1, places.flat).view(-1, *places.shape)
        return functional.linear(windows, self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)


class _Places(NamedTuple):
    flat: Tensor
    shape: torch.Size
    """(W', H', a filter's size)."""


@cache
@torch.inference_mode(False)  # Acting asks first, and training must be able to save the result.
def _flat_places(
    shape: torch.Size, kernel: tuple[int, ...], stride: tuple[int, ...], device: torch.device
) -> _Places:
    places = window_places(shape, kernel, stride).flatten(2)
    return _Places(places.flatten().to(device), places.shape)
