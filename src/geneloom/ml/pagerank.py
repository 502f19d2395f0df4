"""Personalized PageRank (DDeMON, section 3.4)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from geneloom.errors import InputError
from geneloom.ml.layer import Layer
from geneloom.ml.walk import DAMPING, Walk

L1_ERROR = 1e-4
"""The default tolerance."""
# A residual cannot fall below the rounding of the visits, which sum to 1 / (1 - damping). This is how many
# times that rounding it must be allowed to be.
_ROUNDING_MARGIN = 8


def personalized_pagerank(
    adjacency: Layer | sparse.sparray | sparse.spmatrix,
    sources: Sequence[int] | np.ndarray,
    *,
    damping: float = DAMPING,
    tolerance: float = L1_ERROR,
    device: str = "auto",
) -> np.ndarray:
    """Where a walker from each source spends its time.

    The walker follows an edge, chosen by weight, with probability `damping`. Otherwise, and at a dead
    end, it goes back to its source.

    Args:
        adjacency: A layer, or a sparse matrix whose entry (i, j) weighs the edge from i to j. A matrix's
            diagonal counts as edges.
        sources: Indices of nodes.
        damping: The chance of walking on, between 0 and 1.
        tolerance: A bound on each row's error, as the sum of its absolute differences.
        device: auto, cpu or cuda.

    Returns:
        Sources by nodes, each row summing to 1. It is float32 unless `tolerance` is below 1e-6.

    Raises:
        ConvergenceError: If the error bound is not reached.

    >>> chain = sparse.csr_array([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
    >>> personalized_pagerank(chain, [0, 2]).round(2)
    array([[0.39, 0.33, 0.28],
           [0.  , 0.  , 1.  ]], dtype=float32)
    """
    if not 0 < damping < 1:
        raise InputError(f"damping is {damping}. Give a number between 0 and 1, such as {DAMPING}.")
    reachable = _ROUNDING_MARGIN * 2 / (1 - damping) ** 2
    if not (least := reachable * np.finfo(np.float64).eps) <= tolerance < 1:
        raise InputError(f"tolerance is {tolerance}. At this damping, give {2 * least:.0e} or more, below 1.")
    walk = Walk(
        adjacency, device, damping=damping, double=tolerance < reachable * float(np.finfo(np.float32).eps)
    )
    origins, kernels = _indices(sources, walk.nodes), walk.kernels
    ranks = np.zeros((len(origins), walk.nodes), np.float32 if tolerance >= 1e-6 else np.float64)
    place_of = np.full(walk.nodes, -1)
    place_of[walk.linked] = np.arange(len(walk.linked))
    walkers, stranded = np.flatnonzero(place_of[origins] >= 0), np.flatnonzero(place_of[origins] < 0)
    ranks[stranded, origins[stranded]] = 1
    places = place_of[origins[walkers]]
    # The visits are off by at most residual / (1 - p) and sum to at least 1, or to 1 / (1 - p) where no
    # dead end is in reach. Dividing by their sum can double the error.
    solve = walk.solver(tolerance / 2 * (1 if walk.symmetric else 1 - damping), transposed=True)

    def work(span: slice) -> None:
        width = span.stop - span.start
        start = kernels.panel(len(walk.linked), width, walk.dtype)
        start[kernels.put(places[span]), kernels.put(np.arange(width))] = 1
        visits = kernels.transposed(solve(start))[:width].clip(0)
        visits /= visits.sum(1)[:, None]
        kernels.scatter(visits, ranks, walkers[span], walk.linked)

    walk.in_panels(work, len(walkers))
    return ranks


def _indices(sources: Sequence[int] | np.ndarray, nodes: int) -> np.ndarray:
    indices = np.asarray(sources)
    if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
        raise InputError("`sources` must be a list of integer node indices.")
    if len(outside := indices[(indices < 0) | (indices >= nodes)]):
        raise InputError(f"Source {outside[0]} is no node: the indices run from 0 to {nodes - 1}.")
    return indices.astype(np.int64)
