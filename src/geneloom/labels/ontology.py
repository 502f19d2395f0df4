"""Terms, and the ancestry that annotations are inherited along."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.errors import StudyError, suggest

UNKNOWN_NAME = re.compile(
    r"(not assigned|no mercator4 annotation|unknown( function)?$|function unknown$)", re.I
)
MAPMAN_UNKNOWN = "35"
GO_ROOTS = {
    "GO:0008150": "biological_process",
    "GO:0003674": "molecular_function",
    "GO:0005575": "cellular_component",
}


class Ontology:
    """Terms, with the ancestry that annotations are inherited along."""

    def __init__(self, table: pd.DataFrame, unknown: Sequence[str] | None) -> None:
        self.terms = pd.Index(table["term"])
        self.names = table["name"].fillna("").to_numpy(object)
        pairs = table.explode("parents").dropna(subset="parents")
        self._parents = incidence(pairs["term"], pairs["parents"], self.terms, self.terms)
        self.lineage = sparse.eye_array(len(table), dtype=bool, format="csr") + self._parents
        """Terms by terms, true where the column is the row or one of its ancestors."""
        while (longer := self.lineage @ self.lineage).nnz > self.lineage.nnz:
            self.lineage = longer
        roots = self._unknown_roots() if unknown is None else self.positions(unknown)
        self.unknown = self.lineage[:, roots].sum(axis=1) > 0
        """For each term, whether it only says that a gene's function is not known."""
        self.roots = self.terms.isin(GO_ROOTS) | self.terms.isin(GO_ROOTS.values())
        """For each term, whether it is a root of GO, which curators give to a gene of unknown function."""
        self._namespaces = table.reindex(columns=["namespace"])["namespace"].astype("string").fillna("")

    def positions(self, terms: Sequence[str]) -> np.ndarray:
        """Where some terms stand, each given by its code or by a name that it alone has."""
        found = self.terms.get_indexer(list(terms))
        for place in np.flatnonzero(found < 0).tolist():
            named = np.flatnonzero(self.names == terms[place])
            if len(named) != 1:
                hint = f" These have that name: {', '.join(self.terms[named])}." if len(named) else ""
                hint = hint or suggest(terms[place], [*self.terms, *self.names])
                raise StudyError(f"The study's annotations have no term {terms[place]}.{hint}")
            found[place] = named[0]
        return found

    def implies(self, term: str, other: str) -> bool:
        """Whether a term is another, or a descendant of it."""
        return bool(self.lineage[self.terms.get_loc(term), self.terms.get_loc(other)])

    def levels(self) -> np.ndarray:
        """For each term, one more than its fewest steps to a root."""
        levels = (np.diff(self._parents.indptr) == 0).astype(int)
        while (reached := (self._parents @ (levels > 0)) & (levels == 0)).any():
            levels[reached] = levels.max() + 1
        return levels

    def direct(self, annotations: pd.DataFrame, genes: pd.Index) -> sparse.csr_array:
        """Genes by all terms, true for the annotations that say something of a gene's function."""
        stated = incidence(annotations["gene"], annotations["term"], genes, self.terms)
        return stated @ sparse.diags_array(~(self.unknown | self.roots), dtype=bool, format="csr")

    def annotated(self, annotations: pd.DataFrame, genes: pd.Index) -> sparse.csr_array:
        """Genes by all terms, true where a gene has the term or a descendant of it."""
        return self.direct(annotations, genes) @ self.lineage

    def branches(self, labels: sparse.sparray) -> np.ndarray:
        """For each term its branch of GO, or "" in another ontology.

        A GO term that the files do not place joins the branch with most of `labels`, genes by all terms.
        """
        namespaces = self._namespaces.to_numpy(object)
        branches = np.where(np.isin(namespaces, list(GO_ROOTS.values())), namespaces, "")
        for root, name in GO_ROOTS.items():
            below = self.lineage[:, self.terms.isin([root])].sum(axis=1) > 0
            branches[below & (branches == "")] = name
        sizes = pd.Series(labels.sum(axis=0)).groupby(branches).sum().drop("", errors="ignore")
        if sizes.any():
            branches[(branches == "") & np.asarray(self.terms.str.startswith("GO:"), bool)] = sizes.idxmax()
        return branches

    def _unknown_roots(self) -> np.ndarray:
        named = np.array([bool(UNKNOWN_NAME.match(name)) for name in self.names], bool)
        nameless_mapman = (
            (self.terms == MAPMAN_UNKNOWN) & (self.names == "") & (f"{MAPMAN_UNKNOWN}.2" in self.terms)
        )
        return np.flatnonzero(named | nameless_mapman)


def incidence(starts: pd.Series, ends: pd.Series, rows: pd.Index, columns: pd.Index) -> sparse.csr_array:
    """Rows by columns, true for each pair of a start and an end; pairs that are off the axes are ignored."""
    row, column = rows.get_indexer(starts), columns.get_indexer(ends)
    kept = (row >= 0) & (column >= 0)
    return sparse.csr_array((np.ones(kept.sum(), bool), (row[kept], column[kept])), (len(rows), len(columns)))
