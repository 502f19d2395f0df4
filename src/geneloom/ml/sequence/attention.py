"""Self-attention on the CPU, for the narrow heads of the small ESM-2 models.

torch's kernel multiplies matrices, which is slow when a head has 16 dimensions. This one puts 32 queries
in the lanes of a vector. benchmarks/esm.py measures the whole model.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen

from geneloom.ml.kernels.compiled import inlined, kernel
from geneloom.ml.kernels.lanes import LANES, aligned_empty, greatest, intrinsic, load, spread, store

UNROLL = 4 if "+avx512f" in codegen.get_host_cpu_features() else 2
"""Keys, or dimensions, handled at once: as many as fit in the registers. It must divide a head's width."""

# Adding 1.5 * 2**23 to a float32 rounds it to an integer, which then sits in the low bits.
_ROUNDER = 12582912.0
_MANTISSA_BITS = 23
_LOWEST_EXPONENT = -60.0
# The minimax cubic for 2**x on [-0.5, 0.5]; its relative error is 8e-5.
_C0, _C1, _C2, _C3 = 0.99992807, 0.69326099, 0.24261112, 0.05517167


def attend(projected: np.ndarray, out: np.ndarray) -> None:
    """Write `softmax(q k' / sqrt(width)) v` of one sequence into `out`, which is tokens by heads by width.

    Args:
        projected: Tokens by 3 by heads by width, in float32: the queries, keys and values.
    """
    tokens, _, _, width = projected.shape
    padded = -(-tokens // UNROLL) * UNROLL
    weights, queries, mixed = (aligned_empty((rows, LANES), np.float32) for rows in (padded, width, width))
    _attend(projected, out, np.zeros((2, padded, width), np.float32), queries, weights, mixed)


@kernel
def _attend(
    projected: np.ndarray,
    out: np.ndarray,
    head_copy: np.ndarray,
    queries: np.ndarray,
    weights: np.ndarray,
    mixed: np.ndarray,
) -> None:
    tokens, _, heads, width = projected.shape
    keys, values = head_copy[0], head_copy[1]
    scale = np.float32(np.log2(np.e) / np.sqrt(width))
    for head in range(heads):
        for token in range(len(keys)):
            # The last key fills the padding, so that the largest score is a real one.
            source = min(token, tokens - 1)
            for dimension in range(width):
                keys[token, dimension] = projected[source, 1, head, dimension] * scale
                values[token, dimension] = projected[source, 2, head, dimension]
        for first in range(0, tokens, LANES):
            for lane in range(LANES):
                for dimension in range(width):
                    queries[dimension, lane] = projected[min(first + lane, tokens - 1), 0, head, dimension]
            total = _softmax_numerators(queries, keys, tokens, weights)
            _mix(weights, values, tokens, _divide(spread(1, weights), total), mixed)
            for lane in range(min(LANES, tokens - first)):
                for dimension in range(width):
                    out[first + lane, head, dimension] = mixed[dimension, lane]


@inlined
def _softmax_numerators(queries: np.ndarray, keys: np.ndarray, tokens: int, weights: np.ndarray) -> Any:
    """Fill `weights`, keys by queries, with 2 ** (score - the query's largest), and give their sums."""
    largest = spread(-np.inf, weights)
    for key in range(0, len(keys), UNROLL):
        a = b = c = d = spread(0, weights)
        for dimension in range(len(queries)):
            query = load(queries, dimension)
            a = _multiply_add(query, spread(keys[key, dimension], weights), a)
            b = _multiply_add(query, spread(keys[key + 1, dimension], weights), b)
            if UNROLL == 4:
                c = _multiply_add(query, spread(keys[key + 2, dimension], weights), c)
                d = _multiply_add(query, spread(keys[key + 3, dimension], weights), d)
        _store_unrolled(weights, key, a, b, c, d)
        largest = greatest(largest, greatest(a, b))
        if UNROLL == 4:
            largest = greatest(largest, greatest(c, d))
    total = spread(0, weights)
    for key in range(tokens):
        weight = _power_of_two(load(weights, key) - largest, weights)
        store(weights, key, weight)
        total = total + weight
    return total


@inlined
def _mix(weights: np.ndarray, values: np.ndarray, tokens: int, share: Any, mixed: np.ndarray) -> None:
    """Fill `mixed`, dimensions by queries, with the weighted sums of the values, times `share`."""
    for dimension in range(0, len(mixed), UNROLL):
        a = b = c = d = spread(0, weights)
        for key in range(tokens):
            weight = load(weights, key)
            a = _multiply_add(weight, spread(values[key, dimension], weights), a)
            b = _multiply_add(weight, spread(values[key, dimension + 1], weights), b)
            if UNROLL == 4:
                c = _multiply_add(weight, spread(values[key, dimension + 2], weights), c)
                d = _multiply_add(weight, spread(values[key, dimension + 3], weights), d)
        _store_unrolled(mixed, dimension, a * share, b * share, c * share, d * share)


@inlined
def _store_unrolled(array: np.ndarray, row: int, a: Any, b: Any, c: Any, d: Any) -> None:
    store(array, row, a)
    store(array, row + 1, b)
    if UNROLL == 4:
        store(array, row + 2, c)
        store(array, row + 3, d)


@inlined
def _power_of_two(exponent: Any, like: np.ndarray) -> Any:
    exponent = greatest(exponent, spread(_LOWEST_EXPONENT, like))
    rounded = exponent + spread(_ROUNDER, like)
    rest = exponent - (rounded - spread(_ROUNDER, like))
    power = _multiply_add(spread(_C3, like), rest, spread(_C2, like))
    power = _multiply_add(power, rest, spread(_C1, like))
    return _add_to_exponent(_multiply_add(power, rest, spread(_C0, like)), rounded)


@intrinsic
def _multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        kind = ir.FunctionType(vector, [vector] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(function, arguments)

    return left(left, left, left), emit


@intrinsic
def _divide(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda context, builder, signature, pair: builder.fdiv(*pair)


@intrinsic
def _add_to_exponent(_: Any, lanes: Any, rounded: Any) -> Any:
    """`lanes` times 2 to the power of the integer in the low bits of `rounded`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(cgutils.int32_t, LANES)
        bits, whole = (builder.bitcast(argument, integers) for argument in arguments)
        exponent = builder.shl(whole, integers([_MANTISSA_BITS] * LANES))
        return builder.bitcast(builder.add(bits, exponent), arguments[0].type)

    return lanes(lanes, lanes), emit
