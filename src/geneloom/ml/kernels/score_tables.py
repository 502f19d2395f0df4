"""Passes over a whole table of scores, genes by terms, that numpy would make several times slower."""

import numpy as np

from geneloom.ml.kernels.compiled import kernel, on_all_cores, spans
from geneloom.ml.kernels.lanes import LANES, aligned_empty, greatest, least, load, store

# These only affect speed: a thread's share of rows, and the side of a square that is transposed in cache.
_ROWS_AT_ONCE, _TILE = 1024, 64


def sorted_columns(scores: np.ndarray) -> np.ndarray:
    """Columns by rows: each column in rising order.

    >>> sorted_columns(np.array([[3.0, 1.0], [2.0, 4.0]])).tolist()
    [[2.0, 3.0], [1.0, 4.0]]
    """
    scores = _floats(scores)
    result = np.empty(scores.shape[::-1], scores.dtype)

    def work(columns: slice) -> None:
        _transpose(scores, columns.start, result[columns])
        result[columns].sort(axis=1)

    on_all_cores(work, spans(len(result), _TILE))
    return result


def histograms(scores: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows by bins: how many of the row's scores are in each bin, and their sum.

    The rising `edges` are the lower ends of all bins but the first.

    >>> [part.tolist() for part in histograms(np.array([[1.0, 2.0, 5.0]]), np.array([2.0]))]
    [[[1, 2]], [[1.0, 7.0]]]
    """
    scores = _floats(scores)
    # Padded to a power of two with edges that no score passes, so that all searches take the same steps.
    padded = np.full(2 ** len(edges).bit_length(), np.nan)
    padded[: len(edges)] = edges
    counts, sums = (np.zeros((len(scores), len(edges) + 1), dtype) for dtype in (np.int32, np.float64))
    on_all_cores(
        lambda rows: _count(scores[rows], padded, counts[rows], sums[rows]), spans(len(scores), _ROWS_AT_ONCE)
    )
    return counts, sums


def between_bounds(scores: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Given pairs of columns, the mean of two tables in which no column `lower` exceeds its `upper`.

    In one, `lower` has been brought down, and in the other `upper` has been brought up.
    """
    scores = _floats(scores)
    result, pairs = np.empty_like(scores), np.array([lower, upper], np.int32)

    def work(rows: slice) -> None:
        own, lowered, raised = (aligned_empty((scores.shape[1], LANES), scores.dtype) for _ in range(3))
        _bound(scores[rows], pairs, own, lowered, raised, result[rows])

    on_all_cores(work, spans(len(scores), _ROWS_AT_ONCE))
    return result


def _floats(scores: np.ndarray) -> np.ndarray:
    """Few types and one layout, so few compilations."""
    return np.ascontiguousarray(scores, np.float32 if scores.dtype == np.float32 else np.float64)


@kernel
def _transpose(scores: np.ndarray, first: int, out: np.ndarray) -> None:
    for start in range(0, len(scores), _TILE):
        for column in range(len(out)):
            for row in range(start, min(start + _TILE, len(scores))):
                out[column, row] = scores[row, first + column]


@kernel
def _count(scores: np.ndarray, edges: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> None:
    bins = np.empty(scores.shape[1], np.uint32)
    for row in range(len(scores)):
        values, step = scores[row], np.uint32(len(edges) // 2)
        bins[:] = 0
        while step:
            for column in range(len(values)):
                bins[column] += step * np.uint32(edges[np.uint32(bins[column] + step - 1)] <= values[column])
            step = np.uint32(step // 2)
        for column in range(len(values)):
            counts[row, bins[column]] += 1
            sums[row, bins[column]] += values[column]


@kernel
def _bound(
    scores: np.ndarray,
    pairs: np.ndarray,
    own: np.ndarray,
    lowered: np.ndarray,
    raised: np.ndarray,
    out: np.ndarray,
) -> None:
    for start in range(0, len(scores), LANES):
        rows = min(LANES, len(scores) - start)
        for column in range(len(own)):
            for lane in range(rows):
                own[column, lane] = scores[start + lane, column]
            store(lowered, column, load(own, column))
            store(raised, column, load(own, column))
        for pair in range(pairs.shape[1]):
            lower, upper = pairs[0, pair], pairs[1, pair]
            store(lowered, lower, least(load(lowered, lower), load(own, upper)))
            store(raised, upper, greatest(load(raised, upper), load(own, lower)))
        for column in range(len(own)):
            for lane in range(rows):
                out[start + lane, column] = (lowered[column, lane] + raised[column, lane]) / 2
