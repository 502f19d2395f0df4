"""What the known genes' annotations say about other genes, layer by layer: the inputs of loom's network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np


@dataclass
class Signals:
    """The inputs for some genes and terms.

    Attributes:
        pairs: Arrays of genes by terms, each 0 where its evidence says nothing.
        genes: Columns that hold for all terms, such as how much evidence a gene has.
        frequencies: For each term, the share of known genes that have it, by gene and by homolog group.
        owners: For each of `pairs`, the position of the layer or transfer that it comes from.
        blends: For those of `pairs` that several layers made, in place of an owner: the positions in
            `pairs` of each layer's part.
    """

    frequencies: np.ndarray
    genes: list[np.ndarray]
    pairs: list[np.ndarray] = field(default_factory=list)
    owners: dict[int, int] = field(default_factory=dict)
    blends: dict[int, tuple[int, ...]] = field(default_factory=dict)

    def add(self, source: int, values: np.ndarray) -> int:
        """Append one layer's signal, and give its position."""
        self.owners[len(self.pairs)] = source
        self.pairs.append(values)
        return len(self.pairs) - 1

    def blend(self, parts: Sequence[int], *signals: np.ndarray) -> None:
        """Append signals that are made of those at the positions `parts`."""
        for values in signals:
            self.blends[len(self.pairs)] = tuple(parts)
            self.pairs.append(values)

    def of(self, genes: slice | np.ndarray) -> Signals:
        """The signals of some of the genes."""
        return replace(self, genes=[v[genes] for v in self.genes], pairs=[v[genes] for v in self.pairs])

    def inputs(self, genes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Pairs by signals: the pair's own, then its gene's, then its term's."""
        columns = [v[genes, terms] for v in self.pairs] + [v[genes] for v in self.genes]
        return np.array([*columns, *np.log(self.frequencies[:, terms])], np.float32).T

    def by_source(self, added: np.ndarray, sources: int) -> np.ndarray:
        """Sum signals by genes by terms of log-odds into sources; a blend is split like its parts' sizes."""
        totals = np.zeros((sources, *added.shape[1:]), np.float32)
        for signal, source in self.owners.items():
            totals[source] += added[signal]
        for parts in dict.fromkeys(self.blends.values()):
            blended = added[[signal for signal, its in self.blends.items() if its == parts]].sum(axis=0)
            sizes = np.abs([self.pairs[part] for part in parts]) + np.float32(1e-9)
            for part, share in zip(parts, sizes * (blended / sizes.sum(axis=0)), strict=True):
                totals[self.owners[part]] += share
        return totals
