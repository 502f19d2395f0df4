"""What a function model learns from, and what it gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from geneloom.ml.function.bases import FAMILY, NETWORK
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
        features: By the name of the layer of their nearest neighbours, genes by `kernel_features` of the
            protein embeddings.
        bases: By layer name, one of `BASES`; a layer that is not listed is network evidence.
        homology: The layers that only say which genes are homologs.
        borrowed: The layers whose links are those of the genes' homologs.
    """

    genes: np.ndarray
    terms: np.ndarray
    parents: sparse.csr_array
    groups: np.ndarray
    layers: Mapping[str, Layer]
    transfers: Mapping[str, sparse.csr_array] = field(default_factory=dict)
    embeddings: Mapping[str, np.ndarray] = field(default_factory=dict)
    features: Mapping[str, np.ndarray] = field(default_factory=dict)
    bases: Mapping[str, str] = field(default_factory=dict)
    homology: tuple[str, ...] = ()
    borrowed: tuple[str, ...] = ()

    def basis(self, source: str) -> str:
        """The kind of evidence that a layer or a transfer is."""
        return FAMILY if source in self.transfers else self.bases.get(source, NETWORK)

    def of_terms(self, terms: np.ndarray) -> Evidence:
        """The evidence for the terms at these positions."""
        transfers = {name: shares[:, terms] for name, shares in self.transfers.items()}
        return replace(
            self, terms=self.terms[terms], parents=self.parents[terms][:, terms], transfers=transfers
        )


@dataclass(frozen=True)
class Labels:
    """Annotations of the genes of an `Evidence`.

    Attributes:
        matrix: Genes by terms, true where the gene has the term or a descendant of it.
        known: For each gene, whether it has any function in this branch. A known gene may have none
            of the terms to score, and is then a negative example for all of them.
    """

    matrix: sparse.csr_array
    known: np.ndarray

    def hiding(self, hidden: np.ndarray) -> Labels:
        """These labels as if the genes of the boolean mask `hidden` were unknown."""
        matrix = sparse.csr_array(self.matrix.multiply(~hidden[:, None]))
        matrix.eliminate_zeros()
        return Labels(matrix, self.known & ~hidden)

    def of_terms(self, terms: np.ndarray) -> Labels:
        """The labels of the terms at these positions; the same genes are known."""
        return Labels(self.matrix[:, terms], self.known)

    def known_in_group(self, groups: np.ndarray) -> np.ndarray:
        """For each gene, how many genes of its homolog group are known, itself included."""
        return np.bincount(groups, self.known)[groups]

    def by_group(self, groups: np.ndarray) -> sparse.csr_array:
        """Homolog groups by terms: how many of the group's genes have the term."""
        members = sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
        return members @ self.matrix.astype(np.float32)


@dataclass(frozen=True)
class OwnAnnotations:
    """Annotations in all of the ontology, not only to the terms that are scored.

    Attributes:
        direct: Genes by all terms, as the files state them.
        lineage: All terms by all terms, true where the column is the row or one of its ancestors.
        scored: The positions of the scored terms among all.
    """

    direct: sparse.csr_array
    lineage: sparse.csr_array
    scored: np.ndarray


@dataclass(frozen=True)
class Branch:
    """The question for one branch of GO, or for the whole of another ontology.

    Attributes:
        name: GO's name for the branch, or "".
        negated: Genes by terms, true where a NOT annotation rules out the term or an ancestor of it.
        named: Positions of the terms that the user named, if any. The others only help the model learn.
    """

    name: str
    evidence: Evidence
    labels: Labels
    own: OwnAnnotations
    negated: sparse.csr_array
    named: np.ndarray | None = None
    holdout: Holdout | None = None


@dataclass(frozen=True)
class Holdout:
    """A test of time: the annotations that were made later, to the terms of `past`.

    Attributes:
        past: The branch as it stood earlier, or None if the later annotations never were in it.
        later: Genes by terms, true where a trusted later annotation gives the term or a descendant of it.
        stated: The same, only where it gives the term itself.
        confirmed: The later annotations of any evidence code, if their dates can be believed.
    """

    past: Branch | None
    later: sparse.csr_array
    stated: sparse.csr_array
    confirmed: Labels


@dataclass(frozen=True)
class Scored:
    """Genes-by-terms `scores`, and genes by `sources` by terms of `steps`; a model may name no sources."""

    scores: np.ndarray
    steps: np.ndarray
    sources: list[str]
