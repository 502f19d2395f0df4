"""Which column plays which role: the user's choice, else the one candidate, else a refusal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from geneloom.errors import InputError, suggest
from geneloom.loaders.identifiers.resolver import looks_like_locus
from geneloom.loaders.tables.cells import Column, Grid, plain
from geneloom.loaders.tables.layout import series
from geneloom.loaders.tables.numerals import NUMBER

GENE = (
    r"(ensembl|query)?gene(stable)?(id|identifier)s?|locus(id|name|tag|identifier)|agi(code|id)|ensg",
    r"genes?|orf|locus|agi|systematic(name|id)|nodeid|identifier|id|query(id|name)?|seq(uence)?(id|name)",
    r"transcript(stable)?(id|name)?",
    r"protein(stable)?(id|accession)?",
    r"probe(set)?(id)?",
    r"genename|(gene)?symbol",
    r"name",
)
"""Headings of a column of genes, best first."""
TAXON = "(ncbi)?tax(on|onomy)?(id)?|organismid"

_JUDGED = 50
_LISTS = ("term", "alias", "counts", "domain", "qualifier")
_SHOWN = 12
_WORDS = r".*[^\s,;|/] +[^\s,;|/].*"


def named(grid: Grid, column: Column) -> int:
    """The column that a user named or numbered."""
    places = (
        [column - 1]
        if isinstance(column, int)
        else [at for at, own in enumerate(grid.header) if own == column]
    )
    places = places or [at for at, own in enumerate(grid.headings) if own == plain(str(column))]
    if len(places) > 1:
        raise InputError(
            f"{grid.path} has {len(places)} columns headed {column}. Name the one by its number."
        )
    if not places or places[0] >= grid.width:
        raise InputError(
            f"{grid.path} has no column {column}.{suggest(str(column), grid.header)} Its columns are:"
            f"{_listing(grid, range(grid.width))}"
        )
    return places[0]


def assign(grid: Grid, **defaults: int | Sequence[int] | None) -> None:
    """Give roles their columns, from 0, unless the user chose others or they have theirs already."""
    for role, default in defaults.items():
        if role in grid.roles:
            continue
        choice = grid.chosen.get(role)
        if choice is None:
            grid.roles[role] = (
                [] if default is None else [default] if isinstance(default, int) else [*default]
            )
        elif isinstance(choice, str | int):
            grid.roles[role] = [named(grid, choice)]
        elif len(choice) == 1 or (choice and role in _LISTS) or role == "weight":
            grid.roles[role] = [named(grid, column) for column in choice]
        else:
            raise InputError(f"{grid.path}: fields.{role} takes one column, not a list of {len(choice)}.")


def is_settled(grid: Grid, role: str) -> bool:
    """Whether a role has its columns, from the user or from an earlier block of the file."""
    if role in grid.chosen:
        assign(grid, **{role: None})
    return role in grid.roles


def unused(grid: Grid) -> list[int]:
    """The filled columns that have no role yet."""
    taken = {
        column
        for role in {*grid.chosen, *grid.roles}
        if is_settled(grid, role)
        for column in grid.roles[role]
    }
    return [column for column in grid.filled if column not in taken]


def candidates(grid: Grid) -> list[int]:
    """Those of the `unused` columns that are judged by their cells."""
    return unused(grid)[:_JUDGED]


def by_heading(grid: Grid, *patterns: str) -> list[int]:
    """The columns without a role whose heading fits the earliest pattern that fits any."""
    taken = set(grid.filled) - set(unused(grid))
    matches = ([column for column in grid.headed(pattern) if column not in taken] for pattern in patterns)
    return next(filter(None, matches), [])


def optional(grid: Grid, role: str, fitting: Sequence[int]) -> int | None:
    """Give a role the user's column, else the only one that fits, else none. Several are refused."""
    if not is_settled(grid, role):
        if len(fitting) > 1:
            raise ambiguity(grid, fitting, role)
        assign(grid, **{role: fitting})
    return column_of(grid, role)


def required(grid: Grid, role: str, fitting: Sequence[int]) -> int:
    """As `optional`, for a role that the reader cannot do without."""
    if (column := optional(grid, role, fitting)) is None:
        raise ambiguity(grid, [], role)
    return column


def column_of(grid: Grid, role: str) -> int | None:
    """The first column that has a role."""
    return next(iter(grid.roles.get(role, ())), None)


def text_of(grid: Grid, role: str) -> pd.Series | None:
    """The cells of a role, indexed by line, if any column has it."""
    return grid.text(*grid.roles[role]) if grid.roles.get(role) else None


def holds_ids(grid: Grid, column: int) -> bool:
    """Whether a column may hold genes or lists of them: not prose, scores, flags or a few repeated labels."""
    cells = grid.sample(column)
    is_varied = len(cells) == 1 or len(set(cells)) > min(max(len(cells) / 20, 1), 3)
    is_fraction = grid.share(column, NUMBER) > 0.5 > grid.share(column, r"\d+")
    return is_varied and not (
        is_fraction or grid.fits(column, r"\d{1,2}|.|[a-z]+") or grid.share(column, _WORDS) > 0.5
    )


def holds_loci(grid: Grid, column: int) -> bool:
    """Whether most of a column's cells start with an ID that is plainly a genome project's locus."""
    cells = grid.sample(column)[:200]
    return (
        sum(bool(looks_like_locus(cell.partition(",")[0].rpartition(":")[2])) for cell in cells)
        > len(cells) / 2
    )


def share_ids(grid: Grid, first: int, second: int) -> bool:
    """Whether a quarter of a column's cells are in another, or belong to its series of numbered IDs."""
    cells, others = grid.sample(first), grid.sample(second)
    own = {series(cell) for cell in cells if sum(map(str.isdigit, cell)) > 3} - {None} | set(cells)
    return sum(cell in own or series(cell) in own for cell in others) > len(others) / 4


def gene_column(grid: Grid, *, default: int | None = None) -> int:
    """The column of genes: by its heading, else the `default`, else the only one left that holds IDs."""
    if not is_settled(grid, "gene"):
        headed = by_heading(grid, *GENE)
        # Beside another column of genes, whole numbers under "ID" count the rows.
        headed = [at for at in headed if grid.headings[at] != "id" or not grid.fits(at, r"\d+")]
        headed = headed or by_heading(grid, *GENE[2:]) or by_heading(grid, "id")
        free = candidates(grid)
        others = [at for at in free if at == default] or [
            at for at in free if len(free) == 1 or holds_ids(grid, at)
        ]
        check_ids(grid, required(grid, "gene", headed or others), "gene")
    return grid.roles["gene"][0]


def check_ids(grid: Grid, column: int, role: str) -> None:
    """Refuse a column of genes that the reader chose, if it holds something else."""
    if role in grid.chosen:
        return
    faults = {
        r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+": "holds numbers, not genes",
        r"GO:\d{7}.*": "holds GO terms, not genes",
        _WORDS: "holds several words in a cell, as if separators were mixed",
    }
    for pattern, fault in faults.items():
        if grid.share(column, pattern) > 0.5:
            raise ambiguity(grid, [], role, cause=f"column {grid.label(column)} {fault}")


def ambiguity(grid: Grid, fitting: Sequence[int], *roles: str, cause: str = "") -> InputError:
    """The refusal of a table whose columns do not settle some roles, with the line of TOML that does."""
    what = " and the ".join(roles)
    if len(fitting) >= len(roles):
        cause = cause or f"more than one column could be the {what}"
        example: list[Any] = [grid.label(column) for column in fitting]
    else:
        cause, example = cause or f"it has no column for the {what}", ["..."] * len(roles)
    fields = {role: choice for role, choice in grid.chosen.items() if role != "weight"}
    fields |= dict(zip(roles, example, strict=False))
    line = ", ".join(f"{role} = {json.dumps(choice, ensure_ascii=False)}" for role, choice in fields.items())
    return refusal(grid, fitting or range(grid.width), cause, f"fields = {{ {line} }}")


def refusal(grid: Grid, columns: Iterable[int], cause: str, *settings: str) -> InputError:
    """A refusal that shows some columns, and settings of which any one would settle the reading."""
    lines = "\nor\n".join(f"    {setting}" for setting in settings)
    return InputError(
        f"{grid.path}: {cause}.{_listing(grid, columns)}\n"
        f"Check the file and its kind, or say in the source what is meant, as in:\n{lines}"
    )


def _listing(grid: Grid, columns: Iterable[int]) -> str:
    listed, text = list(columns), ""
    for column in listed[:_SHOWN]:
        heading = f" {grid.header[column]}" if column < len(grid.header) else ""
        examples = ", ".join(cell[:30] for cell in list(dict.fromkeys(grid.sample(column)))[:3])
        text += f"\n  column {column + 1}{heading}: {examples or '(empty)'}"
    return text + (f"\n  and {len(listed) - _SHOWN} more" if len(listed) > _SHOWN else "")


def check_width(grid: Grid) -> None:
    """Refuse rows that outgrow the header, as their cells may have shifted, unless the user chose columns."""
    if grid.header and not grid.chosen and grid.width > len(grid.header):
        beyond = [column for column in unused(grid) if column >= len(grid.header)]
        if beyond:
            raise InputError(
                f"{grid.path}, line {grid.onward(beyond[0]).index[0]} has more cells than the header has "
                "names. Name every column and quote cells that hold the separator, or choose the columns "
                "with `fields`."
            )


def check_flags(grid: Grid, columns: Sequence[int]) -> None:
    """Refuse a table whose only other column says yes or no, as the rows that say no may not hold."""
    is_flag = len(columns) == 1 and grid.fits(columns[0], "(?i)[01]|yes|no|true|false")
    if is_flag and not grid.chosen and len(set(grid.sample(columns[0]))) > 1:
        raise InputError(
            f"{grid.path}: column {grid.label(columns[0])} may say which rows hold. Keep only those "
            "that do, or name the columns with `fields` to read them all."
        )


def check_lengths(grid: Grid, width: int, what: str = "the table") -> None:
    """Refuse rows of fewer than `width` cells."""
    if len(short := grid.lines[grid.lengths < width]):
        raise InputError(
            f"{grid.path}, line {short[0]} has fewer than the {width} cells of {what}. The file may be "
            "truncated, or the row may be a note; mend or remove it."
        )


def accounted(result: Any, grid: Grid, format_name: str, *, is_first: bool = True) -> Any:
    """A table or matrix with the account of how it was read: its format, used columns and unused ones."""
    if idle := [role for role in grid.chosen if role not in grid.roles]:
        raise InputError(
            f"{grid.path} is read as {format_name}, where fields.{idle[0]} has no effect. Remove it, "
            'or set format = "table".'
        )
    columns = {role: _span(grid, places) for role, places in grid.roles.items() if places}
    # The later blocks of a long table can only add columns beyond the header.
    idle_columns = unused(grid) if is_first or grid.width > len(grid.header) else []
    return replace(
        result,
        format=format_name,
        columns=columns | result.columns,
        unused=tuple(_name(grid, column) for column in idle_columns),
        notes=(*grid.notes, *result.notes),
    )


def _name(grid: Grid, column: int) -> str:
    label = grid.label(column)
    return label if isinstance(label, str) else f"column {label}"


def _span(grid: Grid, columns: list[int]) -> str:
    if len(columns) > 4:
        return f"{_name(grid, columns[0])} to {_name(grid, columns[-1])}"
    return ", ".join(_name(grid, column) for column in columns)
