"""Exact DTW neighbours from a device's float32 shortlist.

The shortlist is measured again in float64. Where rounding or ties leave room for a nearer gene outside
it, that gene's whole row is searched, so the result depends on neither the device nor the threads.
"""

from collections.abc import Callable

import numpy as np

from geneloom.ml.kernels.compiled import kernel, on_all_cores, spans
from geneloom.ml.kernels.dtw_cpu import distance_rows, in_lanes, warp
from geneloom.ml.kernels.lanes import LANES, store

Shortlist = Callable[[np.ndarray, np.ndarray, int], tuple[np.ndarray, np.ndarray]]

# With spares, a near tie at the k-th place seldom needs a search of the whole row. Their number affects only
# speed, as does the share of genes that a thread takes at a time.
_SPARE_CANDIDATES = 7
_GENES_PER_TASK = 1024


def single_precision(series: np.ndarray) -> np.ndarray:
    """The series in float32, less any offset that all values share, which would only use up digits."""
    return (series - np.clip(0, series.min(), series.max())).astype(np.float32)


def nearest_neighbours(
    series: np.ndarray, borders: np.ndarray, k: int, shortlist: Shortlist
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's k nearest and their distances, for more than k finite float64 series."""
    genes, times = series.shape
    rounded = single_precision(series)
    candidates, screened = shortlist(rounded, borders, min(k + _SPARE_CANDIDATES, genes - 1))
    # A path has under 2 * times cells, and each can be off by a rounding of its values and of the sum.
    rounding = 4 * times * float(np.finfo(np.float32).eps)
    margin = rounding * np.abs(rounded).max(axis=1).astype(np.float64) + 1e-35
    nearest, distances = np.empty((genes, k), np.int64), np.empty((genes, k))
    blocks = in_lanes(rounded)

    def settle(span: slice) -> None:
        _choose(series, borders, span.start, candidates[span], nearest, distances)
        reach = distances[span, -1] * (1 + rounding) + margin[span]
        for row in np.flatnonzero(reach >= screened[span]):
            gene = span.start + int(row)
            near = distance_rows(rounded[gene : gene + 1], borders, blocks)[0, :genes] <= reach[row]
            near[gene] = False
            _choose(series, borders, gene, np.flatnonzero(near)[None], nearest, distances)

    on_all_cores(settle, spans(genes, _GENES_PER_TASK))
    return nearest, distances


@kernel
def _choose(
    series: np.ndarray,
    borders: np.ndarray,
    first_gene: int,
    candidates: np.ndarray,
    nearest: np.ndarray,
    distances: np.ndarray,
) -> None:
    """For each gene from `first_gene` on, keep the nearest in its row of `candidates`."""
    times, k = series.shape[1], nearest.shape[1]
    block, costs = np.zeros((times, LANES)), np.empty((times, LANES))
    for row in range(len(candidates)):
        gene = first_gene + row
        for position in range(candidates.shape[1]):
            if position % LANES == 0:
                for lane in range(min(LANES, candidates.shape[1] - position)):
                    for time in range(times):
                        block[time, lane] = series[candidates[row, position + lane], time]
                store(costs, 0, warp(series[gene], borders, block, 0, costs))
            entry, place = (costs[0, position % LANES], candidates[row, position]), min(position, k)
            while place and entry < (distances[gene, place - 1], nearest[gene, place - 1]):
                if place < k:
                    distances[gene, place] = distances[gene, place - 1]
                    nearest[gene, place] = nearest[gene, place - 1]
                place -= 1
            if place < k:
                distances[gene, place], nearest[gene, place] = entry
