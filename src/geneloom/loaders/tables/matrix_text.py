"""Expression in a table of no named format: a matrix that lies either way, or one sample's values."""

from __future__ import annotations

import re

import numpy as np

from geneloom.errors import InputError
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, matches
from geneloom.loaders.tables.layout import is_square
from geneloom.loaders.tables.matrix import Hints, Matrix, check_samples, sample_name
from geneloom.loaders.tables.matrix_columns import NOT_VALUES, sample_columns
from geneloom.loaders.tables.numerals import NUMBER

SUMMARY_ROW = r"N_(unmapped|multimapping|noFeature|ambiguous)|__\w+|MissingGeneID|EWEIGHT"
"""Rows of STAR, HTSeq and Cluster 3.0 that are no genes."""
_TRAIT_ROW = r"(?i)time( ?point)?([ _]?\(?(h|hours|min|days)\)?)?|condition|replicate|batch"


def read_one_sample(grid: Grid) -> Matrix:
    """The roles gene and counts, as a sample that is named for the file."""
    grid = grid[~grid.matches(0, SUMMARY_ROW)]
    [column, *others] = grid.roles["counts"]
    if others:
        raise InputError(f"{grid.path} is one sample's file, so fields.counts takes one column.")
    roles.check_lengths(grid, column + 1)
    return Matrix(grid.numbers(column).T, [sample_name(grid.path)], grid.text(*grid.roles["gene"]).tolist())


def read_table_matrix(grid: Grid, hints: Hints) -> Matrix:
    """A matrix with a header; columns of text describe its rows."""
    if not grid.header:
        if "counts" not in grid.chosen and (
            len(grid.filled) > 3 or (len(grid.filled) == 3 and grid.fits(1, NUMBER))
        ):
            cause = "it has no header of sample names, and is not one sample's counts"
            raise roles.refusal(grid, grid.filled, cause, "header = true", "fields = { counts = 2 }")
        roles.assign(grid, gene=0, counts=grid.filled[-1])
        return read_one_sample(grid)

    roles.check_width(grid)
    if is_square(grid) and not grid.chosen:
        raise InputError(
            f"{grid.path} has the same IDs for rows and columns, so it holds no expression values."
        )
    header = grid.header + [""] * (grid.width - len(grid.header))
    numeric, filled = _numeric_columns(grid), set(grid.filled)
    label = _label_column(grid, numeric)
    is_chosen = roles.is_settled(grid, "counts")
    others = [at for at in range(grid.width) if at != label and (header[at] or at in filled)]
    columns = (
        grid.roles["counts"]
        if is_chosen
        else [at for at in others if at in numeric and not NOT_VALUES.fullmatch(grid.headings[at])]
    )
    if not columns:
        raise InputError(f"{grid.path} has no column of numbers. Check the file and its kind.")
    grid = grid[~grid.matches(label, SUMMARY_ROW)]
    is_trait = grid.matches(label, _TRAIT_ROW)
    notes = tuple(
        f"The row {name} describes the samples, and is left out." for name in grid[is_trait].text(label)
    )
    grid = grid[~is_trait]
    labels = grid.text(label)
    _refuse_long(grid, labels.value_counts().to_numpy(), columns)
    orientation = hints.orient(header[label], labels.tolist(), [header[at] for at in columns])
    if orientation == "genes_in_rows" and not is_chosen:
        if spacers := [header[at] for at in columns if at not in filled]:
            notes += (f"Empty columns are no samples: {', '.join(spacers)}.",)
        columns = [at for at in columns if at in filled]
        columns = [columns[at] for at in sample_columns([header[at] for at in columns], grid.path)]
    roles.assign(grid, counts=columns)
    roles.check_lengths(grid, max(columns) + 1)

    names = [header[at] for at in columns]
    traits = {header[at]: grid.text(at).tolist() for at in sorted(set(others) - set(columns))}
    values = np.vstack([grid[at : at + 1000].numbers(*columns) for at in range(0, len(grid) or 1, 1000)])
    if orientation == "samples_in_rows":
        return Matrix(values, labels.tolist(), names, orientation, header[label], notes, sample_traits=traits)
    check_samples(names, grid.path)
    return Matrix(values.T, names, labels.tolist(), orientation, header[label], notes, gene_names=traits)


def _numeric_columns(grid: Grid) -> set[int]:
    """Those whose first and spread rows are half numbers or more. Any text among them is refused later."""
    spread = grid[:: len(grid) // 50 + 1]
    cells = spread.block(*range(grid.width))
    numbers, missing = (
        matches(cells, pattern).reshape(len(spread), -1).sum(axis=0)
        for pattern in (f"^[<>]? ?({NUMBER})( ?[±%*].*)?$", f"^({'|'.join(map(re.escape, MISSING))}|nan)$")
    )
    return set(np.flatnonzero(2 * numbers >= len(spread) - missing).tolist())


def _label_column(grid: Grid, numeric: set[int]) -> int:
    """The column of IDs: one that is headed as the genes' IDs, else the first unless that holds values."""
    if not roles.is_settled(grid, "gene"):
        first = grid.filled[0]
        headed = [
            at for at in roles.by_heading(grid, roles.GENE[0], "genes?|sample(id)?") if at not in numeric
        ]
        is_id = first in grid.headed("|".join([*roles.GENE, "idref|entrez.*|sample(id)?|time.*|"]))
        if headed and grid.header[first]:
            candidates = headed[:1]
        elif first not in numeric or is_id:
            candidates = [first]
        else:
            candidates = roles.by_heading(grid, *roles.GENE) or [
                at for at in grid.filled if at not in numeric
            ]
        roles.required(grid, "gene", candidates)
    return grid.roles["gene"][0]


def _refuse_long(grid: Grid, repeats: np.ndarray, columns: list[int]) -> None:
    """In a long table each gene has a row for each sample."""
    has_samples = any(at != grid.roles["gene"][0] for at in grid.headed("sample(id|name)?"))
    is_regular = len(repeats) > 1 and np.mean(repeats == repeats.max(initial=0)) > 0.8 and repeats.max() > 1
    if (len(columns) == 1 and (has_samples or is_regular)) or (
        is_regular and len(columns) < len(grid.filled) - 1 and len(columns) < 4
    ):
        raise InputError(
            f"{grid.path} has a row for each gene in each sample. Pivot it, to one column for each sample."
        )
