"""Edges as arrays. A node is known by its ID alone, since Neo4j's own numbers are reused."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geneloom import cypher
from geneloom.graph.database import Database, Parameters
from geneloom.graph.metapath import Step


class EdgeArrays(NamedTuple):
    """For each edge: the places of its two nodes, its weight, and which row of the answer it was in."""

    starts: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    rows: np.ndarray


def node_ids(database: Database, step: Step) -> pd.Index:
    """The sorted IDs of the nodes that match a step of a pattern."""
    parameters: dict[str, Any] = {}
    [[ids]] = database.read(cypher.read("export/node_ids", node=step.cypher("n", parameters)), parameters)
    return pd.Index(sorted(ids), dtype=object)


def edge_rows(database: Database, query: str, parameters: Parameters = None) -> list[list[Any]]:
    """The rows of a query that gives them in batches, as export/hop.cypher does."""
    return [row for [batch] in database.read(query, parameters) for row in batch]


def edge_arrays(rows: Sequence[Sequence[Any]], starts: pd.Index, ends: pd.Index) -> EdgeArrays:
    """The edges in rows of a start's ID and lists of its ends and weights, less those of other nodes."""
    start_ids, end_lists, weight_lists = ([row[column] for row in rows] for column in range(3))
    row_of = np.arange(len(rows)).repeat([len(each) for each in end_lists])

    def joined(lists: list[list[Any]], dtype: Any) -> np.ndarray:
        return np.fromiter(chain.from_iterable(lists), dtype, len(row_of))

    first = starts.get_indexer(pd.Index(start_ids, dtype=object))[row_of]
    second = ends.get_indexer(pd.Index(joined(end_lists, object), dtype=object))
    known = (first >= 0) & (second >= 0)
    return EdgeArrays(first[known], second[known], joined(weight_lists, np.float64)[known], row_of[known])
