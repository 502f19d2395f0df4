"""A table as rows of cells, from which a reader takes its columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.numerals import parse_numbers

HEAD = 80
"""The rows that tell a table's delimiter and header."""
_SAMPLE = 500

Column = str | int
"""A column as the user names it: by its heading, or by its number from 1."""


@dataclass(frozen=True)
class Grid:
    """The data rows of a table, which may differ in length.

    Attributes:
        cells: The text of each row's cells.
        lines: Each row's line in the file, from 1.
        stored: For a workbook or Parquet: the cells that are stored as numbers, and null for the others.
        header: The headings; empty if the table has none.
        comments: The lines above the table that start with # or !.
        notes: What the user should know about the rows that were left out.
        doubt: Why it is not certain where the data start, if it is not.
        bare: All the rows, before any was taken for a title or a header.
        chosen: The columns that the user chose, by role.
        roles: The columns that are read for each role. The blocks and slices of one file share it.
    """

    path: Path
    cells: pa.ListArray
    lines: np.ndarray
    delimiter: str = "\t"
    stored: pa.ListArray | None = None
    header: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    doubt: str = ""
    bare: Grid | None = None
    chosen: Mapping[str, Column | Sequence[Column]] = field(default_factory=dict)
    roles: dict[str, list[int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: slice | np.ndarray) -> Grid:
        """The rows that a slice or a mask selects."""

        def select(cells: pa.ListArray) -> pa.ListArray:
            return cells[rows] if isinstance(rows, slice) else cells.filter(rows)

        stored = None if self.stored is None else select(self.stored)
        return replace(self, cells=select(self.cells), stored=stored, lines=self.lines[rows])

    @cached_property
    def lengths(self) -> np.ndarray:
        return pc.list_value_length(self.cells).to_numpy()

    @cached_property
    def width(self) -> int:
        return max(int(self.lengths.max(initial=0)), len(self.header))

    @cached_property
    def filled(self) -> list[int]:
        """The columns that hold anything, other than the row numbers that R and pandas write."""
        offsets = self.cells.offsets.to_numpy()
        places = np.arange(offsets[0], offsets[-1], dtype=np.int32) - np.repeat(offsets[:-1], self.lengths)
        columns = np.flatnonzero(np.bincount(places[pc.binary_length(self.cells.flatten()).to_numpy() > 0]))
        is_unnamed = bool(self.header) and re.fullmatch(
            r"|X|Unnamed: 0|\.\.\.1|index|#|No\.?", self.header[0]
        )
        is_numbered = (
            is_unnamed and len(columns) > 2 and self.fits(0, r"\d+") and not self.fits(1, r"[-\d.e]+")
        )
        return [int(column) for column in columns if column or not is_numbered]

    @cached_property
    def headings(self) -> list[str]:
        """The header, made `plain`."""
        return [plain(heading) for heading in self.header]

    def head(self, count: int = HEAD) -> list[list[str]]:
        """The first rows."""
        return [[cell.strip() for cell in row] for row in self.cells[:count].to_pylist()]

    def headed(self, pattern: str) -> list[int]:
        """The columns whose plain heading fits a pattern."""
        return [column for column, heading in enumerate(self.headings) if re.fullmatch(pattern, heading)]

    def has(self, *patterns: str) -> bool:
        """Whether some heading fits each pattern."""
        return all(map(self.headed, patterns))

    def label(self, column: int) -> Column:
        """A column's heading if that tells it from the others, else its number."""
        heading = self.header[column] if column < len(self.header) else ""
        return (
            heading if heading and not heading.isdigit() and self.header.count(heading) == 1 else column + 1
        )

    def _take(self, cells: pa.ListArray, columns: Sequence[int]) -> pa.Array:
        places = np.asarray(columns, dtype=np.int64)
        at = cells.offsets.to_numpy()[:-1, None] + places
        return cells.values.take(pa.array(at.ravel(), mask=(places >= self.lengths[:, None]).ravel()))

    def block(self, *columns: int) -> pa.Array:
        """The cells of some columns, row by row; "" where a row is too short."""
        return pc.utf8_trim_whitespace(self._take(self.cells, columns).fill_null(""))

    def text(self, *columns: int) -> pd.Series:
        """The cells of some columns, row by row, indexed by line."""
        return self.block(*columns).to_pandas().set_axis(self.lines.repeat(len(columns)))

    def categories(self, column: int) -> pd.Series:
        """One column as a categorical: far less work and memory where cells repeat."""
        return self.block(column).dictionary_encode().to_pandas().set_axis(self.lines)

    def matches(self, column: int, pattern: str) -> np.ndarray:
        """Which rows have a cell there that fits a pattern."""
        return matches(self.block(column), f"^(?:{pattern})$")

    def extract(self, column: int, pattern: str) -> pd.Series:
        """What a pattern's group `value` finds in each cell, or ""."""
        found = pc.struct_field(pc.extract_regex(self.block(column), pattern), "value")
        return found.fill_null("").to_pandas().set_axis(self.lines)

    def onward(self, column: int) -> pd.Series:
        """The filled cells from a column to the end of each row, indexed by line."""
        tails = pc.list_slice(self.cells, column)
        cells = pc.utf8_trim_whitespace(tails.flatten()).to_pandas()
        cells.index = np.repeat(self.lines, pc.list_value_length(tails).to_numpy())
        return cells[cells != ""]

    def stored_numbers(self, *columns: int) -> np.ndarray:
        """The cells that are stored as numbers, row by row; NaN for the others."""
        if self.stored is None:
            return np.full(len(self) * len(columns), np.nan)
        return self._take(self.stored, columns).to_numpy(zero_copy_only=False)

    def numbers(self, *columns: int) -> np.ndarray:
        """Rows by columns; NaN where a cell is empty."""

        def where(cell: int) -> str:
            row, place = divmod(cell, len(columns))
            return f"{self.path}, line {self.lines[row]}, column {self.label(columns[place])}"

        if self.stored is None:
            values = parse_numbers(self.block(*columns), self.delimiter, where)
        else:
            stored = self.stored_numbers(*columns)
            written = pc.if_else(np.isnan(stored), self.block(*columns), "")
            values = np.fmax(stored, parse_numbers(written, self.delimiter, where))
        return values.reshape(len(self), len(columns))

    @cached_property
    def _spread(self) -> Grid:
        return self[:: len(self) // _SAMPLE + 1]

    def sample(self, column: int) -> list[str]:
        """A column's cells that are not missing, in rows spread over the table."""
        return [cell for cell in self._spread.block(column).to_pylist() if cell not in MISSING]

    def share(self, column: int, pattern: str) -> float:
        """The share of a column's `sample` that fits a pattern."""
        cells, fit = self.sample(column), re.compile(pattern).fullmatch
        return sum(bool(fit(cell)) for cell in cells) / max(len(cells), 1)

    def fits(self, column: int, pattern: str) -> bool:
        """Whether a column is filled, and nine tenths of its `sample` fit a pattern."""
        return self.share(column, pattern) >= 0.9


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells have a pattern in them."""
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False, writable=True)


def plain(heading: str) -> str:
    """A heading without case, spaces and punctuation.

    >>> plain(" #Gene stable_ID")
    'genestableid'
    """
    return re.sub(r"[\W_]", "", heading.lower())


def split_lists(cells: pd.Series, separator: str) -> pd.Series:
    """One item for each that the cells list, under the cell's index; an empty cell gives one empty item."""
    texts = pa.array(cells.to_numpy(object), pa.string())
    lists = pc.split_pattern_regex(pc.replace_substring_regex(texts, f"({separator})\\s*$", ""), separator)
    items = pc.utf8_trim_whitespace(lists.flatten()).to_pandas()
    return items.set_axis(cells.index.repeat(pc.list_value_length(lists).to_numpy()))
