"""The inputs of loom's network, each with the layer that it comes from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from geneloom.ml.arrays import Array, as_type, library, like, to_numpy


@dataclass
class Features:
    """The inputs for some genes and terms, all on one device.

    Attributes:
        pairs: Arrays of genes by terms, each 0 where it has no evidence.
        genes: Columns that hold for all terms, such as how much evidence a gene has.
        frequencies: For each term, the share of known genes that have it, by gene and by homolog group.
        sources: For each of `pairs`, the position of the layer or transfer that it comes from.
        combined: For those of `pairs` that several layers made, in place of a source: the positions in
            `pairs` of each layer's part.
    """

    frequencies: Array
    genes: list[Array]
    pairs: list[Array] = field(default_factory=list)
    sources: dict[int, int] = field(default_factory=dict)
    combined: dict[int, tuple[int, ...]] = field(default_factory=dict)

    def add(self, source: int, values: Array) -> int:
        """Append one layer's feature, and give its position."""
        self.sources[len(self.pairs)] = source
        self.pairs.append(values)
        return len(self.pairs) - 1

    def add_combined(self, parts: Sequence[int], *features: Array) -> None:
        """Append features that are made of those at the positions `parts`."""
        for values in features:
            self.combined[len(self.pairs)] = tuple(parts)
            self.pairs.append(values)

    def of(self, genes: slice | np.ndarray) -> Features:
        """The features of some of the genes."""
        return replace(self, genes=[v[genes] for v in self.genes], pairs=[v[genes] for v in self.pairs])

    def inputs(self, genes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Pairs by features, on the host: the pair's own, then its gene's, then its term's."""
        xp, genes, terms = (
            library(self.frequencies),
            like(genes, self.frequencies),
            like(terms, self.frequencies),
        )
        columns = [v[genes, terms] for v in self.pairs] + [v[genes] for v in self.genes]
        return to_numpy(as_type(xp.stack([*columns, *xp.log(self.frequencies[:, terms])]), "float32")).T

    def by_source(self, added: Array, sources: int) -> Array:
        """Sum features by genes by terms of log-odds by source; a combined one is split by its parts."""
        xp = library(added)
        totals = xp.zeros((sources, *added.shape[1:]), dtype=added.dtype, device=added.device)
        for feature, source in self.sources.items():
            totals[source] += added[feature]
        for parts in dict.fromkeys(self.combined.values()):
            joint = sum(added[feature] for feature, its in self.combined.items() if its == parts)
            sizes = abs(xp.stack([self.pairs[part] for part in parts])) + 1e-9
            for part, share in zip(parts, sizes * (joint / sizes.sum(axis=0)), strict=True):
                totals[self.sources[part]] += share
        return totals
