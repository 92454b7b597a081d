"""A quicker `nn.Conv2d` for images as small as MiniGrid's view."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.models.layers import flatten_cells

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
        places = _window_places(input.shape[1:], self.kernel_size, self.stride, input.device)
        windows = flatten_cells(input)
        if places.shape[:2] != (1, 1) or places.numel() < windows.shape[1]:
            windows = windows.index_select(1, places.flatten())
        filters = flatten_cells(self.weight)
        cells = functional.linear(windows.reshape(-1, filters.shape[1]), filters, self.bias)
        return cells.view(-1, *places.shape[:2], len(filters)).permute(0, 3, 1, 2)


@cache
@torch.inference_mode(False)  # Acting asks first, and training must be able to save the result.
def _window_places(
    shape: torch.Size, kernel: tuple[int, ...], stride: tuple[int, ...], device: torch.device
) -> Tensor:
    """(W', H', kernel's W, kernel's H, C): each window's places in a flattened image."""
    depth, width, height = shape
    places = torch.arange(shape.numel(), device=device).view(width, height, depth)
    windows = places.unfold(0, kernel[0], stride[0]).unfold(1, kernel[1], stride[1])
    return windows.movedim(2, -1).contiguous()
