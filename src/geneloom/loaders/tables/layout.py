"""Where a table's title ends and its data start. A first row that may be either header or data is a doubt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import median_high

from geneloom.loaders.identifiers.resolver import looks_like_locus
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.cells import Grid, plain
from geneloom.loaders.tables.numerals import NUMBER

Row = list[str]

_TITLE_ROWS = 20
_JUDGED_COLUMNS = 30
_EVIDENT = 20
"""So many cells of one shape show that a word above them, which has another, is their heading."""
_WORDS = (
    "gene|locus|orf|agi|protein|transcript|probe|node|interactor|symbol|name|alias|synonym|term|go|bin|code"
    "|pathway|function|class|category|label|complex|module|source|target|from|to|regulator|tf|bait|prey"
    "|weight|score|type|interaction|group|orthogroup|hog|family|cluster|member|homolog|ortholog|orthologue"
    "|query|subject|pmid|pubmed|article|year|domain|chr|chrom|chromosome|start|end|sample|time|description"
    "|identifier|accession|annotation|evidence|parent|child|stable|old|new|id"
)
_HEADING = re.compile(
    rf"(({_WORDS})(e?s)?)+|({_WORDS})*(gene|protein|node|interactor|locus|symbol|name|id)[12ab]"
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


def trimmed(row: Row) -> Row:
    """A row without its trailing empty cells."""
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _below(rows: list[Row], place: int) -> list[Row]:
    """Rows that are surely data if any are: the lower half."""
    return [row for row in rows[max(place + 1, len(rows) // 2) :] if row != rows[place]]


def _named(grid: Grid) -> set[str]:
    lists = ([choice] if isinstance(choice, str | int) else choice for choice in grid.chosen.values())
    return {plain(name) for names in lists for name in names if isinstance(name, str)}


def _find_start(rows: list[Row], named: set[str]) -> tuple[int, str]:
    """The first row of the table, and what it is."""
    verdicts: list[str] = []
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


def _judge(row: Row, below: Sequence[Row]) -> str:
    """Whether a row is "data", "like data", a "header" or a "title", by the rows below it; else "unsure"."""
    pairs = [
        (cell, [other[place] for other in below if place < len(other) and other[place] not in MISSING])
        for place, cell in enumerate(row[:_JUDGED_COLUMNS])
        if cell not in MISSING
    ]
    # Letters such as u and v are headings only among headings, and above IDs of another shape.
    letters_count = all(
        is_heading(cell) and column and not _is_alike(cell, column) for cell, column in pairs[:2]
    )
    headings = sum(is_heading(cell) and (len(cell) > 1 or letters_count) for cell, _ in pairs)
    if not below:
        has_values = any(shape(cell) in ("accession", "number") for cell, _ in pairs)
        return "header" if headings and not has_values else "like data"
    width = median_high(map(len, below))
    over_numbers = [cell for cell, column in pairs if column and set(map(shape, column)) == {"number"}]
    is_text = [not re.fullmatch(rf"{NUMBER}|(PMID:)?\d+[;,|].*\d|PMID:\d+", cell) for cell in over_numbers]
    heads_numbers = bool(is_text) and all(is_text)
    if heads_numbers and (len(over_numbers) > 1 or is_heading(over_numbers[0])):
        return "header"
    if _continues(pairs, below):
        return "data"
    if len(pairs) == 1 and row[0] and width > 1 and not (heads_numbers or (width == 2 and headings)):
        return "like data" if shape(row[0]) != "word" and _is_alike(*pairs[0]) else "title"

    others = [(cell, column) for cell, column in pairs if not is_heading(cell)]
    ids = sum(shape(cell) in ("symbol", "accession") and _is_alike(cell, column) for cell, column in others)
    heads_ids = bool(row) and len(row[0]) > 1 and is_heading(row[0]) and not _is_alike(*pairs[0])
    has_corner = bool(row) and not row[0] and len(row) >= width and not ids
    if (heads_numbers and (not ids or len(row) < width)) or headings > ids or heads_ids or has_corner:
        return "header"
    alike = [_is_alike(cell, column) or not column for cell, column in pairs]
    has_accession = any(
        shape(cell) in ("accession", "number") or re.search(r"\d{5}", cell) for cell, _ in pairs
    )
    if not (headings and others) and (all(alike) or (has_accession and (any(alike) or len(row) == width))):
        return "like data"
    is_evident = all(len(column) >= _EVIDENT for _, column in pairs) or all(
        looks_like_locus(cell) for cell in (pairs[0][1] if pairs else ())
    )
    is_words = not any(re.search(r"\d", cell) for cell in row)
    return "header" if is_evident and is_words and not alike[0] and len(row) >= width else "unsure"


def _is_alike(cell: str, column: Row) -> bool:
    return shape(cell) in map(shape, column)


def _continues(pairs: list[tuple[str, Row]], below: Sequence[Row]) -> bool:
    """Whether a cell recurs below, or is of one numbered series with its column."""
    nodes = {cell for other in below for cell in other[:2] if len(cell) == 1 or not is_heading(cell)}
    return any(
        (cell in column and not is_heading(cell))
        or (cell in nodes and place < 2)
        or ((own := series(cell)) and own in map(series, column))
        for place, (cell, column) in enumerate(pairs)
        if shape(cell) != "number"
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
