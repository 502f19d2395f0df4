"""A delimited table as rows of text cells, from which a loader picks its columns."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geneloom.errors import InputError, suggest
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.layout import NUMBER, filled, find_delimiter, find_start, plain
from geneloom.loaders.tables.numerals import parse_numbers
from geneloom.loaders.tables.text import MAX_LINE, read_blocks, read_text
from geneloom.progress import say

GENE = (
    r"locus(id|name|tag|identifier)?|agi(code|id)?|genestableid|(ensembl)?geneid|ensg",
    r"genes?|orf|systematicname|nodeid|identifier|id",
    r"(protein|transcript|probe|probeset)(stable)?(id|accession)?|genename|(gene)?symbol",
)
"""Headings of a column of genes, best first."""

_HEAD = 200
_TOTALS = re.compile(r'(?i)"?((grand )?totals?|sum):?"?[\t,;]')
csv.field_size_limit(MAX_LINE)


@dataclass(frozen=True)
class Grid:
    """The data rows of a table, which may differ in length.

    Attributes:
        cells: A list of cells for each row.
        lines: Each row's line in the file, from 1.
        header: The headings; empty if the table has none.
        comments: The lines at the top that start with # or !.
        chosen: The columns that the user chose, by role.
    """

    path: Path
    cells: pa.ListArray
    lines: np.ndarray
    delimiter: str
    header: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    chosen: Mapping[str, str | int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: slice) -> Grid:
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def where(self, mask: np.ndarray) -> Grid:
        """The rows that a mask selects."""
        return replace(self, cells=self.cells.filter(mask), lines=self.lines[mask])

    @cached_property
    def lengths(self) -> np.ndarray:
        return pc.list_value_length(self.cells).to_numpy()

    @cached_property
    def width(self) -> int:
        return max(int(self.lengths.max(initial=0)), len(self.header))

    def head(self, count: int = _HEAD) -> list[list[str]]:
        """The first rows."""
        return [[cell.strip() for cell in row] for row in self.cells[:count].to_pylist()]

    def find(self, *patterns: str) -> int | None:
        """The first column whose heading, made `plain`, matches the earliest pattern that matches any."""
        headings = [plain(heading) for heading in self.header]
        matches = (
            at for pattern in patterns for at, text in enumerate(headings) if re.fullmatch(pattern, text)
        )
        return next(matches, None)

    def named(self, column: str | int) -> int:
        """The column that a user named or numbered."""
        place = column - 1 if isinstance(column, int) else self.find(re.escape(plain(column)))
        if place is None or place >= self.width:
            raise InputError(
                f"{self.path} has no column {column}.{suggest(str(column), self.header)} {self._columns()}"
            )
        return place

    def optional(self, role: str, *patterns: str) -> int | None:
        """The column for a role: the user's choice, else one found by its heading."""
        return self.named(self.chosen[role]) if role in self.chosen else self.find(*patterns)

    def column(self, role: str, *patterns: str, default: int | None = None) -> int:
        """The column for a role that the loader cannot do without."""
        place = self.optional(role, *patterns)
        place = default if place is None else place
        if place is None or place >= self.width:
            raise InputError(
                f"{self.path} has no column for the {role}. {self._columns()} Check the file and its kind, "
                f'or name the column in the study: fields = {{ {role} = "..." }}.'
            )
        return place

    def _columns(self) -> str:
        if self.header:
            return f"Its columns are {', '.join(self.header[:20])}."
        return f"It has {self.width} column(s) and no header."

    def block(self, columns: list[int]) -> pa.Array:
        """The cells of some columns, row by row; "" where a row is too short."""
        places = np.asarray(columns, dtype=np.int64)
        at = self.cells.offsets.to_numpy()[:-1, None] + places
        taken = self.cells.values.take(pa.array(at.ravel(), mask=(places >= self.lengths[:, None]).ravel()))
        return pc.utf8_trim_whitespace(taken.fill_null(""))

    def text(self, column: int) -> pd.Series:
        """One column, indexed by line."""
        return self.block([column]).to_pandas().set_axis(self.lines)

    def labels(self, column: int) -> pd.Series:
        """As `text`, but categorical: far less work and memory where cells repeat."""
        return self.block([column]).dictionary_encode().to_pandas().set_axis(self.lines)

    def matches(self, column: int, pattern: str) -> np.ndarray:
        """Which rows have a cell there that fits a pattern."""
        return pc.match_substring_regex(self.block([column]), f"^({pattern})$").to_numpy(zero_copy_only=False)

    def cells_of(self, column: int) -> list[str]:
        """One column as a list."""
        return self.block([column]).to_numpy(zero_copy_only=False).tolist()

    def maybe(self, role: str, *patterns: str) -> pd.Series | None:
        """The column for a role, if the table has one."""
        place = self.optional(role, *patterns)
        return None if place is None else self.text(place)

    def onward(self, column: int) -> pd.Series:
        """The filled cells from a column to the end of each row, indexed by line."""
        tails = pc.list_slice(self.cells, column)
        cells = pc.utf8_trim_whitespace(tails.flatten()).to_pandas()
        cells.index = np.repeat(self.lines, pc.list_value_length(tails).to_numpy())
        return cells[cells != ""]

    def numbers(self, *columns: int) -> np.ndarray:
        """Rows by columns; NaN where a cell is empty."""

        def where(cell: int) -> str:
            row, place = divmod(cell, len(columns))
            heading = self.header[columns[place]] if columns[place] < len(self.header) else columns[place] + 1
            return f"{self.path}, line {self.lines[row]}, column {heading}"

        return parse_numbers(self.block(list(columns)), self.delimiter, where).reshape(
            len(self), len(columns)
        )

    def share(self, column: int, pattern: str | re.Pattern[str]) -> float:
        """The share of a column's filled cells, in rows spread over the table, that match a pattern."""
        cells = [
            cell for cell in self[:: len(self) // 500 + 1].block([column]).to_pylist() if cell not in MISSING
        ]
        return sum(bool(re.fullmatch(pattern, cell)) for cell in cells) / max(len(cells), 1)


def read_grid(path: Path, source: BaseSource | None = None, *, bare: bool = False) -> Grid:
    """A whole table. In a `bare` one, no row is taken for a title or a header."""
    return next(_grids(path, iter([read_text(path, source.sheet if source else None)]), source, bare))


def stream_grids(path: Path, source: BaseSource) -> Iterator[Grid]:
    """A table of any length in blocks of rows."""
    return _grids(path, read_blocks(path, source.sheet), source, bare=False)


def _grids(path: Path, blocks: Iterator[str], source: BaseSource | None, bare: bool) -> Iterator[Grid]:
    line = 1
    first: Grid | None = None
    for text in blocks:
        text = text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")
        lines = pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()
        comment = _comments(lines)
        blank = pc.equal(pc.utf8_trim(lines, ' \t,;"\x1a'), "").to_numpy(zero_copy_only=False)
        kept = np.flatnonzero(~comment & ~blank)
        if len(kept) and _TOTALS.match(lines[kept[-1]].as_py()):
            say(f"{path}, line {kept[-1] + line}: a row of totals is left out.")
            kept = kept[:-1]
        if first is not None:
            yield replace(first, **_split(path, lines.take(kept), kept + line, first.delimiter))
        elif not len(kept):
            raise InputError(f"{path} has no rows of data. Download or export it again.")
        else:
            delimiter = find_delimiter(lines.take(kept[:_HEAD]).to_pylist())
            comments = lines.take(np.flatnonzero(comment[: kept[:_HEAD][-1]])).to_pylist()
            rows = _split(path, lines.take(kept), kept + line, delimiter)
            chosen = source.fields if source else {}
            first = Grid(path, **rows, delimiter=delimiter, comments=comments, chosen=chosen)
            first = first if bare else _with_header(first)
            if not len(first):
                raise InputError(f"{path} has a header but no rows of data. Download or export it again.")
            yield first
        line += len(lines) - 1


def _comments(lines: pa.Array) -> np.ndarray:
    """Which lines start with # or !, other than with a spreadsheet's #N/A or #NAME?."""
    marked = pc.match_substring_regex(lines, '^"?[#!]').to_numpy(zero_copy_only=False)
    errors = pc.match_substring_regex(lines.filter(marked), '^"?#(N/A|[A-Z/0]+[?!])')
    marked[np.flatnonzero(marked)] = ~errors.to_numpy(zero_copy_only=False)
    return marked


def _split(path: Path, lines: pa.Array, numbers: np.ndarray, delimiter: str) -> dict[str, Any]:
    """The `cells` and `lines` of a grid."""
    if delimiter == " ":
        lines = pc.utf8_trim_whitespace(lines)
    quoted = lines.filter(pc.match_substring(lines, '"'))
    cell = f'("[^"{delimiter}]*"|[^"{delimiter}]*)'
    if pc.all(pc.match_substring_regex(quoted, f"^{cell}({delimiter}{cell})*$"), min_count=0).as_py():
        # Quotes that protect nothing are the usual sort, and need no parser.
        lines = pc.replace_substring(lines, '"', "") if len(quoted) else lines
    else:
        text = io.StringIO("\n".join(lines.to_pylist()))
        reader = csv.reader(text, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            rows = [(row, reader.line_num - 1) for row in reader]
            cells = pa.array([row for row, _ in rows], pa.list_(pa.string()))
            return {"cells": cells, "lines": numbers[[last for _, last in rows]]}
        except csv.Error as error:
            # Most tab-separated formats have no quoting, so there a stray quote is only a character.
            if delimiter != "\t":
                raise InputError(
                    f"{path}, line {numbers[reader.line_num - 1]}: a quote is not closed where it should "
                    f"be ({error}). Mend the quote, or save the table again."
                ) from error
            lines = pc.replace_substring_regex(lines, r'"([^\t"]*)"', r"\1")
    cells = pc.ascii_split_whitespace(lines) if delimiter == " " else pc.split_pattern(lines, delimiter)
    return {"cells": cells, "lines": numbers}


def _with_header(grid: Grid) -> Grid:
    rows = grid.head()
    start, headed = find_start(rows)
    if start and not grid.comments:
        say(f"{grid.path}: the table starts on line {grid.lines[start]}, below a title.")
    if not headed:
        remark = grid.comments[-1] if grid.comments else ""
        header = [cell.strip(' "') for cell in remark.lstrip('"# ').split(grid.delimiter)]
        fits = remark.lstrip('"').startswith("#") and filled(header) >= filled(rows[start]) > 1
        return replace(
            grid[start:], header=header if fits and find_start([header, *rows[start:]]) == (0, True) else []
        )
    header, body = rows[start][: filled(rows[start])], rows[start + 1 :]
    if body and all(filled(row) == len(rows[start]) + 1 for row in body):
        header = ["", *header]  # R leaves the row names without a heading.
    grid = replace(grid[start + 1 :], header=header)
    numbered = [row[0] for row in body] in ([str(at + first) for at in range(len(body))] for first in (0, 1))
    if numbered and not header[0] and len(header) > 2 and grid.share(1, NUMBER) < 1:
        return replace(grid, cells=pc.list_slice(grid.cells, 1), header=header[1:])
    return grid


def split_lists(cells: pd.Series, separator: str) -> pd.Series:
    """One item for each that the cells list, under the cell's index; an empty cell gives one empty item."""
    lists = pc.split_pattern_regex(pa.array(cells.to_numpy(object), pa.string()), separator)
    items = pc.utf8_trim_whitespace(lists.flatten()).to_pandas()
    return items.set_axis(cells.index.repeat(pc.list_value_length(lists).to_numpy()))
