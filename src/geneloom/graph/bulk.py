"""The first load of a study's own database, through Neo4j's offline importer.

It makes the graph that `Writer` would make, several times as fast, but only where there is none yet.
"""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from geneloom.graph import state
from geneloom.graph.schema import Edge, Node
from geneloom.graph.writer import node_rows

_LIST_SEPARATOR = "\x1f"
"""ASCII's unit separator, which no name holds."""
_MULTILINE = "--multiline-fields=true"
_TYPES = {"bool": "boolean", "int64": "long", "double": "double", "string": "string"}


class ImportFiles:
    """Writes a graph as the importer's CSV files in a folder. Nodes come before edges.

    Attributes:
        arguments: The importer's arguments for the files written so far, run in that folder.
    """

    def __init__(self, folder: Path) -> None:
        self.arguments = ["--id-type=actual", f"--array-delimiter=U+{ord(_LIST_SEPARATOR):04X}"]
        self._folder = folder
        self._nodes = 0
        self._numbers: dict[Node, pd.Series] = {}
        self._sources: list[dict[str, Any]] = []

    def add_nodes(self, node: Node, table: pd.DataFrame) -> None:
        """As `Writer.match_nodes`."""
        numbers = self._write_nodes(node.label, list(node_rows(node, table)))
        self._numbers[node] = pd.Series(numbers, table["id"].to_numpy(object))

    def add_source(self, name: str, key: str, edges: Mapping[Edge, pd.DataFrame]) -> None:
        """As `Writer.match_source`."""
        for edge, table in edges.items():
            ends = {
                ":START_ID": pa.array(self._numbers[edge.start].loc[table["start"]].to_numpy()),
                ":END_ID": pa.array(self._numbers[edge.end].loc[table["end"]].to_numpy()),
            }
            values = {key: pa.array(table[key], from_pandas=True) for key in edge.properties if key in table}
            self._write(
                f"--relationships={edge.type}", ends, {"source": pa.repeat(name, len(table)), **values}
            )
        self._sources.append({"id": name, **state.StoredSource.of(key, edges)._asdict()})

    def add_state(self, study: str) -> None:
        """Last: the records that make the graph this study's, with its load not yet finished."""
        self._write_nodes("GeneloomSource", self._sources)
        own = {"id": "study", "database": str(uuid.uuid4()), **state.study_properties(study, None)}
        self._write_nodes("GeneloomStudy", [own])

    def _write_nodes(self, label: str, rows: list[dict[str, Any]]) -> range:
        numbers = range(self._nodes, self._nodes + len(rows))
        self._nodes = numbers.stop
        keys = dict.fromkeys(key for row in rows for key in row)
        properties = {key: pa.array([row.get(key) for row in rows]) for key in keys}
        self._write(f"--nodes={label}", {":ID": pa.array(numbers, pa.int64())}, properties)
        return numbers

    def _write(self, option: str, ids: dict[str, pa.Array], properties: Mapping[str, pa.Array]) -> None:
        columns = dict(ids)
        for key, values in properties.items():
            if values.null_count < len(values):
                kind, typed = _typed(values)
                columns[f"{key}:{kind}"] = typed
        table = pa.table(columns)
        if not len(table):
            return
        # The importer reads more slowly if a value may span lines.
        if _MULTILINE not in self.arguments and any(map(_spans_lines, table.columns)):
            self.arguments.append(_MULTILINE)
        name = f"{len(self.arguments)}.csv"
        with (self._folder / name).open("wb") as file:
            csv.write_csv(table, file)
        self.arguments.append(f"{option}={name}")


def _spans_lines(column: pa.ChunkedArray) -> bool:
    texts = column.unique().drop_null().to_pylist() if pa.types.is_string(column.type) else []
    return any("\n" in text or "\r" in text for text in texts)


def _typed(values: pa.Array) -> tuple[str, pa.Array]:
    """The importer's name for a column's type, and its values as the driver would send them."""
    if pa.types.is_list(values.type):
        kind, _ = _typed(values.flatten())
        return f"{kind}[]", compute.binary_join(values.cast(pa.list_(pa.string())), _LIST_SEPARATOR)
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_floating(values.type):
        values = values.cast(pa.float64())
    elif pa.types.is_integer(values.type):
        values = values.cast(pa.int64())
    elif not pa.types.is_boolean(values.type):
        values = values.cast(pa.string())
    return _TYPES[str(values.type)], values
