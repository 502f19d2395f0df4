"""The independent check of a prediction: do the gene's protein domains agree with the term's known genes?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom import cypher
from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.labels.ontology import incidence
from geneloom.layer_paths import check_sources

if TYPE_CHECKING:
    from geneloom.graph.database import Database

ENRICHMENT = 2.0
"""A domain speaks for a term if this many times as common in its genes as in the other known genes."""

AGREE, DIFFER, NO_DOMAINS, NO_REFERENCE = "agree", "differ", "no domains", "no reference"
_NAMED = 3


@dataclass(frozen=True)
class Verdict:
    """One of "agree", "differ", "no domains" (of the gene) or "no reference" (no domains in the term)."""

    verdict: str
    text: str


class DomainCheck:
    """Compares domains with those of the known genes, less any in the boolean mask `hidden`."""

    def __init__(
        self, annotation_index: AnnotationIndex, database: Database, hidden: np.ndarray | None = None
    ) -> None:
        config = annotation_index.config
        parameters = {"species": config.target, "sources": sorted(check_sources(config))}
        records = sorted(map(tuple, database.read(cypher.read("explain/domains"), parameters)))
        self._names = [f"{domain} ({name})" if name else domain for domain, name, _ in records]
        self._genes, self._terms = annotation_index.genes, annotation_index.ontology.terms
        pairs = pd.Series([genes for _, _, genes in records], dtype=object).explode()
        self._has = incidence(pairs, pairs.index.to_series(), self._genes, pd.RangeIndex(len(records)))

        compared = annotation_index.known & (self._has.sum(axis=1) > 0)
        if hidden is not None:
            compared &= ~hidden
        has = self._has[compared].astype(np.int32)
        labels = annotation_index.labels.tocsr()[compared].astype(np.int32)
        self._sizes = labels.sum(axis=0)
        shared = (labels.T @ has).tocoo()
        inside, size = shared.data, self._sizes[shared.row]
        outside = (has.sum(axis=0)[shared.col] - inside) / np.maximum(compared.sum() - size, 1)
        typical = (inside / size >= ENRICHMENT * outside) & (size < compared.sum())
        # Terms by domains: how many of the term's genes have a domain that speaks for it.
        self._typical = sparse.csr_array((inside * typical, shared.coords), shared.shape)

    def verdicts(self, genes: Sequence[str], terms: Sequence[str]) -> np.ndarray:
        """The verdict on each pair of a gene and a term."""
        own, places = self._has[self._genes.get_indexer(genes)], self._terms.get_indexer(terms)
        agreeing = own.multiply(self._typical[places]).sum(axis=1) > 0
        cases = [agreeing, own.sum(axis=1) == 0, self._sizes[places] == 0]
        return np.select(cases, [AGREE, NO_DOMAINS, NO_REFERENCE], DIFFER)

    def explain(self, genes: Sequence[str], terms: Sequence[str]) -> list[Verdict]:
        """The verdict on each pair, with the domains behind it."""
        own, places = self._has[self._genes.get_indexer(genes)], self._terms.get_indexer(terms)
        shared = sparse.csr_array(own.multiply(self._typical[places]))
        verdicts = []
        for pair, verdict in enumerate(self.verdicts(genes, terms).tolist()):
            size = self._sizes[places[pair]]
            if verdict == AGREE:
                found = [
                    f"{self._names[domain]} is in {count:,} of the term's {size:,} known genes with domains"
                    for count, domain in _commonest(shared, pair)
                ]
                text = f"Domains agree: {'; '.join(found)}."
            elif verdict == DIFFER:
                names = ", ".join(self._names[domain] for _, domain in _commonest(own, pair))
                text = f"Domains differ: it has {names}, and none is typical of the term's known genes."
            else:
                lacking = "the gene" if verdict == NO_DOMAINS else "the term's known genes"
                text = f"Domains cannot tell: none is listed for {lacking}."
            verdicts.append(Verdict(verdict, text))
        return verdicts


def _commonest(matrix: sparse.csr_array, row: int) -> list[tuple[int, int]]:
    """The highest values in a row, with their columns."""
    span = slice(*matrix.indptr[row : row + 2])
    entries = zip(matrix.data[span].tolist(), matrix.indices[span].tolist(), strict=True)
    return sorted((entry for entry in entries if entry[0]), reverse=True)[:_NAMED]
