"""Edges as arrays. A node is known by its ID alone, since Neo4j's own numbers are reused."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geneloom import cypher
from geneloom.graph.database import Database


class EdgeArrays(NamedTuple):
    """For each edge: the places of its two nodes, its weight, and which record of the answer it was in."""

    starts: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    records: np.ndarray


def node_ids(database: Database, label: str) -> pd.Index:
    """The sorted IDs of a label's nodes."""
    [[ids]] = database.read(cypher.read("export/node_ids", label=label))
    return pd.Index(sorted(ids), dtype=object)


def edge_arrays(records: Sequence[Any], starts: pd.Index, ends: pd.Index) -> EdgeArrays:
    """The edges in records of a `start` ID and lists of `ends` and `weights`, less those of other nodes."""
    record_of = np.arange(len(records)).repeat([len(record["ends"]) for record in records])

    def joined(key: str, dtype: Any) -> np.ndarray:
        return np.fromiter(chain.from_iterable(record[key] for record in records), dtype, len(record_of))

    rows = starts.get_indexer(pd.Index([record["start"] for record in records], dtype=object))[record_of]
    columns = ends.get_indexer(pd.Index(joined("ends", object), dtype=object))
    known = (rows >= 0) & (columns >= 0)
    return EdgeArrays(rows[known], columns[known], joined("weights", np.float64)[known], record_of[known])
