"""Citations: which articles mention which genes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from geneloom.loaders import spec
from geneloom.loaders.spec import Reading
from geneloom.sources.elements import GENE, Edge, Node, verbs
from geneloom.sources.kind import Context, DefaultLayer, Kind, ends, shared_node

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.table import Table

ARTICLE = Node("Article", ("year",), noun="article", colour="#d5dae0", diameter=65)
CITED_IN = Edge("CITED_IN", GENE, ARTICLE, verb=verbs("is cited in", "also cites"))


class CitationsSource(Kind):
    roles = ("gene", "article", "year")
    edge_types = (CITED_IN,)
    published_by = "NCBI Gene's gene2pubmed, or the database of a model organism, such as TAIR"

    kind: Literal["citations"]

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.citations import read_citations

        return read_citations(path, self)

    def tidy(self, table: Table, reading: Reading) -> Table:
        return spec.distinct(table, ["gene", "article"], ["year"])

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        return {ARTICLE: study.tables[name].rows.rename(columns={"article": "id"})}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        return {CITED_IN: ends(study.tables[name].rows, "gene", "article")}

    def layers(self, name: str, study: Context) -> Iterator[DefaultLayer]:
        yield DefaultLayer(shared_node(CITED_IN, name))
