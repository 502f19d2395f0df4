"""The database's own record of which study it holds and which sources are whole."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from geneloom import cypher
from geneloom.errors import DatabaseError
from geneloom.files import FORMAT, check_format
from geneloom.graph.database import Database, side_by_side
from geneloom.graph.schema import EDGES, NODES, Edge

if TYPE_CHECKING:
    import pandas as pd

_SUM_ROUNDING = 1e-10
"""How far two sums of the same millions of weights, in another order, may be apart."""


class StoredSource(NamedTuple):
    """What the database records of a source.

    Attributes:
        key: The cache key of what it held when it was loaded; None unless its edges are whole.
        types: The relationship types that it may have written.
        edges: How many edges it wrote. Release 0.2.0 recorded neither this nor `weight`.
        weight: The sum of their weights.
    """

    key: str | None
    types: list[str]
    edges: int | None = None
    weight: float | None = None

    @classmethod
    def of(cls, key: str, edges: Mapping[Edge, pd.DataFrame]) -> StoredSource:
        """The record of a source that has just these edges."""
        weighted = [
            table for edge, table in edges.items() if "weight" in edge.properties and "weight" in table
        ]
        weight = sum(float(table["weight"].dropna().astype(float).sum()) for table in weighted)
        return cls(key, [edge.type for edge in edges], sum(map(len, edges.values())), float(weight))


def study(database: Database) -> dict[str, Any]:
    """The study that a database holds: name, owner, format, and the `key` of its last whole load."""
    records = database.read(cypher.read("state/study"))
    found: dict[str, Any] = records[0]["study"] if records else {}
    check_format(found.get("format", FORMAT), f"The database at {database.uri}")
    return found


def claim(database: Database, name: str, owner: str | None, key: str, beside_others: bool = False) -> None:
    """Begin a load: take an unused database for a study, or confirm that it is this study's.

    On a user's own server `owner` identifies the output folder, since two people may give their studies
    one name. Another folder may take over a database that already holds just what it would load, `key`.
    A database that holds anything else is taken only if `beside_others` is set.
    """
    found = study(database)
    if owner and found.get("owner", owner) != owner and found.get("key") != key:
        raise DatabaseError(
            f"The server at {database.uri} holds the study {found['name']!r} of another output folder, and "
            "two studies cannot share a database. Use another server, or unset NEO4J_URI to get one of this "
            "study's own. To let this study replace that one, run: MATCH (s:GeneloomStudy) REMOVE s.owner"
        )
    if not found:
        for label in NODES:
            if database.read(cypher.read("state/has_label", label=label)):
                raise DatabaseError(
                    f"The server at {database.uri} has :{label} nodes that geneloom did not make, and a load "
                    "would change them. Use another server, or unset NEO4J_URI to get the study's own."
                )
        if owner and not beside_others and database.read(cypher.read("state/has_nodes")):
            raise DatabaseError(
                f"NEO4J_URI names the server at {database.uri}, which holds data that geneloom did not make. "
                "Unset NEO4J_URI to give the study a database of its own. To add the study to that server, "
                "give --allow-shared-server, or allow_shared_server=True."
            )
    database.write(cypher.read("state/set_study"), {"properties": study_properties(name, owner)})
    for label in NODES:
        database.write(cypher.read("write/constraint", label=label))


def study_properties(name: str, owner: str | None) -> dict[str, Any]:
    """The record of a study whose load has begun."""
    return {"name": name, "owner": owner, "format": FORMAT, "key": None}


def finish(database: Database, key: str, nodes: str) -> None:
    """End a load: every source is whole. `key` is the load's cache key, and `nodes` its `node_digest`."""
    database.write(cypher.read("state/set_study"), {"properties": {"key": key, "nodes": nodes}})


def node_digest(ids: Mapping[str, Iterable[str]]) -> str:
    """A hash of the IDs of each label's nodes."""
    listed = {label: found for label, each in ids.items() if (found := sorted(each))}
    return hashlib.sha256(json.dumps(listed, sort_keys=True).encode()).hexdigest()


def loaded_nodes(database: Database) -> str:
    """The `node_digest` of the nodes that the graph marks as loaded."""
    queries = {label: cypher.read("state/loaded_ids", label=label) for label in NODES}
    return node_digest({label: database.read(query)[0]["ids"] for label, query in queries.items()})


def sources(database: Database) -> dict[str, StoredSource]:
    """Every source that has edges in the database, by name."""
    return {name: StoredSource(*rest) for name, *rest in database.read(cypher.read("state/sources"))}


def mark_changed_sources(database: Database) -> list[str]:
    """The sources whose edges differ from their record in number or weight. They no longer count as whole."""
    whole = {name: source for name, source in sources(database).items() if source.key is not None}
    types = sorted({type_ for source in whole.values() for type_ in source.types} & EDGES.keys())
    answers = side_by_side(database.read, [cypher.read("state/edge_totals", type=type_) for type_ in types])
    totals = [(type_, record) for type_, answer in zip(types, answers, strict=True) for record in answer]
    changed = []
    for name, source in whole.items():
        own = [(type_, found) for type_, found in totals if found["source"] == name and type_ in source.types]
        weight = sum(found["weight"] for type_, found in own if "weight" in EDGES[type_].properties)
        same_weight = math.isclose(weight, source.weight or 0.0, rel_tol=_SUM_ROUNDING, abs_tol=_SUM_ROUNDING)
        if sum(found["edges"] for _, found in own) != source.edges or not same_weight:
            set_source(database, name, StoredSource(None, source.types))
            changed.append(name)
    return changed


def set_source(database: Database, name: str, source: StoredSource) -> None:
    """Record a source."""
    # No types are stored as none at all, since the importer cannot write an empty list.
    properties = source._asdict() | {"types": source.types or None}
    database.write(cypher.read("state/set_source"), {"name": name, "properties": properties})


def drop_source(database: Database, name: str) -> None:
    """Forget a source that has no edges left."""
    database.write(cypher.read("state/drop_source"), {"name": name})
