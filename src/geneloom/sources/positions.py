"""Positions: where genes lie. Neighbours along a chromosome are linked."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from geneloom.loaders.spec import Reading
from geneloom.ml.function.bases import TANDEM
from geneloom.sources.elements import GENE, Crossing, Edge, Node
from geneloom.sources.kind import Context, DefaultLayer, Kind, relationship

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.table import Table


def _verb(crossing: Crossing) -> str:
    [steps] = crossing.details
    return "lies next to" if steps == 1 else f"lies {steps} genes from"


NEAR = Edge("NEAR", GENE, GENE, (), ("steps", "weight"), _verb, ("steps",), basis=TANDEM)


class PositionsSource(Kind):
    roles = ("gene", "chromosome", "start", "end")
    gives_aliases = True
    edge_types = (NEAR,)
    published_by = "the genome's GFF3, from Ensembl, NCBI Datasets or Phytozome"

    kind: Literal["positions"]

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.positions import read_positions

        return read_positions(path, self)

    def tidy(self, table: Table, reading: Reading) -> Table:
        from geneloom.loaders.positions import gene_spans

        return gene_spans(table)

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        import pandas as pd

        table = study.tables[name]
        genes = table.rows.rename(columns={"gene": "id"}).astype({"start": object, "end": object})
        if table.names is None:
            return {GENE: genes}
        names = table.names[table.names["name"] != table.names["id"]]
        symbols = names["name"].where(names["field"] == "symbol")
        return {GENE: pd.concat([genes, names.assign(aliases=names["name"], symbol=symbols)])}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        return {NEAR: near_edges(study.tables[name].rows, study.chromosome_window)}

    def edge_inputs(self, name: str, study: Context) -> list[Any]:
        return [*super().edge_inputs(name, study), study.chromosome_window]

    def layers(self, name: str, study: Context) -> Iterator[DefaultLayer]:
        yield DefaultLayer(relationship(NEAR, name))


def near_edges(positions: pd.DataFrame, window: int) -> pd.DataFrame:
    """An edge from each gene to each of the next `window` genes along its chromosome."""
    import pandas as pd

    ordered = positions.sort_values(["chromosome", "start", "gene"]).drop_duplicates("gene")
    along = ordered.groupby("chromosome")["gene"]
    parts = [
        pd.DataFrame(
            {"start": ordered["gene"], "end": along.shift(-steps), "steps": steps, "weight": 1 / steps}
        )
        for steps in range(1, window + 1)
    ]
    return pd.concat(parts).dropna()
