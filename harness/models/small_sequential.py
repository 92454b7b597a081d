"""A quicker `nn.Sequential` for convolutions and batches so small that torch's overhead rules."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from harness.models.small_plan import Plan, Shape, plan_for
from harness.models.small_steps import Values, Weighted, batch_last

# Beyond this many multiplications in a call, torch's matrix products make up for its overhead.
_MOST_PRODUCTS = 8_000_000


class SmallSequential(nn.Sequential):
    """The same layers, weights, results and first derivatives, as one compiled operation.

    That covers `Linear`, `Conv2d`, `MaxPool2d`, `ReLU`, `Tanh` and `Flatten`, in float32 on a CPU.
    Torch takes large batches, networks without a convolution, other layers, padding, dilation,
    groups, and layers without a bias or with a hook. A layer's settings, such as its stride, must
    not change after the first call.
    """

    _planned: tuple[Any, Plan | None] = None, None
    """What the plan was made for, and the plan."""

    def forward(self, input: Tensor) -> Tensor:
        layers, shape = list(self), input.shape
        is_usual = input.is_cpu and input.dtype == torch.float32 and len(shape) > 1
        if not is_usual or any(map(_has_hooks, layers)):
            return super().forward(input)
        parameters = [x for layer in layers for x in layer._parameters.values() if x is not None]
        # A plan shares the parameters' memory, so it holds until one of them moves.
        key = layers, shape[1:], [each.data_ptr() for each in parameters]
        known, plan = self._planned
        if key != known:
            plan = plan_for(layers, shape[1:])
            self._planned = key, plan
        if plan is None or not 0 < plan.products * shape[0] <= _MOST_PRODUCTS:
            return super().forward(input)
        if torch.is_grad_enabled():
            return _Compiled.apply(plan, input, *parameters)
        return _to_tensor(_run(plan, input)[-1], (shape[0], *plan.shape))

    def __getstate__(self) -> dict[str, Any]:
        """A copy has other parameters, and so needs a plan of its own."""
        return super().__getstate__() | {"_planned": (None, None)}


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, plan: Plan, input: Tensor, *parameters: Tensor) -> Tensor:
        context.steps, context.shape, context.values = plan.steps, input.shape, _run(plan, input)
        context.save_for_backward(*parameters)
        return _to_tensor(context.values[-1], (input.shape[0], *plan.shape))

    @staticmethod
    @once_differentiable
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        parameters, values = context.saved_tensors, context.values
        slopes, needs_input = _to_values(gradients[0]), context.needs_input_grad[1]
        found: list[Values] = []
        for index, step in reversed(list(enumerate(context.steps))):
            if isinstance(step, Weighted):
                found[:0] = step.gradients(values[index], slopes)
                if len(found) == len(parameters) and not needs_input:
                    break
            slopes = step.backward(values[index], values[index + 1], slopes)
        by_input = _to_tensor(slopes, context.shape) if needs_input else None
        pairs = zip(found, parameters, strict=True)
        return None, by_input, *(torch.from_numpy(own.reshape(each.shape)) for own, each in pairs)


def _run(plan: Plan, input: Tensor) -> list[Values]:
    """The input, and each step's result."""
    values = [_to_values(input)]
    for step in plan.steps:
        values.append(step.forward(values[-1]))
    return values


def _to_values(batch: Tensor) -> Values:
    """Only for use with gradients off."""
    samples = batch.numpy()
    return batch_last(samples.reshape(len(samples), -1))


def _to_tensor(values: Values, shape: Shape) -> Tensor:
    return torch.from_numpy(values[:, : shape[0]].T.copy().reshape(shape))


def _has_hooks(layer: nn.Module) -> bool:
    forward = layer._forward_hooks or layer._forward_pre_hooks
    return bool(forward or layer._backward_hooks or layer._backward_pre_hooks)
