"""A network: interactions between genes or their proteins. Each type of interaction gives a layer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from geneloom.loaders.spec import Reading
from geneloom.sources.elements import GENE, Crossing, Edge
from geneloom.sources.kind import Context, DefaultLayer, Kind, ends, relationship

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.table import Table

_ACTIONS = {
    "act(_|ivat|$)": ("activates", "activated"),
    "inh(_|ibit|$)|repress": ("inhibits", "inhibited"),
    "": ("regulates", "regulated"),
}
"""The verb for a directed interaction, by how its type starts."""


def _verb(crossing: Crossing) -> str:
    """
    >>> _verb(Crossing(True, ["act_TF"], False)), _verb(Crossing(True, ["genetic"], None))
    ('is activated (act_TF) by', 'interacts (genetic) with')
    """
    type_ = crossing.details[0] or ""
    named = f" ({type_})" if type_ else ""
    if crossing.outward is None:
        return "binds" if type_.lower() == "binding" else f"interacts{named} with"
    active, passive = next(pair for start, pair in _ACTIONS.items() if re.match(start, type_, re.IGNORECASE))
    return f"{active}{named}" if crossing.outward else f"is {passive}{named} by"


INTERACTS_WITH = Edge("INTERACTS_WITH", GENE, GENE, ("type",), ("weight", "directed"), _verb, ("type",))


class NetworkSource(Kind):
    roles = ("source", "target", "type", "directed")
    index_heading = "source"
    edge_types = (INTERACTS_WITH,)
    published_by = "STRING, BioGRID or IntAct"

    kind: Literal["network"]
    directed: bool | list[str] | None = None
    """Whether every edge is directed, or the types that are."""
    types: list[str] | None = None
    """Interaction types to keep."""
    channel: str | None = None
    """The column that gives the weight, or "none" for a weight of 1."""
    min_weight: float | None = None

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.network import read_network

        return read_network(
            path,
            self,
            directed=self.directed,
            types=self.types,
            channel=self.channel,
            min_weight=self.min_weight,
        )

    def tidy(self, table: Table, reading: Reading) -> Table:
        from geneloom.loaders.network import distinct_edges

        table = distinct_edges(table)
        texts = {name: _as_text(table.rows[name]) for name in ("source", "target", "type")}
        return replace(table, rows=table.rows.assign(**texts))

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        return {INTERACTS_WITH: ends(study.tables[name].rows, "source", "target").astype({"weight": float})}

    def layers(self, name: str, study: Context) -> Iterator[DefaultLayer]:
        for type_, directed in study.tables[name].rows.groupby("type")["directed"].all().items():
            arrow = ">" if directed else ""
            yield DefaultLayer(relationship(INTERACTS_WITH, name, type=type_) + arrow, type_)


def _as_text(labels: pd.Series) -> pd.Series:
    """A categorical column as plain text, without a Python string for each row on the way."""
    import pandas as pd

    return pd.Series(labels.cat.categories.array.take(labels.cat.codes.to_numpy()), labels.index)
