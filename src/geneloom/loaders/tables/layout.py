"""Where a table's title ends and its data start. A first row that may be either header or data is a doubt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import median_high
from typing import Literal, NamedTuple

from geneloom.loaders.identifiers.resolver import looks_like_locus
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.cells import Grid, plain
from geneloom.loaders.tables.numerals import NUMBER

Row = list[str]
Verdict = Literal["data", "like data", "header", "title", "unsure"]
"""What a row is. "data" is certain, so no row below it can be the header."""

_TITLE_ROWS = 20
_JUDGED_COLUMNS = 30
_EVIDENT = 20
"""So many cells of one shape show that a word above them, which has another, is their heading."""
_NUMBERS = re.compile(rf"{NUMBER}|(PMID:)?\d+[;,| ].*\d|PMID:\d+")
_WORDS = (
    "gene|locus|orf|agi|protein|transcript|probe|node|interactor|symbol|name|alias|synonym|term|go|bin|code"
    "|pathway|function|class|category|label|complex|module|source|target|from|to|regulator|tf|bait|prey"
    "|weight|score|type|interaction|group|orthogroup|hog|family|cluster|member|homolog|ortholog|orthologue"
    "|query|subject|pmid|pubmed|article|year|domain|chr|chrom|chromosome|start|end|sample|time|description"
    "|identifier|accession|annotation|evidence|parent|child|participant|stable|old|new|id"
)
_HEADING = re.compile(
    rf"(({_WORDS})(e?s)?)+|({_WORDS})*(gene|protein|node|interactor|participant|locus|symbol|name|id)[12ab]"
    r"|(v|x|var|col|column)\d|[abuvxy]"
)
"""The words that head columns. The last two forms are the names that R, pandas and NetworkX give."""


def frame(grid: Grid, header: bool | None, *, has_title: bool) -> Grid:
    """The rows below any title and header, with the header as `header`.

    Args:
        header: Whether the table has a header, if the user says.
        has_title: Whether there may be rows above the table.
    """
    rows = [trimmed(row) for row in grid.head()]
    start, verdict = _find_start(rows, _named(grid)) if has_title else (0, _judge(rows[0], _below(rows, 0)))
    notes = grid.notes
    if start:
        title = " ".join(filter(None, rows[0]))[:60]
        notes += (f"The table starts on line {grid.lines[start]}, below a title ({title}).",)
    grid = replace(grid, bare=grid, notes=notes)
    remark = _commented_header(grid, rows[start:]) if header is not False else []
    if remark and verdict != "header":
        return replace(grid[start:], header=remark)
    if not (verdict == "header" if header is None else header):
        doubt = _doubt(grid, start, rows[start]) if verdict == "unsure" and header is None else ""
        return replace(grid[start:], doubt=doubt)
    names, body = grid[start:].head(1)[0], rows[start + 1 :]
    if body and all(len(row) == len(names) + 1 for row in body):
        names = ["", *names]  # R leaves the row names without a heading.
    return replace(grid[start + 1 :], header=trimmed(names))


@lru_cache(maxsize=4096)
def is_heading(cell: str) -> bool:
    """Whether a cell is made of the words that head columns, or ends as "Entrez ID" does.

    >>> is_heading("Gene stable ID"), is_heading("athID"), is_heading("DNA repair")
    (True, True, False)
    """
    return len(cell) < 60 and bool(
        _HEADING.fullmatch(plain(cell)) or re.search(r"([a-z]ID|[ _.](ID|id|Id))s?$", cell)
    )


@lru_cache(maxsize=4096)
def shape(cell: str) -> str:
    """The coarse sort of a cell, which the cells of one column share."""
    if re.fullmatch(NUMBER, cell):
        return "number"
    if re.search(r"\d{3}", cell) and not re.match(r"[\d./-]{8}", cell):
        return "labelled accession" if " " in cell else "accession"
    if len(cell) == 1:
        return "letter"
    return "symbol" if cell.isupper() else "word"


def series(cell: str) -> str | None:
    """What numbered IDs of one series have in common.

    >>> series("AT1G01010.2"), series("geneB"), series("MYC"), series("0.5")
    ('AT9G9.9', 'gene9', None, None)
    """
    numbered = re.sub(r"\d+|(?<=[a-z]{3})[A-Z]$", "9", cell[:100])
    return numbered if "9" in numbered and not re.fullmatch(NUMBER, cell) else None


def is_square(grid: Grid) -> bool:
    """Whether a table's headings are also its first column, as in a matrix of genes by genes."""
    headings = set(grid.header[1:500])
    return len(headings & set(grid[:500].text(0))) > max(len(headings) / 2, 1)


def trimmed(row: Row) -> Row:
    """A row without its trailing empty cells."""
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _below(rows: list[Row], place: int) -> list[Row]:
    """Rows that are surely data if any are: the lower half."""
    return [row for row in rows[max(place + 1, len(rows) // 2) :] if row != rows[place]]


def _named(grid: Grid) -> set[str]:
    lists = ([choice] if isinstance(choice, str | int) else choice for choice in grid.chosen.values())
    return {plain(name) for names in lists for name in names if isinstance(name, str)}


def _find_start(rows: list[Row], named: set[str]) -> tuple[int, Verdict]:
    """The first row of the table, and what it is."""
    verdicts: list[Verdict] = []
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        if named and named <= set(map(plain, row)):
            return place, "header"
        verdicts.append(_judge(row, _below(rows, place)))
        if verdicts[-1] == "data":
            break
    for place in reversed(range(len(verdicts))):
        cells = set(rows[place]) - {""}
        is_fullest = all(len(set(above) - {""}) < len(cells) for above in rows[:place])
        if verdicts[place] == "header" and (is_fullest or 2 * sum(map(is_heading, cells)) > len(cells)):
            return place, "header"
    start = next((place for place, verdict in enumerate(verdicts) if verdict != "title"), 0)
    return start, verdicts[start]


class _Cell(NamedTuple):
    """A cell of the row that is judged, with the cells below it."""

    text: str
    column: Row

    @property
    def is_alike(self) -> bool:
        return shape(self.text) in map(shape, self.column)

    @property
    def is_over_numbers(self) -> bool:
        return bool(self.column) and all(shape(cell) == "number" for cell in self.column)

    @property
    def is_value(self) -> bool:
        """Whether it is a number or has a long one in it, which few headings do."""
        return shape(self.text) in ("accession", "number") or bool(re.search(r"\d{5}", self.text))


def _judge(row: Row, below: Sequence[Row]) -> Verdict:
    """What a row is, by the rows below it."""
    cells = [
        _Cell(text, [other[place] for other in below if place < len(other) and other[place] not in MISSING])
        for place, text in enumerate(row[:_JUDGED_COLUMNS])
        if text not in MISSING
    ]
    if not below or not cells:
        has_headings = any(is_heading(cell.text) and len(cell.text) > 1 for cell in cells)
        return "header" if has_headings and not any(cell.is_value for cell in cells) else "like data"
    width = median_high(map(len, below))
    over_numbers = [cell.text for cell in cells if cell.is_over_numbers]
    heads_numbers = bool(over_numbers) and not any(map(_NUMBERS.fullmatch, over_numbers))
    if heads_numbers and (len(over_numbers) > 1 or is_heading(over_numbers[0])):
        return "header"
    if _continues(cells, below):
        return "data"
    if len(row) == 1 < width and not (heads_numbers or (width == 2 and is_heading(row[0]))):
        return "like data" if shape(row[0]) != "word" and cells[0].is_alike else "title"
    return _weigh(row, cells, width, heads_numbers)


def _weigh(row: Row, cells: list[_Cell], width: int, heads_numbers: bool) -> Verdict:
    """What a row is that nothing settles outright: its headings speak for a header, and its IDs against."""
    first = cells[0]
    # Letters such as u and v are headings only among headings, and above IDs of another shape.
    has_letters = all(is_heading(cell.text) and cell.column and not cell.is_alike for cell in cells[:2])
    headings = [cell for cell in cells if is_heading(cell.text) and (len(cell.text) > 1 or has_letters)]
    alike = [cell for cell in cells if cell.is_alike or not cell.column]
    ids = [
        cell
        for cell in alike
        if cell not in headings and shape(cell.text) in ("symbol", "accession") and cell.column
    ]
    numbers = [cell for cell in cells if cell.is_over_numbers and cell.is_alike]
    signs_of_a_header = (
        len(headings) > len(ids) + len(numbers),
        first in headings and not first.is_alike,
        heads_numbers and (not ids or len(row) < width),
        not row[0] and len(row) >= width and not ids,  # The corner of a matrix
        row == [str(place) for place in range(width)] and not first.is_alike,  # pandas' names
    )
    if any(signs_of_a_header):
        return "header"
    has_ids = any(
        cell.is_value and (alike or (len(row) == width and shape(cell.text) != "number")) for cell in cells
    )
    if len(headings) in (0, len(cells)) and (len(alike) == len(cells) or has_ids):
        return "like data"
    is_evident = all(len(cell.column) >= _EVIDENT for cell in cells) or all(
        map(looks_like_locus, first.column)
    )
    is_words = not any(re.search(r"\d", text) for text in row)
    return "header" if is_evident and is_words and first not in alike and len(row) >= width else "unsure"


def _continues(cells: list[_Cell], below: Sequence[Row]) -> bool:
    """Whether a cell recurs below, or is of one numbered series with its column."""
    nodes = {text for other in below for text in other[:2] if len(text) == 1 or not is_heading(text)}
    return any(
        text in column
        or (text in nodes and place < 2)
        or ((own := series(text)) and own in map(series, column))
        for place, (text, column) in enumerate(cells)
        if shape(text) != "number"
    )


def _commented_header(grid: Grid, rows: list[Row]) -> Row:
    """The last comment, if it is a header such as `#gene<TAB>term`."""
    remark = grid.comments[-1].lstrip('"') if grid.comments else ""
    text = remark.lstrip("# ")
    row = [cell.strip(' "') for cell in text.split(None if grid.delimiter == " " else grid.delimiter)]
    row, width = trimmed(row), median_high(map(len, rows))
    if grid.delimiter == " " and (
        len(row) != width or (remark[1:2] == " " and not all(map(is_heading, row)))
    ):
        return []  # Any sentence falls apart at its spaces.
    is_table_wide = remark.startswith("#") and len(row) > max(width // 2, 1)
    return row if is_table_wide and _judge(row, rows) == "header" else []


def _doubt(grid: Grid, start: int, row: Row) -> str:
    line = grid.lines[start]
    return (
        f"{grid.path}, line {line}: {', '.join(row[:6])} may be a header, a title or data. "
        "Say which, with one of these in the source:"
        f"\n    header = true\n    header = false\n    skip = {line}"
    )
