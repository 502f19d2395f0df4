"""An ontology: the names of terms, and their hierarchy."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from geneloom.loaders import spec
from geneloom.loaders.spec import Reading, Subject
from geneloom.sources.elements import CHILD_OF, TERM, Edge, Node
from geneloom.sources.kind import Context, Kind, ends

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.table import Table


class OntologySource(Kind):
    roles = ("term", "name", "parent", "namespace")
    subject = Subject.TERMS
    index_heading = "term"
    edge_types = (CHILD_OF,)

    kind: Literal["ontology"]

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.ontology import read_ontology

        return read_ontology(path, self)

    def tidy(self, table: Table, reading: Reading) -> Table:
        return spec.distinct(table, ["term"], ["name", "namespace"])

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        return {TERM: term_nodes(study.tables[name])}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        return hierarchy_edges(study.tables[name])


def term_nodes(table: Table) -> pd.DataFrame:
    """Every term that a file declares, uses or names as a parent."""
    import pandas as pd

    frames = [table.terms, table.rows[["term"]]]
    if table.parents is not None:
        frames += [table.parents[end].to_frame("term") for end in ("term", "parent")]
    return pd.concat([frame for frame in frames if frame is not None]).rename(columns={"term": "id"})


def hierarchy_edges(table: Table) -> dict[Edge, pd.DataFrame]:
    """The hierarchy that a file declares or implies, if it does."""
    return {} if table.parents is None else {CHILD_OF: ends(table.parents, "term", "parent")}
