"""Delimited text as rows of cells. Rows may differ in length, which Arrow's CSV reader does not allow."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geneloom.errors import InputError
from geneloom.loaders.tables.cells import HEAD, Grid, matches

# While lines are split, these stand for a delimiter and for a line break inside a quoted cell.
_HELD_DELIMITER, _HELD_BREAK = "\x1f", "\x1e"
_QUOTED = r'"(?:[^"]|"")*"'
_INVISIBLE = re.compile("[\ufeff\u200b]|\x1b\\[[0-9;]*[mK]")
"""Byte-order marks of joined files, spaces of no width, and a terminal's colours."""
_COMMENT = r'^"?([#!]|```)'
_SPREADSHEET_ERROR = r'^"?#(N/A|[A-Z/0]+[?!])'


def text_grids(path: Path, blocks: Iterator[str], skip: int) -> Iterator[Grid]:
    """The rows of each block of text, less comments, empty lines and the first `skip` lines."""
    line, delimiter, width = 1, "", 0
    comments: list[str] = []
    for text in blocks:
        if not text.isascii() or "\x1b" in text:
            text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text).replace("\xa0", " "))
        *skipped, text = text.split("\n", max(skip + 1 - line, 0))
        line += len(skipped)
        if not delimiter:
            delimiter, width = _find_delimiter(text)
        has_quotes = '"' in text
        held = _hold_quoted(text, delimiter, width) if has_quotes else text
        lines = pc.split_pattern(pa.array([held], pa.string()), "\n").flatten()
        numbers = line + np.arange(len(lines))
        if _HELD_BREAK in held:
            numbers[1:] += np.cumsum(pc.count_substring(lines, _HELD_BREAK).to_numpy())[:-1]
        is_comment = matches(lines, _COMMENT)
        is_comment[is_comment] = ~matches(lines.filter(is_comment), _SPREADSHEET_ERROR)
        is_empty = pc.equal(pc.utf8_trim(lines, ' \t,;"\x1a'), "").to_numpy(zero_copy_only=False)
        kept = np.flatnonzero(~is_comment & ~is_empty)
        above = is_comment[: kept[0]] if len(kept) else is_comment
        comments += _release(lines.take(np.flatnonzero(above)), delimiter).to_pylist()
        if len(kept):
            grid = Grid(
                path, _split(lines.take(kept), delimiter), numbers[kept], delimiter, comments=comments
            )
            yield _unquote(grid) if has_quotes else grid
        line, comments = int(numbers[-1]), [] if len(kept) else comments


def _find_delimiter(text: str) -> tuple[str, int]:
    """The separator that half the first lines have, and their usual number of cells. A space is any run."""
    lines = re.finditer(r'(?m)^(?!"?[#!]|```|[ \t,;"]*$).+', text)
    head = [
        re.sub(r'"[^"\t]*"', "x", line[0][:1_000_000]) for _, line in zip(range(HEAD), lines, strict=False)
    ]
    if not head:
        return "", 0

    def share(mark: str) -> float:
        return sum(mark in line.strip(" ") for line in head) / len(head)

    # Where both occur, the one that ends the first cell separates cells and the other the items of a list.
    likelier = max(";,", key=lambda mark: (share(mark), -(head[-1] + mark).index(mark)))
    delimiter = next((mark for mark in ("\t", likelier, " ") if share(mark) >= 0.5), "\t")
    return delimiter, median_low(line.count(delimiter) for line in head) + 1


def _hold_quoted(text: str, delimiter: str, width: int) -> str:
    """Hide the delimiters and line breaks in quoted cells (RFC 4180), so that a plain split is right.

    Most tab-separated formats have no quoting, so two stray quotes may enclose other cells. Those are told
    by the table's width: a quoted cell never holds a whole row, nor a tab that its line needs.
    """
    mark = f"{delimiter}\n"
    # Quotes that protect nothing are the usual sort, and Arrow rules the others out many times faster.
    if not delimiter or not matches(pa.array([text]), f'(^|[{mark}]) ?"([^"{mark}]|"")*[{mark}]')[0]:
        return text
    opening = rf'"(?:(?<![^{mark}]")|(?<=[{mark}] "))'
    cell = re.compile(rf'{opening}(?:[^"{mark}]|"")*+[{mark}](?:[^"]|"")*+"(?= *(?:[{mark}]|\Z))')

    def hold(match: re.Match[str]) -> str:
        if "\n" in match[0]:
            is_stray = match[0].count(delimiter) >= width - 1
        else:
            start, end = text.rfind("\n", 0, match.start()), text.find("\n", match.end())
            is_stray = delimiter == "\t" and text.count("\t", start + 1, end % (len(text) + 1)) == width - 1
        return (
            match[0] if is_stray else match[0].replace(delimiter, _HELD_DELIMITER).replace("\n", _HELD_BREAK)
        )

    return cell.sub(hold, text)


def _release(cells: pa.Array, delimiter: str) -> pa.Array:
    return pc.replace_substring(pc.replace_substring(cells, _HELD_DELIMITER, delimiter), _HELD_BREAK, " ")


def _split(lines: pa.Array, delimiter: str) -> pa.ListArray:
    if delimiter == " ":
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    return pc.split_pattern(pc.ascii_rtrim(lines, " "), delimiter)


def _unquote(grid: Grid) -> Grid:
    cells = pc.ascii_trim(grid.cells.values, " ")
    opens = pc.starts_with(cells, '"').to_numpy(zero_copy_only=False)
    opened = cells.filter(opens)
    is_closed = matches(opened, f"^{_QUOTED}$")
    if grid.delimiter in ",;" and not is_closed.all():
        row = np.searchsorted(grid.cells.offsets, np.flatnonzero(opens)[~is_closed][0], "right") - 1
        raise InputError(
            f"{grid.path}, line {grid.lines[row]}: a quote is not closed where it should be. "
            "Mend the quote, or save the table again."
        )
    inner = pc.replace_substring(pc.utf8_slice_codeunits(opened, 1, -1), '""', '"')
    cells = pc.replace_with_mask(cells, opens, _release(pc.if_else(is_closed, inner, opened), grid.delimiter))
    rows = pa.ListArray.from_arrays(grid.cells.offsets, cells)
    return Grid(grid.path, rows, grid.lines, grid.delimiter, comments=grid.comments)
