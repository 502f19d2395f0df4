"""Personalized PageRank (DDeMON, section 3.4)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from geneloom.errors import InputError
from geneloom.ml.layer import Layer
from geneloom.ml.walk import DAMPING, Walk

L1_ERROR = 1e-4


def personalized_pagerank(
    adjacency: Layer | sparse.sparray | sparse.spmatrix,
    sources: Sequence[int] | np.ndarray,
    *,
    device: str = "auto",
) -> np.ndarray:
    """Where a walker from each source spends its time, to within `L1_ERROR`.

    The walker follows an edge, chosen by weight, with probability 0.85. Otherwise, and at a dead end,
    it goes back to its source.

    Args:
        adjacency: A layer, or a sparse matrix whose entry (i, j) weighs the edge from i to j. A matrix's
            diagonal counts as edges.
        sources: Indices of nodes.
        device: auto, cpu or cuda.

    Returns:
        Sources by nodes, float32, each row summing to 1.

    Raises:
        ConvergenceError: If the error bound is not reached.

    >>> chain = sparse.csr_array([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
    >>> personalized_pagerank(chain, [0, 2]).round(2)
    array([[0.39, 0.33, 0.28],
           [0.  , 0.  , 1.  ]], dtype=float32)
    """
    walk = Walk(adjacency, device)
    origins, kernels = _indices(sources, walk.nodes), walk.kernels
    ranks = np.zeros((len(origins), walk.nodes), np.float32)
    place_of = np.full(walk.nodes, -1)
    place_of[walk.linked] = np.arange(len(walk.linked))
    walkers, stranded = np.flatnonzero(place_of[origins] >= 0), np.flatnonzero(place_of[origins] < 0)
    ranks[stranded, origins[stranded]] = 1
    places = place_of[origins[walkers]]
    # The visits are off by at most residual / (1 - p) and sum to at least 1, or to 1 / (1 - p) where no
    # dead end is in reach. Dividing by their sum can double the error.
    solve = walk.solver(L1_ERROR / 2 * (1 if walk.symmetric else 1 - DAMPING), transposed=True)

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
