"""What a function model learns from, and what every such model offers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from geneloom.ml.layer import Layer


@dataclass(frozen=True)
class Evidence:
    """All that is known of the genes except their own annotations, so it is the same in every fold.

    Attributes:
        genes: IDs of the target species' genes, sorted.
        terms: IDs of the terms to score.
        parents: Terms by terms, true where the column is an ancestor of the row.
        groups: For each gene, the number of its homolog group; a gene in none has a number of its own.
        layers: Gene-gene layers by name.
        transfers: By name, genes by terms: the share of a gene's homologs in a reference species that
            carry the term. Empty unless the study supplies that species' annotations.
        embeddings: By layer name, genes by dimensions: PCA of P-PR vectors, for the paper's models.
    """

    genes: np.ndarray
    terms: np.ndarray
    parents: sparse.csr_array
    groups: np.ndarray
    layers: Mapping[str, Layer]
    transfers: Mapping[str, sparse.csr_array] = field(default_factory=dict)
    embeddings: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Labels:
    """Annotations of the genes of an `Evidence`.

    Attributes:
        matrix: Genes by terms, true where the gene has the term or a descendant of it.
        known: For each gene, whether it has any function. A known gene may have none of the terms
            to score, and is then a negative example for all of them.
    """

    matrix: sparse.csr_array
    known: np.ndarray

    def hiding(self, hidden: np.ndarray) -> Labels:
        """These labels as if the genes of the boolean mask `hidden` were unknown."""
        matrix = sparse.csr_array(self.matrix.multiply(~hidden[:, None]))
        matrix.eliminate_zeros()
        return Labels(matrix, self.known & ~hidden)


@dataclass(frozen=True)
class Holdout:
    """A test of time: what was known earlier, and the annotations that were made later.

    Attributes:
        later: Genes by terms, true where a later annotation gives the term or a descendant of it.
        stated: The same, only where it gives the term itself.
    """

    evidence: Evidence
    labels: Labels
    later: sparse.csr_array
    stated: sparse.csr_array
