"""The paper's complete DTW graph, in which every pair of genes has an edge. It is never stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from geneloom.errors import InputError
from geneloom.ml.dtw import distance_floor, filled
from geneloom.ml.kernels import dtw_cpu
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.kernels.dtw_exact import nearest_neighbours, single_precision
from geneloom.ml.layer import Layer

# The graph is computed in square blocks of this many genes, and is never held whole.
_GENES_PER_BLOCK = 512
# Identical series weigh as they would in a graph of this many neighbours a gene.
_NEIGHBOURS_FOR_FLOOR = 25


class InverseDistances:
    """The symmetric matrix of inverse DTW distances with a zero diagonal, recomputed at each use."""

    def __init__(self, series: np.ndarray, borders: np.ndarray) -> None:
        self.shape = (len(series), len(series))
        self._series, self._borders = single_precision(series), borders
        self._lanes = [dtw_cpu.in_lanes(self._series[span]) for span in spans(len(series), _GENES_PER_BLOCK)]
        k = min(_NEIGHBOURS_FOR_FLOOR, len(series) - 1)
        self._floor = distance_floor(nearest_neighbours(series, borders, k, dtw_cpu.shortlist)[1])

    @property
    def T(self) -> InverseDistances:
        """The matrix itself."""
        return self

    def blocks(self) -> Iterator[tuple[slice, slice, np.ndarray]]:
        """Rows, columns and values of blocks that cover the strict upper triangle."""
        ranges = spans(self.shape[0], _GENES_PER_BLOCK)
        for index, (columns, lanes) in enumerate(zip(ranges, self._lanes, strict=True)):
            for rows in ranges[: index + 1]:
                block = dtw_cpu.distance_rows(self._series[rows], self._borders, lanes)
                block = np.reciprocal(np.maximum(block, self._floor, out=block), out=block)
                block = block[:, : columns.stop - columns.start]
                yield rows, columns, np.triu(block, 1) if rows == columns else block

    def __matmul__(self, panel: np.ndarray) -> np.ndarray:
        product = np.zeros(panel.shape, panel.dtype)
        for rows, columns, block in self.blocks():
            product[rows] += block @ panel[columns]
            product[columns] += block.T @ panel[rows]
        return product


class CompleteLayer(Layer):
    """A layer of three factors: genes to series, `InverseDistances`, and series back to genes."""

    @cached_property
    def diagonal(self) -> np.ndarray:
        """The weight of each gene's walks from one of its series to another, in float64."""
        homologs, weights, _ = self.factors
        homologs = homologs.astype(np.float64).tocsc()
        diagonal = np.zeros(len(self.genes))
        for rows, columns, block in weights.blocks():
            left, right = homologs[:, rows], homologs[:, columns]
            both = np.intersect1d(left.indices, right.indices)
            diagonal[both] += 2 * right[both].multiply(left[both] @ block).sum(axis=1)
        return diagonal

    def save(self, path: Path) -> None:
        """Refuse: the layer is its series, and is made again from them."""
        raise InputError(f"The complete DTW layer {self.name} has no stored form. Build it from its series.")


def complete_dtw_layer(
    name: str,
    series: np.ndarray,
    genes: np.ndarray,
    *,
    homologs: sparse.sparray | None = None,
    lengths: Sequence[int] | None = None,
) -> Layer:
    """A layer that joins all pairs of series by their inverse DTW distance, for `embed` and `@`.

    Its memory is linear in the series, and the time of each product is quadratic.

    Args:
        name: What the study calls the layer.
        series: As for `dtw_neighbours`. One with too many gaps gets no edges.
        genes: IDs of the target species' genes.
        homologs: Genes by rows of `series`, where those were measured in another species or cover only
            some genes. Without it, `series` has a row for each gene.
        lengths: As for `dtw_neighbours`.
    """
    complete, borders, usable = filled(series, lengths)
    links = sparse.csr_array(sparse.eye_array(len(genes)) if homologs is None else homologs, dtype=np.float32)
    if links.shape != (len(genes), len(usable)):
        raise InputError(
            f"Layer {name} cannot join {len(genes)} genes to {len(usable)} series by {links.shape} links."
        )
    links = links[:, usable]
    reached = np.flatnonzero(links.sum(axis=0))
    if len(reached) < 2:
        return Layer(name, (sparse.csr_array((len(genes),) * 2, dtype=np.float32),), (genes, genes), True)
    links, rows = links[:, reached], np.flatnonzero(usable)[reached].astype(str)
    factors = (links, InverseDistances(complete[reached], borders), sparse.csr_array(links.T))
    return CompleteLayer(name, factors, (genes, rows, rows, genes), symmetric=True)
