"""Kernel operations on eight float32 at once. numba does not vectorise loops this short.

An array must be contiguous, and is followed by a flat index into it, which is not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, [0] * LANES)


class _LanesType(types.Type):
    """Eight float32 as one value, which stays in a register."""


_LANES_TYPE = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pointers = []
    for kind, array, index in zip(signature.args[::2], values[::2], values[1::2], strict=True):
        data = context.make_array(kind)(context, builder, array).data
        pointers.append(builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer()))
    return pointers


def _load(builder: Any, pointer: Any) -> Any:
    return builder.load(pointer, align=4)


@intrinsic
def store_relu_of_sum(
    _: Any, out: Any, at: Any, a: Any, at_a: Any, b: Any, at_b: Any, c: Any, at_c: Any
) -> Any:
    """`out = max(a + b + c, 0)`"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, *sources = _pointers(context, builder, signature, values)
        first, second, third = (_load(builder, source) for source in sources)
        total = builder.fadd(builder.fadd(first, second), third)
        is_negative = builder.fcmp_ordered("<", total, _ZEROS)
        builder.store(builder.select(is_negative, _ZEROS, total), target, align=4)

    return types.void(out, at, a, at_a, b, at_b, c, at_c), generate


@intrinsic
def add_where_positive(
    _: Any, out: Any, at: Any, terms: Any, at_terms: Any, gates: Any, at_gates: Any
) -> Any:
    """`out += terms * (gates > 0)`"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = _pointers(context, builder, signature, values)
        total, term, gate = (_load(builder, pointer) for pointer in pointers)
        passed = builder.select(builder.fcmp_ordered(">", gate, _ZEROS), term, _ZEROS)
        builder.store(builder.fadd(total, passed), pointers[0], align=4)

    return types.void(out, at, terms, at_terms, gates, at_gates), generate


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _load(builder, *_pointers(context, builder, signature, values))

    return _LANES_TYPE(array, at), generate


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (target,) = _pointers(context, builder, types.void(array, at), values[:2])
        builder.store(values[2], target, align=4)

    return types.void(array, at, lanes), generate


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_ZEROS, values[0], cgutils.int32_t(0))
        firsts = ir.Constant(ir.VectorType(cgutils.int32_t, LANES), [0] * LANES)
        return builder.shuffle_vector(first, first, firsts)

    return _LANES_TYPE(types.float32), generate


@intrinsic
def add_product(_: Any, base: Any, a: Any, b: Any) -> Any:
    """`base + a * b`, fused where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        product = builder.fmul(values[1], values[2], flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return _LANES_TYPE(base, a, b), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.FloatType()(0), values[0]], fastmath=["reassoc"])

    return types.float32(lanes), generate


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """The larger in each lane, or NaN if either is."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second = values
        is_nan = builder.fcmp_unordered("uno", first, first)
        is_first = builder.or_(builder.fcmp_ordered(">", first, second), is_nan)
        return builder.select(is_first, first, second)

    return _LANES_TYPE(a, b), generate
