"""Layers as the models look at them: in each direction, with hub papers and hub genes weighted down."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import matmul

import numpy as np
from scipy import sparse

from geneloom.ml.layer import Layer

# In a vote, a node that n genes share weighs n to the minus this: between cosine's 0.5 and the 1 of resource
# allocation (Zhou, Lü and Zhang 2009).
_HUB_EXPONENT = 0.75


@dataclass(frozen=True)
class View:
    """One direction of a layer; `source` is the layer's position among the layers."""

    source: int
    layer: Layer

    @cached_property
    def votes(self) -> Layer:
        """How much each gene's annotations count for each other gene."""
        layer = self.layer
        if self._meets_halfway:
            counts, holders = self._halfway
            rare = _unit_rows(counts, inverse(holders, _HUB_EXPONENT))
            labels = (layer.genes, layer.labels[len(layer.factors) // 2], layer.genes)
            return Layer(layer.name, (rare, sparse.csr_array(rare.T)), labels, symmetric=True)
        hops = (
            rescaled(hop, inverse(hop.sum(axis=1), 0.5), inverse(hop.sum(axis=0), 0.5))
            for hop in self._hops()
        )
        return Layer(layer.name, tuple(hops), layer.labels, layer.symmetric)

    @cached_property
    def profiles(self) -> sparse.csr_array:
        """Genes by the nodes halfway along the metapath, such as articles or partners.

        Rows are tf-idf vectors of unit length, so the product of two is their cosine.
        """
        counts, holders = self._halfway
        return _unit_rows(counts, np.log1p(len(self.layer.genes) / (holders + 1)))

    @property
    def _meets_halfway(self) -> bool:
        """Whether linked genes share a node, such as an article, and are not joined by a middle edge."""
        return self.layer.symmetric and len(self.layer.factors) % 2 == 0

    @property
    def _halfway(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Genes by halfway nodes, and how many genes reach each node."""
        outward = self._hops()[: (len(self.layer.factors) + 1) // 2]
        if self.layer.symmetric and not self._meets_halfway:
            # A node joins its own profile, so that partners are alike even with no third in common.
            heaviest = outward[-1].max(axis=1).toarray().ravel()
            outward[-1] = outward[-1] + sparse.diags_array(heaviest)
        counts = sparse.csr_array(reduce(matmul, outward))
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        return counts.sqrt() if self._meets_halfway else counts, holders

    def _hops(self) -> list[sparse.csr_array]:
        """The factors with squared weights: a strong link says much more than two of half its weight."""
        return [
            sparse.csr_array(
                ((f.data / (f.data.max(initial=0) or 1)) ** 2, f.indices, f.indptr), f.shape, copy=True
            )
            for f in self.layer.factors
        ]


def build_views(layers: Mapping[str, Layer]) -> list[View]:
    """One view of each symmetric layer and two of each directed one; none of a layer without edges."""
    return [
        View(source, direction)
        for source, layer in enumerate(layers.values())
        for direction in ([layer] if layer.symmetric else [layer, layer.T])
        if all(factor.nnz for factor in layer.factors)
    ]


def inverse(values: np.ndarray, power: float = 1) -> np.ndarray:
    """`values ** -power` in float32, with 0 where a value is not positive.

    >>> inverse(np.array([4, 0]), 0.5)
    array([0.5, 0. ], dtype=float32)
    """
    return np.power(values, -float(power), out=np.zeros(values.shape), where=values > 0).astype(np.float32)


def per_voter(known_degree: np.ndarray) -> np.ndarray:
    """One over each gene's weighted degree to known genes, smoothed so that a few weak links count less."""
    return inverse(known_degree + 0.1 * positive_mean(known_degree))


def positive_mean(values: np.ndarray) -> float:
    """The mean of the positive values, or 1 if there are none."""
    return float(values[values > 0].mean()) if (values > 0).any() else 1.0


def rescaled(
    matrix: sparse.csr_array, rows: np.ndarray | float, columns: np.ndarray | float
) -> sparse.csr_array:
    """The matrix with each row and each column multiplied by a number, in float32."""
    values = matrix.data * np.broadcast_to(np.float32(rows), matrix.shape[0]).repeat(np.diff(matrix.indptr))
    values *= np.broadcast_to(np.float32(columns), matrix.shape[1])[matrix.indices]
    result = sparse.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape, np.float32)
    # Or scipy would sort it in place at some later use, while other folds' threads read it.
    result.sum_duplicates()
    return result


def _unit_rows(counts: sparse.csr_array, column_weights: np.ndarray) -> sparse.csr_array:
    weighted = rescaled(counts, 1, column_weights)
    return rescaled(weighted, inverse(weighted.power(2, np.float64).sum(axis=1), 0.5), 1)
