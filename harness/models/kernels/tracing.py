"""Tells when a layer must run as plain torch calls: tracers and hooks cannot see our kernels."""

from collections.abc import Iterable

import torch
from torch import nn
from torch.nn.modules import module as global_hooks

from harness.errors import UserError


def is_tracing() -> bool:
    """Whether `torch.export`, `torch.onnx.export`, `torch.compile` or `torch.jit.trace` runs."""
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


def refuse_tracing(network: nn.Module) -> None:
    """For a network without a plain path, whose trace would hold one input's results."""
    if is_tracing():
        raise UserError(f"{type(network).__name__} runs numba code, which torch cannot trace.")


def has_hooks(*modules: nn.Module | None) -> bool:
    """Whether a hook is to see a call of any of the modules, or of a layer inside one."""
    return _has_own_hooks(modules) or has_global_hooks()


def _has_own_hooks(modules: Iterable[nn.Module | None]) -> bool:
    for each in modules:
        if each is not None and (
            each._forward_hooks
            or each._forward_pre_hooks
            or each._backward_hooks
            or each._backward_pre_hooks
            or (each._modules and _has_own_hooks(each._modules.values()))
        ):
            return True
    return False


def has_global_hooks() -> bool:
    return bool(
        global_hooks._global_forward_hooks
        or global_hooks._global_forward_pre_hooks
        or global_hooks._global_backward_hooks
        or global_hooks._global_backward_pre_hooks
    )
