"""Annotations: the known functions of genes, which are the labels to learn from."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from geneloom.loaders import spec
from geneloom.loaders.spec import Reading
from geneloom.sources.elements import CHILD_OF, GENE, TERM, Edge, Node, verbs
from geneloom.sources.kind import Context, Kind, ends
from geneloom.sources.ontology import hierarchy_edges, term_nodes

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.table import Table

ANNOTATED_WITH = Edge(
    "ANNOTATED_WITH", GENE, TERM, ("evidence",), ("date",), verbs("is annotated with", "also annotates")
)
NOT_ANNOTATED_WITH = Edge("NOT_ANNOTATED_WITH", GENE, TERM, ("evidence",), ("date",))
"""A curator's statement that a gene does not have a function: the qualifier NOT."""


class AnnotationsSource(Kind):
    roles = ("gene", "term", "name", "evidence", "date", "qualifier", "aspect")
    edge_types = (ANNOTATED_WITH, NOT_ANNOTATED_WITH, CHILD_OF)
    published_by = (
        "GAF files from the GO Consortium and UniProt-GOA, or run eggNOG-mapper or Mercator4 on your proteins"
    )

    kind: Literal["annotations"]
    later: bool = False
    """These annotations are newer than the rest: they test the model and never train it."""
    evidence: list[str] | None = None
    """Evidence codes to keep; "experimental" stands for all of GO's experimental codes."""
    exclude_evidence: list[str] = Field(default_factory=list)
    aspect: Literal["P", "F", "C"] | None = None
    """The branch of GO to keep: biological process, molecular function or cellular component."""

    @property
    def precedence(self) -> int:
        # Annotations set the sort of ID that the genes have.
        return int(self.later)

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.annotations import read_annotations

        return read_annotations(
            path, self, evidence=self.evidence, exclude_evidence=self.exclude_evidence, aspect=self.aspect
        )

    def tidy(self, table: Table, reading: Reading) -> Table:
        from geneloom.sources.current_terms import with_current_terms, within_branch

        if reading.ontology:
            table = with_current_terms(table, reading.ontology)
        elif not reading.alone and table.rows["term"].iloc[0].startswith("GO:"):
            table = table.noting(
                "GO terms have no parents without an ontology source. Add the GO Consortium's go-basic.obo."
            )
        if self.aspect:
            table = within_branch(table, self.aspect, reading)
        if reading.alone:
            table = table.without(_negated(table.rows), "a NOT annotation")
            table = replace(table, rows=table.rows[["gene", "term"]])
        table = spec.distinct(table, ["gene", "term", "evidence", "negated"], ["date"])
        if count := _negated(table.rows).sum():
            return table.noting(f"{count:,} are NOT annotations: the gene is known to lack that function.")
        return table

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        return {TERM: term_nodes(study.tables[name])}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        table = study.tables[name]
        rows = table.rows.sort_values("date", kind="stable") if "date" in table.rows else table.rows
        negated = _negated(rows)
        return {
            **hierarchy_edges(table),
            ANNOTATED_WITH: ends(rows[~negated], "gene", "term"),
            NOT_ANNOTATED_WITH: ends(rows[negated], "gene", "term"),
        }


def _negated(rows: pd.DataFrame) -> pd.Series:
    """Which rows say NOT. A file that has no qualifiers lacks the column."""
    return rows.reindex(columns=["negated"])["negated"].eq(True)
