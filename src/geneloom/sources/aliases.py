"""Aliases: the symbols, descriptions and other IDs of genes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from geneloom.loaders.spec import Reading, Subject
from geneloom.sources.elements import GENE, Node
from geneloom.sources.kind import Context, Kind

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.table import Table


class AliasesSource(Kind):
    roles = ("gene", "alias", "description")
    subject = Subject.ALIASES

    kind: Literal["aliases"]

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.aliases import read_aliases

        return read_aliases(path, self)

    def tidy(self, table: Table, reading: Reading) -> Table:
        from geneloom.loaders.aliases import distinct_aliases

        return distinct_aliases(table)

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        rows = study.tables[name].rows
        # A gene's first alias is its symbol.
        return {GENE: rows.assign(id=rows["gene"], symbol=rows["alias"], aliases=rows["alias"])}
