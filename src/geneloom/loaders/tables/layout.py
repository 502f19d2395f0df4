"""Telling from a table's first rows what separates its cells, and where its title ends and its data start."""

from __future__ import annotations

import csv
import re
from collections import Counter
from statistics import mean

from geneloom.loaders.table import MISSING

Row = list[str]

NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)*[.,]?|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?", re.IGNORECASE)
_TITLE_ROWS = 20
_HEADING = re.compile(
    r"(gene|locus|protein|transcript|probe|node|interactor|symbol|name|alias|synonym|term|go|bin|code|source"
    r"|target|from|to|regulator|weight|score|type|interaction|group|orthogroup|family|homolog|ortholog|query"
    r"|subject|pmid|pubmed|article|year|domain|chrom|chromosome|start|end|sample|description|identifier"
    r"|annotation|evidence|parent|stable|id)+(e?s|[12ab])?"
)


def plain(heading: str) -> str:
    """A heading without case, spaces and punctuation.

    >>> plain(" #Gene stable_ID")
    'genestableid'
    """
    return re.sub(r"[\W_]", "", heading.lower())


def outline(cell: str) -> str:
    """What IDs of one sort have in common: runs of capitals, of small letters and of digits.

    >>> outline("Sotub02g017600.1")
    'Aa9a9.9'
    """
    return re.sub(r"\d+", "9", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", cell)))


def find_delimiter(lines: list[str]) -> str:
    """The separator of cells; a space stands for any run of white space."""

    def fit(delimiter: str) -> tuple[float, int]:
        widths = [len(next(csv.reader([line[:100_000]], delimiter=delimiter))) for line in lines]
        split = [width for width in widths if width > 1]
        return len(split) / len(lines), max(Counter(split).values(), default=0)

    if fit("\t")[0] >= 0.5:
        return "\t"
    best = max(";,", key=fit)
    if fit(best)[0] >= 0.5:
        return best
    return " " if fit(" ")[0] >= 0.5 else "\t"


def filled(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def find_start(rows: list[Row]) -> tuple[int, bool]:
    """The first row below any title, and whether it is a header."""
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        below = rows[place + 1 :]
        if not _is_title(row, below):
            return place, _is_header(row, below)
    return 0, False


def _column(rows: list[Row], place: int) -> Row:
    return [row[place] for row in rows if place < len(row) and row[place] not in MISSING]


def _is_heading(cell: str) -> bool:
    return bool(_HEADING.fullmatch(plain(cell)) or re.search(r"([a-z]ID|[ _.][iI][dD])$", cell))


def _headings(row: Row, below: list[Row]) -> int:
    """How many cells read as headings, in columns whose other cells do not (as gene1, gene2 would)."""
    nodes = {cell for other in below for cell in other[:3] if cell[-1:] in "12AB"}
    return sum(
        _is_heading(cell)
        and cell not in nodes
        and sum(map(_is_heading, column[:20])) <= len(column[:20]) // 10
        for place, cell in enumerate(row[:50])
        for column in [_column(below, place)]
    )


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether the first cell is an ID like those under it."""
    firsts = _column(below, 0)
    return row[0] in firsts or ("9" in outline(row[0]) and outline(row[0]) in map(outline, firsts))


def _continues(row: Row, below: list[Row]) -> bool:
    """Whether some cell differs from one under it only in its digits, as gene1 does from gene2."""

    def series(cell: str) -> str:
        return re.sub(r"\d+", "9", cell)

    return any(
        "9" in series(cell)
        and not NUMBER.fullmatch(cell)
        and series(cell) in map(series, _column(below[:20], place))
        for place, cell in enumerate(row[:20])
    )


def _is_title(row: Row, below: list[Row]) -> bool:
    if not below:
        return False
    widths = [filled(other) for other in below]
    usual = sorted(widths)[len(widths) // 2]
    if filled(row) == 1 and usual > 1:
        return True
    if _is_data(row, below) or _continues(row, below):
        return False
    own = _headings(row, below[_TITLE_ROWS:] or below[-1:])
    if any(
        filled(other) >= usual and not _is_data(other, rest) and _headings(other, rest) > own
        for place, other in enumerate(below[:4])
        for rest in [below[place + 1 :]]
        if rest
    ):
        return True
    # Prose falls apart into a number of cells that no row of the table has.
    cells = {cell for other in below for cell in other}
    is_prose = any(re.search("[a-z]{3}", cell) for cell in row) and not any(
        cell in cells for cell in row if cell
    )
    is_uniform = len(set(widths[len(widths) // 2 :])) == 1
    return is_prose and is_uniform and not usual - 1 <= filled(row) <= max(map(len, below)) and not own


def _is_header(row: Row, below: list[Row]) -> bool:
    if not below:
        return 2 * _headings(row, below) >= filled(row)
    if _continues(row, below):
        return False
    if _headings(row, below) or not row[0]:
        return True
    if _is_data(row, below) or (
        re.search(r"\d", row[0]) and any(re.search(r"\d{4}", cell) for cell in row[1:2])
    ):
        return False
    columns = [(cell, _column(below, place)) for place, cell in enumerate(row[:50]) if cell not in MISSING]
    if any(
        column and all(map(NUMBER.fullmatch, column)) > bool(NUMBER.fullmatch(cell))
        for cell, column in columns
    ):
        return True
    # Words above a column of IDs, such as the names of two species.
    cells = {cell for other in below for cell in other}
    firsts = _column(below, 0)
    return (
        not any(re.search(r"\d", cell) or cell in cells for cell in row if cell)
        and bool(firsts)
        and mean(bool(re.search(r"\d{3}", cell)) or cell.isupper() > row[0].isupper() for cell in firsts)
        > 0.9
    )
