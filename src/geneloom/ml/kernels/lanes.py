"""A numba value of `LANES` floats that lives in the CPU's vector registers.

LLVM vectorises only innermost loops, and then keeps their running values in memory. With this type a
kernel states the vectors itself; LLVM splits them to fit AVX-512, AVX2 or NEON. They add, subtract
and multiply like numbers; `gap`, `least` and `greatest` are |a - b|, min and max.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# In float32 this fills two AVX-512 registers, four of AVX2 or eight of NEON.
LANES = 32
# Bytes, as on x86-64. A wrong size costs only speed.
CACHE_LINE = 64

# Callers omit an intrinsic's first parameter, which numba's own annotation does not say.
intrinsic: Callable[[Any], Any] = extending.intrinsic


def aligned_empty(shape: tuple[int, int], dtype: Any) -> np.ndarray:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    raw = np.empty(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class _Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    first = context.make_array(kind)(context, builder, arguments[0]).data
    vector = context.get_value_type(_Lanes(kind.dtype))
    return builder.gep(builder.bitcast(first, vector.as_pointer()), [row])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """`array[row]`, of a C-ordered array with `LANES` columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), align=4)

    return (_Lanes(array.dtype)(array, row), emit) if array.layout == "C" else None


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to bring `array[row]` into the cache, for a `load` soon after."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = builder.bitcast(_row_pointer(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, keep_nearest, data_cache = map(cgutils.int32_t, (0, 3, 1))
        for offset in range(0, LANES * array.dtype.bitwidth // 8, CACHE_LINE):
            line = builder.gep(first, [cgutils.intp_t(offset)])
            builder.call(function, [line, to_read, keep_nearest, data_cache])

    return types.void(array, row), emit


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """`array[row] = lanes`, in a C-ordered array with `LANES` columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=4)

    return (types.void(array, row, lanes), emit) if array.layout == "C" else None


@intrinsic
def spread(_: Any, number: Any, like: Any) -> Any:
    """The number in every lane, in the precision of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], number, like.dtype)
        blank = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(blank, value, cgutils.int32_t(0))
        return builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _Lanes(like.dtype)(number, like), emit


@intrinsic
def shifted(_: Any, first: Any, lanes: Any) -> Any:
    """`lanes` moved up by one, with lane 0 of `first` coming in below."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sources = ir.VectorType(cgutils.int32_t, LANES)([0, *range(LANES, 2 * LANES - 1)])
        return builder.shuffle_vector(*arguments, sources)

    return lanes(lanes, lanes), emit


@intrinsic
def below(_: Any, left: Any, right: Any) -> Any:
    """An integer whose bit i is set where lane i of `left` is less than that of `right`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), emit


@intrinsic
def lowest_lane(_: Any, bits: Any) -> Any:
    """The first lane for which `below` set a bit."""
    return bits(bits), lambda context, builder, signature, given: builder.cttz(given[0], cgutils.false_bit)


def _lanewise(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, pair: instruction(builder, *pair)

    return apply


def _define(symbol: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    apply = _lanewise(instruction)

    @overload(symbol)
    def _(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares annotations)
        return (lambda left, right: apply(left, right)) if isinstance(left, _Lanes) else None


def _gap(builder: Any, left: Any, right: Any) -> Any:
    name = f"llvm.fabs.v{LANES}{left.type.element.intrinsic_name}"
    absolute = cgutils.get_or_insert_function(builder.module, ir.FunctionType(left.type, [left.type]), name)
    return builder.call(absolute, [builder.fsub(left, right)])


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
gap = _lanewise(_gap)
least = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
greatest = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
