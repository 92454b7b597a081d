"""Turns torch's layers into the steps that a `SmallSequential` runs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.modules.utils import _pair

from harness.models.small_conv import SmallConv2d
from harness.models.small_steps import MaxPool, Relu, Rows, Step, Tanh, Weighted

Shape = tuple[int, ...]


class Plan(NamedTuple):
    steps: list[Step]
    shape: Shape
    """Of one sample's result."""
    products: int
    """The multiplications for one sample."""


def plan_for(layers: Sequence[Any], shape: Shape) -> Plan | None:
    """None if a layer is not covered, or does not fit its input: the steps check no bounds."""
    if not any(isinstance(layer, nn.Conv2d) for layer in layers):
        return None  # Torch is as quick at dense layers alone.
    steps: list[Step] = []
    for layer in layers:
        kind = type(layer)
        if kind in (nn.ReLU, nn.Tanh):
            steps.append(Relu() if kind is nn.ReLU else Tanh())
        elif kind is nn.Flatten and (layer.start_dim, layer.end_dim) == (1, -1):
            shape = (math.prod(shape),)
        elif kind is nn.Linear and len(shape) == 1 and _has_filters(layer, shape):
            steps.append(_weighted(layer, np.arange(shape[0])[None]))
            shape = (len(layer.weight),)
        elif kind in (nn.Conv2d, SmallConv2d) and _is_plain_convolution(layer, shape):
            windows = np.moveaxis(_windows(layer, shape), 0, 2)
            steps.append(_weighted(layer, windows.reshape(math.prod(windows.shape[:2]), -1)))
            shape = (len(layer.weight), *windows.shape[:2])
        elif kind is nn.MaxPool2d and _is_plain_pool(layer, shape):
            windows = _windows(layer, shape)
            shape = windows.shape[:3]
            # Pooling first gives the same result, and leaves a ReLU less to do.
            place = len(steps) - (bool(steps) and isinstance(steps[-1], Relu))
            steps.insert(place, MaxPool(windows.reshape(math.prod(shape), -1).copy()))
        else:
            return None
    sizes = [len(step.sources) * step.weight.size for step in steps if isinstance(step, Weighted)]
    return Plan(steps, tuple(shape), sum(sizes))


def _weighted(layer: Any, sources: Rows) -> Weighted:
    weight, bias = layer.weight.detach().flatten(1).numpy(), layer.bias.detach().numpy()
    targets = np.arange(len(bias) * len(sources)).reshape(len(bias), -1).T
    return Weighted(sources.copy(), targets.copy(), weight, bias)


def _has_filters(layer: Any, shape: Shape) -> bool:
    """Whether it has just a weight and a bias, for inputs of this shape, that numpy can share."""
    parameters = dict(layer.named_parameters())
    return (
        list(parameters) == ["weight", "bias"]
        and layer.weight.shape == (*layer.bias.shape, *shape)
        and all(
            each.is_cpu and each.dtype == torch.float32 and each.is_contiguous()
            for each in parameters.values()
        )
    )


def _is_plain_convolution(layer: Any, shape: Shape) -> bool:
    is_plain = _slides_plainly(layer, shape) and layer.groups == 1
    return is_plain and _has_filters(layer, (shape[0], *layer.kernel_size))


def _is_plain_pool(layer: Any, shape: Shape) -> bool:
    return _slides_plainly(layer, shape) and not (layer.ceil_mode or layer.return_indices)


def _slides_plainly(layer: Any, shape: Shape) -> bool:
    fits = len(shape) == 3 and all(np.less_equal(_pair(layer.kernel_size), shape[1:]))
    return fits and _pair(layer.padding) == (0, 0) and _pair(layer.dilation) == (1, 1)


def _windows(layer: Any, shape: Shape) -> Rows:
    """(C, W', H', kernel's W, kernel's H): the rows of each window."""
    rows, (across, down) = np.arange(math.prod(shape)).reshape(shape), _pair(layer.stride)
    windows = np.lib.stride_tricks.sliding_window_view(rows, _pair(layer.kernel_size), (1, 2))
    return windows[:, ::across, ::down]
