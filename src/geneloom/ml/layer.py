"""A gene-gene layer, kept as a product of sparse factors and never multiplied out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import matmul
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from geneloom.errors import InputError
from geneloom.files import replacing
from geneloom.ml.adjacency import is_symmetric, square_matrix
from geneloom.ml.arrays import Array, as_type, kernels_of, library

# What is left after subtracting the diagonal counts as rounding error up to this share of it:
# in a float64 degree, and in a product (in units of its type's precision).
_DEGREE_ROUNDING = 1e-12
_ROUNDING_STEPS = 64


@dataclass(frozen=True)
class Layer:
    """The adjacency `factors[0] @ ... @ factors[-1]`, less its diagonal.

    Attributes:
        name: What the study calls the layer.
        factors: One float32 CSR matrix for each hop of the metapath, in order. Entry (i, j) of their
            product sums the walks from gene i to gene j, each weighing the product of its edges.
        labels: Node IDs along each axis, one more than there are factors. The first and the last
            are the target species' genes, in the same order.
        symmetric: Whether the metapath reads the same from both ends.
    """

    name: str
    factors: tuple[sparse.csr_array, ...]
    labels: tuple[np.ndarray, ...]
    symmetric: bool

    @classmethod
    def from_adjacency(
        cls, name: str, adjacency: sparse.sparray | sparse.spmatrix | np.ndarray, genes: Iterable[str]
    ) -> Layer:
        """A layer of one matrix, whose entry (i, j) weighs the edge from `genes[i]` to `genes[j]`.

        >>> Layer.from_adjacency("partners", np.ones((2, 2)), ["a", "b"])
        <Layer partners: 2 genes, 1 hop, undirected>
        """
        matrix, ids = square_matrix(adjacency), np.array(list(genes), str)
        if not len(ids) == len(np.unique(ids)) == matrix.shape[0]:
            raise InputError(
                f"The adjacency has {matrix.shape[0]:,} rows, but `genes` has {len(ids):,} names, "
                f"{len(np.unique(ids)):,} of them distinct. Give each row a name of its own."
            )
        return cls(name, (matrix.astype(np.float32),), (ids, ids), is_symmetric(matrix))

    def __repr__(self) -> str:
        hops, direction = len(self.factors), "undirected" if self.symmetric else "directed"
        return f"<Layer {self.name}: {len(self.genes):,} genes, {hops} hop{'s' * (hops != 1)}, {direction}>"

    @property
    def genes(self) -> np.ndarray:
        """Gene IDs of the rows and of the columns."""
        return self.labels[0]

    @cached_property
    def T(self) -> Layer:
        """The layer with every edge reversed."""
        if self.symmetric:
            return self
        factors = tuple(sparse.csr_array(factor.T) for factor in reversed(self.factors))
        return Layer(self.name, factors, self.labels[::-1], symmetric=False)

    @cached_property
    def diagonal(self) -> np.ndarray:
        """The weight of each gene's walks back to itself, which the layer leaves out, in float64."""
        factors = [factor.astype(np.float64) for factor in self.factors]
        if len(factors) == 1:
            return factors[0].diagonal()
        half = len(factors) // 2
        outward = reduce(matmul, factors[:half])
        inward = reduce(matmul, [factor.T for factor in reversed(factors[half:])])
        return np.asarray(outward.multiply(inward).sum(axis=1))

    @cached_property
    def degree(self) -> np.ndarray:
        """The weight of each gene's walks to other genes, in float64; exactly 0 at a dead end."""
        total = np.ones(len(self.genes))
        for factor in reversed(self.factors):
            total = factor @ total
        degree = total - self.diagonal
        return np.where(np.abs(degree) > _DEGREE_ROUNDING * np.abs(self.diagonal), degree, 0.0)

    @property
    def linked(self) -> np.ndarray:
        """For each gene, whether the layer links it to or from another."""
        return (self.degree > 0) | (self.T.degree > 0)

    def twins(self) -> np.ndarray:
        """A number from 0 up for each gene, shared by those that no walk tells apart.

        Such are the genes with the same homologs, and all genes with no edge.
        """
        first, last, rng = self.factors[0], self.factors[-1], np.random.default_rng(0)
        outward, inward = first @ rng.random(first.shape[1]), rng.random(last.shape[0]) @ last
        return np.unique((outward + 1j * inward) * self.linked, return_inverse=True)[1]

    def __matmul__(self, columns: Array) -> Array:
        """The adjacency times a vector, or a genes-by-anything array; float64 stays so, all else is float32.

        A gene's own value leaves no trace in its row: where its neighbours all hold 0, it gets exactly 0.
        """
        if len(columns) != len(self.genes):
            raise InputError(f"Layer {self.name} has {len(self.genes)} genes, not {len(columns)}.")
        dtype = "float64" if columns.dtype == library(columns).float64 else "float32"
        table = as_type(columns[:, None] if columns.ndim == 1 else columns, dtype)
        kernels = kernels_of(columns)
        return kernels.by_panels(panel_multiplier(self, kernels, dtype), table, len(table)).reshape(
            columns.shape
        )

    def save(self, path: Path) -> None:
        """Store the factors and their labels in one npz file."""
        arrays = {"name": np.array(self.name), "symmetric": np.array(self.symmetric)}
        arrays |= {f"labels{axis}": labels.astype(str) for axis, labels in enumerate(self.labels)}
        for hop, factor in enumerate(self.factors):
            arrays |= {f"{part}{hop}": getattr(factor, part) for part in ("data", "indices", "indptr")}
        with replacing(path) as partial:
            np.savez(partial, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Layer:
        """Read what `save` stored."""
        with np.load(path) as stored:
            hops = sum(key.startswith("indptr") for key in stored)
            labels = tuple(stored[f"labels{axis}"] for axis in range(hops + 1))
            factors = tuple(
                sparse.csr_array(
                    (stored[f"data{hop}"], stored[f"indices{hop}"], stored[f"indptr{hop}"]),
                    shape=(len(labels[hop]), len(labels[hop + 1])),
                )
                for hop in range(hops)
            )
            return cls(str(stored["name"]), factors, labels, bool(stored["symmetric"]))


def multiplied_out(layers: Iterable[Layer], genes: Sequence[str]) -> sparse.csr_array:
    """The sum of layers among some genes, in their order, without self-pairs."""
    total = sparse.csr_array((len(genes), len(genes)), dtype=np.float32)
    for layer in layers:
        places = {gene: place for place, gene in enumerate(layer.genes.tolist())}
        place = np.array([places.get(gene, -1) for gene in genes], np.int64)
        found = np.flatnonzero(place >= 0)
        ones = np.ones(len(found), np.float32)
        pick = sparse.csr_array((ones, (found, place[found])), shape=(len(genes), len(layer.genes)))
        product = pick
        for factor in (*layer.factors[:-1], layer.factors[-1] @ pick.T):
            product = product @ factor
        total = total + product
    return sparse.csr_array(sparse.triu(total, 1) + sparse.tril(total, -1))


def panel_multiplier(
    layer: Layer, kernels: Any, dtype: str, rows: np.ndarray | None = None
) -> Callable[[Array], Array]:
    """The function `panel -> (layer @ panel)[rows]`, for the panels of `kernels.by_panels`.

    Other rows cost no time. A result may be overwritten by the same thread's next call.
    """
    wanted = slice(None) if rows is None else rows
    factors = layer.factors if rows is None else (layer.factors[0][rows], *layer.factors[1:])
    loops, rounding = layer.diagonal[wanted].astype(dtype), _ROUNDING_STEPS * float(np.finfo(dtype).eps)
    only_loops = kernels.put(np.flatnonzero((layer.degree[wanted] == 0) & (loops != 0)))
    own, has_loops = wanted if rows is None else kernels.put(rows), loops.any()
    hops, loops = [kernels.multiplier(factor, dtype) for factor in reversed(factors)], kernels.put(loops)

    def multiply(panel: Array) -> Array:
        walked = reduce(lambda reached, hop: hop(reached), hops, panel)
        if has_loops:
            kernels.subtract_loops(walked, loops, panel[own], rounding)
            walked[only_loops] = 0
        return walked

    return multiply
