"""Sparse products and walk steps on the CPU.

Columns go through in panels of `LANES`: a panel's row is one vector, a panel stays in cache for a
whole solve, and each thread takes its own panels.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from geneloom.ml.kernels.compiled import kernel, on_all_cores, spans
from geneloom.ml.kernels.lanes import LANES, aligned_empty, gap, load, prefetch, spread, store

# A hub's row is summed in parts, or float32 would lose the late terms' digits.
_TERMS_PER_SUM = 256
# The panel's row is requested this many entries ahead, so that it is in cache when needed. It affects only
# speed.
_PREFETCH_DISTANCE = 128


@kernel
def _multiply(
    starts: np.ndarray, columns: np.ndarray, weights: np.ndarray, panel: np.ndarray, out: np.ndarray
) -> None:
    last = np.uint64(len(columns) - 1)
    for row in range(len(out)):
        total, first, end = spread(0, panel), np.uint64(starts[row]), np.uint64(starts[row + 1])
        while first < end:
            part, stop = spread(0, panel), min(first + np.uint64(_TERMS_PER_SUM), end)
            for entry in range(first, stop):
                prefetch(panel, columns[min(entry + np.uint64(_PREFETCH_DISTANCE), last)])
                part = part + spread(weights[entry], panel) * load(panel, columns[entry])
            total, first = total + part, stop
        store(out, row, total)


@kernel
def _advance(
    walked: np.ndarray,
    loops: np.ndarray,
    start: np.ndarray,
    current: np.ndarray,
    previous: np.ndarray,
    momentum: float,
) -> np.ndarray:
    residual = spread(0, current)
    for row in range(len(current)):
        here, before = load(current, row), load(previous, row)
        stepped = load(walked, row) - spread(loops[row], current) * here + load(start, row)
        residual = residual + gap(stepped, here)
        store(previous, row, before + spread(momentum, current) * (stepped - before))
    sums = np.empty(LANES, current.dtype)
    store(sums, 0, residual)
    return sums


@kernel
def _subtract_loops(walked: np.ndarray, loops: np.ndarray, panel: np.ndarray, rounding: float) -> None:
    for row in np.flatnonzero(loops):
        for lane in range(LANES):
            own = loops[row] * panel[row, lane]
            rest = walked[row, lane] - own
            walked[row, lane] = 0 if abs(rest) <= rounding * abs(own) else rest


class CpuKernels:
    """What the solvers and the models ask of a device. Arrays on this one are numpy's.

    Attributes:
        values_at_once: How many values a formula should take at a time. Here they must stay in cache.
    """

    values_at_once = 2**17

    def holds(self, size: int) -> bool:
        """Whether so many bytes can stay on the device while it solves."""
        return True

    def put(self, array: Any) -> Any:
        """An array of numpy or of the device, where the kernels can reach it."""
        return array

    def fetch(self, array: Any) -> np.ndarray:
        """An array of the device, as a numpy array."""
        return array

    def transposed(self, panel: Any) -> Any:
        """A C-ordered copy of the transpose."""
        return np.ascontiguousarray(panel.T)

    def scatter(self, values: Any, table: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        """Write values of the device into some rows and columns of a numpy table of zeros."""
        for row, line in zip(rows, values, strict=True):
            table[row][columns] = line

    def panel(self, rows: int, width: int, dtype: Any) -> Any:
        """Zeros with at least `width` columns, for a span that `in_panels` hands out."""
        panel = aligned_empty((rows, LANES), dtype)
        panel[:] = 0
        return panel

    def multiplier(self, factor: Any, dtype: Any) -> Callable[[Any], Any]:
        """The function `panel -> factor @ panel`, for a sparse matrix or an operator.

        A result may be overwritten by the same thread's next call.
        """
        if not sparse.issparse(factor):
            return factor.__matmul__
        factor = factor.tocsr()
        # One set of types, so one compilation.
        starts, columns = factor.indptr.astype(np.int64), factor.indices.astype(np.int32, copy=False)
        weights, own = factor.data.astype(dtype, copy=False), threading.local()

        def multiply(panel: np.ndarray) -> np.ndarray:
            # Reused, as the system takes a fifth of a large product's time to hand out fresh memory.
            if not hasattr(own, "product"):
                own.product = aligned_empty((len(starts) - 1, LANES), dtype)
            _multiply(starts, columns, weights, panel, own.product)
            return own.product

        return multiply

    def advance(
        self, walked: Any, loops: Any, start: Any, current: Any, previous: Any, momentum: float
    ) -> Any:
        """Move `previous` by `momentum` of its way to `stepped = walked - loops * current + start`.

        Returns:
            For each column, the L1 norm of `stepped - current`. `walked` may be overwritten.
        """
        return _advance(walked, loops, start, current, previous, momentum)

    def subtract_loops(self, walked: Any, loops: Any, panel: Any, rounding: float) -> None:
        """`walked -= loops[:, None] * panel`, with exactly 0 where only relative `rounding` is left."""
        _subtract_loops(walked, loops, panel, rounding)

    def by_panels(self, function: Callable[[Any], Any], columns: Any, rows: int) -> Any:
        """Apply a function that treats each column of a panel alone, and gives `rows` rows, to columns."""
        result = np.empty((rows, columns.shape[1]), columns.dtype)

        def work(span: slice) -> None:
            width = span.stop - span.start
            panel = aligned_empty((len(columns), LANES), columns.dtype)
            panel[:, :width], panel[:, width:] = columns[:, span], 0
            result[:, span] = function(panel)[:, :width]

        on_all_cores(work, spans(columns.shape[1], LANES))
        return result

    def in_panels(self, work: Callable[[slice], None], columns: int, column_bytes: int) -> None:
        """Call `work` on spans that cover `columns` and fit the device, given the size of one column."""
        on_all_cores(work, spans(columns, LANES))
