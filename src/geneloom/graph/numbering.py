"""Neo4j's internal node numbers, by which edges are read and written in bulk."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from geneloom import cypher
from geneloom.graph.database import Database


class Numbering:
    """The nodes of a label that have an ID.

    Attributes:
        ids: Sorted.
        numbers: The number of each, which holds until the node is deleted.
    """

    def __init__(self, database: Database, label: str) -> None:
        [[ids, numbers]] = database.read(cypher.read("export/node_numbers", label=label))
        order = sorted(range(len(ids)), key=ids.__getitem__)
        self.ids = pd.Index(np.array(ids, object)[order])
        self.numbers = pd.Index(np.array(numbers, np.int64)[order])

    def places(self, numbers: Any) -> np.ndarray:
        """Where each number stands among `ids`; -1 for a node that is not among them."""
        return self.numbers.get_indexer(numbers)


def joined(records: Sequence[Any], key: str, dtype: Any) -> np.ndarray:
    """The lists in one column of an answer, as one array."""
    lists = [record[key] for record in records]
    return np.fromiter(chain.from_iterable(lists), dtype, sum(map(len, lists)))
