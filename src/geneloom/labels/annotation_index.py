"""The annotations that a study's model learnt from, which are the only ones that may serve as evidence."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.config import Config
from geneloom.labels.ontology import Ontology
from geneloom.labels.task import training_annotations
from geneloom.loaders.spec import EXPERIMENTAL


class AnnotationIndex:
    """The genes, terms and training annotations that the layers stage exported.

    Attributes:
        gene_table: symbol, description and group of the target species' genes, indexed by gene.
        annotations: gene, species, term, source, evidence and date; those held out as later are not here.
    """

    def __init__(self, config: Config, tables: Mapping[str, pd.DataFrame]) -> None:
        self.config, self._tables = config, tables
        self.gene_table = tables["genes"].set_index("gene")
        self.genes = self.gene_table.index
        self.ontology = Ontology(tables["terms"], config.function.unknown)
        self.annotations = training_annotations(config, tables["annotations"])

    @cached_property
    def labels(self) -> sparse.csc_array:
        """The target species' genes by all terms, true where a gene has the term or a descendant of it."""
        return self.ontology.annotated(self.annotations, self.genes).tocsc()

    @cached_property
    def known(self) -> np.ndarray:
        """For each gene of the target species, whether it has any function."""
        return self.labels.sum(axis=1) > 0

    @cached_property
    def branches(self) -> np.ndarray:
        """For each term, its branch of GO, if it has one."""
        return self.ontology.branches(self.labels)

    def known_in_branch(self, term: str) -> np.ndarray:
        """For each gene, whether it has any function in a term's branch of GO."""
        branches = self.branches
        return self.labels[:, branches == branches[self.ontology.terms.get_loc(term)]].sum(axis=1) > 0

    def negation(self, gene: str, term: str) -> str | None:
        """The term of a NOT annotation that rules out this one for a gene, if there is one."""
        negations = training_annotations(self.config, self._tables["negations"])
        denied = negations["term"][negations["gene"] == gene]
        return next((other for other in denied if self.ontology.implies(term, other)), None)

    def name(self, term: str) -> str:
        """What a term is called, or nothing."""
        return str(self.ontology.names[self.ontology.terms.get_loc(term)])

    def members(self, term: str, species: str | None) -> dict[str, str]:
        """The genes of a species, or of any, that have a term, each with its most specific one below it."""
        rows, lineage = self._by_term, self.ontology.lineage
        below = (lineage[:, [self.ontology.terms.get_loc(term)]].toarray()[:, 0]) & ~(
            self.ontology.unknown | self.ontology.roots
        )
        found = rows[below[rows["place"]]]
        if species:
            found = found[found["species"] == species]
        return dict(zip(found["gene"].tolist(), found["term"].tolist(), strict=True))

    @cached_property
    def experimental(self) -> set[tuple[str, str]]:
        """The gene and term of each annotation with an experimental evidence code."""
        rows = self.annotations[self.annotations["evidence"].isin(EXPERIMENTAL)]
        return set(zip(rows["gene"], rows["term"], strict=True))

    @cached_property
    def _by_term(self) -> pd.DataFrame:
        """The annotations with their terms' places in the ontology, the general terms first."""
        places = self.ontology.terms.get_indexer(self.annotations["term"])
        depths = np.diff(self.ontology.lineage.indptr)[places]
        rows = self.annotations[["gene", "species", "term"]].assign(place=places)
        return rows.iloc[np.argsort(depths, kind="stable")]
