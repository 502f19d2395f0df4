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
from geneloom.graph.schema import EDGES, NODES, Edge, Node
from geneloom.progress import track

BATCH = 10_000
"""Rows in one transaction, as Neo4j's manual advises for bulk writes."""
NEIGHBOURING_NODES = 128
"""Nodes that share a tile because they lie on about one page of the store."""
ATTEMPTS = 10
CHANGED_MEANWHILE = (
    "Someone changed the graph while geneloom was writing {}, so it is not whole. Run the command again."
)
DEADLOCK = "Neo.TransientError.Transaction.DeadlockDetected"


class Writer:
    """Writes the difference between tables and the database, and leaves alone what users added."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def match_nodes(self, node: Node, wanted: pd.DataFrame) -> None:
        """Make the loaded nodes of a label those of `wanted`, which has `id` and any of its properties.

        A node's `given` names the properties that came from sources. No other is ever removed.
        """
        keys = ["id", "loaded", "given", *node.properties]
        records = self._database.read(cypher.read("write/stored_nodes", label=node.label), {"keys": keys})
        stored = {row[0]: dict(zip(keys, row, strict=True)) for record in records for row in record["nodes"]}
        changed = []
        for row in node_rows(node, wanted):
            before = stored.pop(row["id"], {})
            if not row.items() <= before.items():
                # A null removes what a source gave before and gives no longer.
                changed.append(dict.fromkeys((before.get("given") or "").split()) | row)
        unlisted = [id_ for id_, before in stored.items() if before["loaded"] and id_ is not None]
        for statement, rows in (("merge_nodes", changed), ("retire_nodes", unlisted)):
            query = cypher.read(f"write/{statement}", label=node.label)
            list(side_by_side(partial(self._write, query), ({"rows": batch} for batch in _batches(rows))))

    def match_source(self, name: str, key: str, edges: Mapping[Edge, pd.DataFrame]) -> None:
        """Make a source's edges those given: tables of `start` and `end` IDs and the edge's properties.

        `key` is the cache key of the content. It is recorded last, so a half-written source never has one.
        """
        before = state.sources(self._database).get(name)
        old_types = before.types if before else []
        all_types = sorted({*old_types, *(edge.type for edge in edges)})
        state.set_source(self._database, name, state.StoredSource(None, all_types))
        for edge in (EDGES[type_] for type_ in all_types):
            wanted = edges.get(edge, pd.DataFrame()).reindex(columns=["start", "end", *edge.properties])
            if edge.type in old_types:
                wanted = self._reconcile(name, edge, wanted)
            for tiles in track(_rounds(wanted), f"Writing {name}"):
                self._send("create_edges", name, edge, tiles)
        state.set_source(self._database, name, state.StoredSource.of(key, edges))

    def remove_source(self, name: str) -> None:
        """Remove a source's edges, and the record of it."""
        self.match_source(name, "", {})
        state.drop_source(self._database, name)

    def sweep(self) -> None:
        """Delete the nodes that no source lists and that no user has added to."""
        for node in NODES.values():
            keys = list(node.properties)
            self._database.write(cypher.read("write/sweep_nodes", label=node.label), {"keys": keys})

    def _reconcile(self, source: str, edge: Edge, wanted: pd.DataFrame) -> pd.DataFrame:
        """Delete stale edges, update changed ones in place, and return those still to be made."""
        width = 1 + len(edge.identity)
        stored: dict[tuple[Any, ...], tuple[str, list[Any]]] = {}
        stale: list[tuple[Any, ...]] = []
        query = cypher.read("write/stored_edges", type=edge.type)
        for start, edges in self._database.read(query, {"source": source, "keys": list(edge.properties)}):
            for element, *rest in edges:
                if (identity := (start, *rest[:width])) in stored:
                    stale.append((element, start, rest[0]))
                else:
                    stored[identity] = element, rest[width:]

        missing, changed, elements = [], [], []
        for row, (start, *rest) in enumerate(zip(*_columns(wanted).values(), strict=True)):
            element, values = stored.pop((start, *rest[:width]), (None, None))
            if element is None:
                missing.append(row)
            elif values != rest[width:]:
                changed.append(row)
                elements.append(element)
        stale += [(element, *identity[:2]) for identity, (element, _) in stored.items()]
        self._send("delete_edges", source, edge, [pd.DataFrame(stale, columns=["element", "start", "end"])])
        self._send("update_edges", source, edge, [wanted.iloc[changed].assign(element=elements)])
        return wanted.iloc[missing]

    def _send(self, statement: str, source: str, edge: Edge, tables: list[pd.DataFrame]) -> None:
        """Run a statement on each table side by side, and confirm that it reached every edge."""
        properties = ", ".join(["source: $source", *(f"{key}: ${key}[i]" for key in edge.properties)])
        labels = {"start": edge.start.label, "type": edge.type, "end": edge.end.label}
        query = cypher.read(f"write/{statement}", properties=properties, **labels)

        def send(table: pd.DataFrame) -> None:
            for batch in _batches(table):
                parameters: dict[str, Any] = {"source": source}
                for end in ("start", "end"):
                    places, ids = pd.factorize(batch[end])
                    parameters |= {end: places.tolist(), f"{end}_ids": ids.tolist()}
                parameters |= _columns(batch.drop(columns=["start", "end"]))
                if self._write(query, parameters)[0]["written"] != len(batch):
                    raise DatabaseError(CHANGED_MEANWHILE.format(source))

        list(side_by_side(send, tables))

    def _write(self, query: str, parameters: dict[str, Any]) -> list[Any]:
        attempts = 0
        while True:
            try:
                return self._database.write(query, parameters)
            except DatabaseError as error:
                # Only the loser of a deadlock is certain to have been rolled back.
                attempts += 1
                if attempts == ATTEMPTS or getattr(error.__cause__, "code", None) != DEADLOCK:
                    raise


def node_rows(node: Node, table: pd.DataFrame) -> Iterator[dict[str, Any]]:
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
    nodes = np.concatenate([edges[end].to_numpy(object) for end in ("start", "end")])
    row, column = (pd.factorize(nodes, sort=True)[0] // NEIGHBOURING_NODES % blocks).reshape(2, -1)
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
