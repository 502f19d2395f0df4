"""The one write path. It makes the database match given tables, so any write is safe to repeat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geneloom import cypher
from geneloom.errors import DatabaseError
from geneloom.graph import state
from geneloom.graph.database import Database, side_by_side
from geneloom.graph.numbering import Numbering
from geneloom.graph.schema import EDGES, NODES, Edge, Node
from geneloom.progress import track

BATCH = 10_000
NEIGHBOURING_NODES = 128
ATTEMPTS = 10
DEADLOCK = "Neo.TransientError.Transaction.DeadlockDetected"


class Writer:
    """Writes the difference between tables and the database, and leaves alone what users added."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._numbers: dict[Node, pd.Series] = {}

    def match_nodes(self, node: Node, wanted: pd.DataFrame) -> None:
        """Make the loaded nodes of a label those of `wanted`, which has `id` and any of its properties.

        A node's `given` names the properties that came from sources. No other is ever removed.
        """
        keys = ["id", "loaded", "given", *node.properties]
        records = self._database.read(cypher.read("write/stored_nodes", label=node.label), {"keys": keys})
        stored = {row[0]: dict(zip(keys, row, strict=True)) for record in records for row in record["nodes"]}
        changed = []
        for row in _node_rows(node, wanted):
            before = stored.pop(row["id"], {})
            if not row.items() <= before.items():
                # A null removes what a source gave before and gives no longer.
                changed.append(dict.fromkeys((before.get("given") or "").split()) | row)
        unlisted = [id_ for id_, before in stored.items() if before["loaded"] and id_ is not None]
        for statement, rows in (("merge_nodes", changed), ("retire_nodes", unlisted)):
            query = cypher.read(f"write/{statement}", label=node.label)
            list(side_by_side(partial(self._write, query), ({"rows": batch} for batch in _batches(rows))))
        self._numbers.pop(node, None)

    def match_source(self, name: str, key: str, edges: Mapping[Edge, pd.DataFrame]) -> None:
        """Make a source's edges those given: tables of `start` and `end` IDs and the edge's properties.

        `key` stands for the content. It is recorded last, so a half-written source never has one.
        """
        before = state.sources(self._database).get(name)
        old_types = before.types if before else []
        types = [edge.type for edge in edges]
        all_types = sorted({*old_types, *types})
        state.set_source(self._database, name, None, all_types)
        for edge in (EDGES[type_] for type_ in all_types):
            wanted = self._numbered(edge, edges.get(edge, pd.DataFrame(columns=["start", "end"])))
            if edge.type in old_types:
                wanted = self._reconcile(name, edge, wanted)
            for tiles in track(_rounds(wanted), f"Writing {name}"):
                self._send("create_edges", name, edge, tiles)
        state.set_source(self._database, name, key, types)

    def remove_source(self, name: str) -> None:
        """Remove a source's edges, and the record of it."""
        self.match_source(name, "", {})
        state.drop_source(self._database, name)

    def sweep(self) -> None:
        """Delete the nodes that no source lists and that no user has added to."""
        for node in NODES.values():
            keys = list(node.properties)
            self._database.write(cypher.read("write/sweep_nodes", label=node.label), {"keys": keys})

    def _numbered(self, edge: Edge, table: pd.DataFrame) -> pd.DataFrame:
        for node in {edge.start, edge.end} - self._numbers.keys():
            numbering = Numbering(self._database, node.label)
            self._numbers[node] = pd.Series(numbering.numbers, numbering.ids)
        return table.reindex(columns=["start", "end", *edge.properties]).assign(
            start=self._numbers[edge.start].loc[table["start"]].to_numpy(),
            end=self._numbers[edge.end].loc[table["end"]].to_numpy(),
        )

    def _reconcile(self, source: str, edge: Edge, wanted: pd.DataFrame) -> pd.DataFrame:
        """Delete stale edges, update changed ones in place, and return those still to be made."""
        width = 1 + len(edge.identity)
        stored: dict[tuple[Any, ...], tuple[int, list[Any]]] = {}
        query = cypher.read("write/stored_edges", type=edge.type)
        for start, edges in self._database.read(query, {"source": source, "keys": list(edge.properties)}):
            stored |= {(start, *rest[:width]): (number, rest[width:]) for number, *rest in edges}

        missing, changed, numbers = [], [], []
        for row, (start, *rest) in enumerate(zip(*_columns(wanted).values(), strict=True)):
            number, values = stored.pop((start, *rest[:width]), (None, None))
            if number is None:
                missing.append(row)
            elif values != rest[width:]:
                changed.append(row)
                numbers.append(number)
        self._send("delete_edges", source, edge, [pd.DataFrame({"number": [n for n, _ in stored.values()]})])
        self._send("update_edges", source, edge, [wanted.iloc[changed].assign(number=numbers)])
        return wanted.iloc[missing]

    def _send(self, statement: str, source: str, edge: Edge, tables: list[pd.DataFrame]) -> None:
        properties = ", ".join(["source: $source", *(f"{key}: ${key}[i]" for key in edge.properties)])
        query = cypher.read(f"write/{statement}", type=edge.type, properties=properties)

        def send(table: pd.DataFrame) -> None:
            for batch in _batches(table):
                self._write(query, {"source": source, **_columns(batch)})

        list(side_by_side(send, tables))

    def _write(self, query: str, parameters: dict[str, Any]) -> None:
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                self._database.write(query, parameters)
                return
            except DatabaseError as error:
                # Only the loser of a deadlock is certain to have been rolled back.
                if not attempts_left or getattr(error.__cause__, "code", None) != DEADLOCK:
                    raise


def _node_rows(node: Node, table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The properties that each node of a table must have."""
    columns = _columns(table.reindex(columns=["id", *node.properties]))
    for id_, *values in zip(*columns.values(), strict=True):
        given = {key: value for key, value in zip(node.properties, values, strict=True) if value is not None}
        yield {"id": id_, "loaded": True, "given": " ".join(given), **given}


def _rounds(edges: pd.DataFrame) -> list[list[pd.DataFrame]]:
    """Edges as tiles of the adjacency matrix, in rounds within which no two tiles share a node.

    A round's tiles can be written at once, and a batch that touches fewer nodes commits faster.
    """
    blocks = 2 ** round(np.log2(max(2 * len(edges) / BATCH, 1)) / 2)
    row, column = (edges[end].to_numpy() // NEIGHBOURING_NODES % blocks for end in ("start", "end"))
    rounds: dict[int, list[pd.DataFrame]] = {}
    for (round_, _), tile in edges.groupby([row ^ column, np.minimum(row, column)]):
        rounds.setdefault(round_, []).append(tile)
    return list(rounds.values())


def _batches(rows: Any) -> Iterator[Any]:
    return (rows[first : first + BATCH] for first in range(0, len(rows), BATCH))


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Plain Python lists, in which None stands for a missing value."""
    return {
        str(name): (column.astype(object).where(column.notna(), None) if column.hasnans else column).tolist()
        for name, column in table.items()
    }
