"""Gene graphs for the networks: thresholds, and the shuffle that tells whether a graph helps."""

import numpy as np
from scipy import sparse

QUANTILES = (0.5, 0.75, 0.9)
"""Thresholds that keep a half, a quarter and a tenth of the edges, whatever their units."""
SWAPS_PER_EDGE = 10
"""After this many tries, an edge has stayed in place only by chance."""


def heavier_than(graph: sparse.csr_array, threshold: float) -> sparse.csr_array:
    """The edges between two different genes whose weight is above a threshold."""
    edges = sparse.coo_array(graph)
    kept = (edges.data > threshold) & (edges.row != edges.col)
    return sparse.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), shape=graph.shape)


def candidate_thresholds(graph: sparse.csr_array) -> list[float]:
    """Zero, which keeps every edge, and quantiles of the weights that each keep a different part."""
    weights = heavier_than(graph, 0).data
    if not weights.size:
        return [0.0]
    cuts = np.unique(np.quantile(weights, QUANTILES, method="lower"))
    return [0.0, *cuts[cuts < weights.max()].tolist()]


def edge_count(graph: sparse.csr_array) -> int:
    """How many pairs of different genes are linked, in either direction."""
    return int(sparse.triu(abs(graph) + abs(graph.T), k=1).count_nonzero())


def shuffled(graph: sparse.csr_array, seed: int) -> sparse.csr_array:
    """A random graph with the same weights, in which each gene keeps its degree.

    Pairs of edges swap ends (Maslov and Sneppen 2002). A directed graph keeps in- and out-degrees.
    """
    graph = heavier_than(graph, 0)
    undirected = not ((graph != 0) != (graph.T != 0)).nnz
    edges = sparse.coo_array(sparse.triu(graph) if undirected else graph)
    pairs = list(zip(edges.row.tolist(), edges.col.tolist(), strict=True))
    if not pairs:
        return graph

    def edge(source: int, target: int) -> tuple[int, int]:
        return (target, source) if undirected and target < source else (source, target)

    present = set(pairs)
    random = np.random.default_rng(seed)
    for _ in range(SWAPS_PER_EDGE):
        for first, second, turn in random.integers(
            (len(pairs), len(pairs), 2), size=(len(pairs), 3)
        ).tolist():
            a, b = pairs[first]
            c, d = pairs[second][::-1] if undirected and turn else pairs[second]
            swapped = edge(a, d), edge(c, b)
            if a != d and c != b and present.isdisjoint(swapped):
                present.difference_update((pairs[first], pairs[second]))
                present.update(swapped)
                pairs[first], pairs[second] = swapped
    result = sparse.csr_array((edges.data, tuple(np.transpose(pairs))), shape=graph.shape)
    return result + result.T if undirected else result
