"""Observations as the named parts, and then the tensors, that networks read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor

from harness.errors import UserError
from harness.models.devices import auto_device

Parts = dict[str, NDArray[Any]]
"""A batch of observations: for each part's name, an array with the batch axis first."""

_ARRAY_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def get_input_shape(image_shape: tuple[int, ...] = (7, 7, 3)) -> tuple[int, int, int]:
    """The shape that `state_filter` gives an image; (3, 7, 7) for MiniGrid's usual view."""
    width, height, channels = image_shape
    return channels, width, height


def state_filter(obs: Any, device: str | torch.device = "auto") -> Tensor:
    """`obs["image"]` as float32, values unchanged, with `out[..., c, x, y] == image[..., x, y, c]`.

    `obs` may also be a batch, a list of observations, or the image itself.
    """
    if isinstance(obs, list | tuple) and obs and isinstance(obs[0], Mapping):
        obs = [each["image"] for each in obs]
    image = obs["image"] if isinstance(obs, Mapping) else obs
    if not isinstance(image, Tensor):
        image = torch.from_numpy(np.array(image, np.float32, order="C"))
    return image.to(auto_device() if device == "auto" else device, torch.float32).movedim(-1, -3)


def part_spaces(space: spaces.Space) -> dict[str, Any]:
    """The space of each part. A lone array is named "image" if it has three axes, else "vector"."""
    if isinstance(space, spaces.Dict):
        parts = dict(space.spaces)
    else:
        parts = {"image" if len(space.shape or ()) == 3 else "vector": space}
    for part in parts.values():
        if not isinstance(part, _ARRAY_SPACES):
            raise UserError(
                f"env: a policy cannot read an observation of type {type(part).__name__}. "
                "Add the wrapper gymnasium.wrappers.FlattenObservation."
            )
    return parts


def select_parts(observation: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """The named parts of an observation, or of a batch of them."""
    if isinstance(observation, Mapping):
        return {name: observation[name] for name in names}
    return dict.fromkeys(names, observation)


def part_tensor(
    name: str, batch: NDArray[Any], space: spaces.Space, device: torch.device
) -> Tensor:
    """The image by `state_filter`, missions and discrete parts as int64, and others as float32."""
    if name == "image" and batch.ndim == 4:
        return state_filter(batch, device)
    is_index = name == "mission" or isinstance(space, spaces.Discrete)
    return torch.from_numpy(np.array(batch, np.int64 if is_index else np.float32)).to(device)
