"""Look-ups that take the same time however large the genome: rows by key, and texts by their words."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

# Digits after a dot or a colon belong to the word, as in PDF1.5, 20.1.7 and GO:0006950.
_WORD = re.compile(r"[^\W_]+(?:[.:]\d+)*")
_MAX_WORDS = 20


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as dicts of plain values, with None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


class RowIndex:
    """The rows of a table by the value of one column, in the table's order.

    >>> RowIndex(pd.DataFrame({"gene": ["a", "b", "a"], "n": [1.0, 2, None]}), "gene")["a"]
    [{'n': 1.0}, {'n': None}]
    """

    def __init__(self, table: pd.DataFrame, key: str) -> None:
        codes, keys = pd.factorize(table[key], use_na_sentinel=False)
        self._places = dict(zip(keys.tolist(), range(len(keys)), strict=True))
        self._starts = np.cumsum([0, *np.bincount(codes)])
        rest = table.drop(columns=key).iloc[np.argsort(codes, kind="stable")]
        self._columns = rest.columns.tolist()
        self._cells = rest.astype(object).where(rest.notna(), None).to_numpy()

    def __getitem__(self, key: Any) -> list[dict[str, Any]]:
        if (place := self._places.get(key)) is None:
            return []
        rows = self._cells[self._starts[place] : self._starts[place + 1]].tolist()
        return [dict(zip(self._columns, row, strict=True)) for row in rows]


class TextIndex:
    """An inverted index. A text matches if each word of the query starts one of its words.

    >>> list(TextIndex(["stress.abiotic", "biotically stressed", "stress.biotic"]).find("Biotic stress"))
    [2, 1]
    """

    def __init__(self, texts: list[str]) -> None:
        words = [_WORD.findall(text.casefold()) for text in texts]
        codes, vocabulary = pd.factorize(np.array([word for own in words for word in own], object), sort=True)
        self._vocabulary: list[str] = vocabulary.tolist()
        self._starts = np.cumsum([0, *np.bincount(codes)])
        owners = np.repeat(np.arange(len(texts)), [len(own) for own in words])
        self._owners = owners[np.argsort(codes, kind="stable")]
        self._size = len(texts)

    def find(self, query: str) -> Iterator[int]:
        """The positions of the matching texts: those with most whole words first, then in their own order."""
        words = _WORD.findall(query.casefold())[:_MAX_WORDS]
        matching, whole = np.full(self._size, bool(words)), np.zeros(self._size, np.int8)
        for word in words:
            started = np.zeros(self._size, bool)
            started[self._between(word, word + chr(0x10FFFF))] = True
            matching &= started
            whole[self._between(word, word + "\0")] += 1
        for count in range(len(words), -1, -1):
            yield from map(int, np.flatnonzero(matching & (whole == count)))

    def _between(self, first: str, stop: str) -> np.ndarray:
        """The texts with a word in a range of the vocabulary, which are stored side by side."""
        start, end = (self._starts[bisect_left(self._vocabulary, word)] for word in (first, stop))
        return self._owners[start:end]
