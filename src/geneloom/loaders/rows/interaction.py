"""Rows of source, target, type and weight; text is categorical, and rows are indexed by line."""

from __future__ import annotations

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid

_YES, _NO = r"(?i)1|1\.0|t|true|y|yes|directed", r"(?i)0|0\.0|f|false|n|no|undirected|-|NA|"


def interaction_rows(grid: Grid, **columns: object) -> Table:
    """The interactions in the roles source and target, with those of type, weight and directed.

    Args:
        columns: Values for each row, in place of a role's cells or besides them.
    """
    roles.assign(grid, type=None, weight=None, directed=None)
    kind, weight, directed = (roles.column_of(grid, role) for role in ("type", "weight", "directed"))
    ends = {end: grid.categories(grid.roles[end][0]) for end in ("source", "target") if end not in columns}
    rows = pd.DataFrame(ends, grid.lines).assign(
        type=pd.Categorical([""]).repeat(len(grid)) if kind is None else grid.categories(kind),
        weight=1.0 if weight is None or "weight" in columns else grid.numbers(weight)[:, 0],
    )
    rows = rows.assign(**columns).astype(dict.fromkeys(["source", "target", "type"], "category"))
    if rows["type"].cat.categories.isin(MISSING[1:]).any():
        rows["type"] = rows["type"].astype(object).mask(rows["type"].isin(MISSING), "").astype("category")
    if directed is not None:
        rows["directed"] = flags(grid, directed)
    first = ["source", "target", "type", "weight"]
    return Table(rows[first + [name for name in rows if name not in first]], len(rows))


def flags(grid: Grid, column: int) -> np.ndarray:
    """A column of yes and no."""
    is_yes = grid.matches(column, _YES)
    if len(odd := grid[~is_yes & ~grid.matches(column, _NO)].text(column)):
        raise InputError(
            f"{grid.path}, line {odd.index[0]}, column {grid.label(column)}: "
            f"write {odd.iloc[0]} as true or false."
        )
    return is_yes


def within_species(table: Table, first: pd.Series, second: pd.Series) -> Table:
    """Only the interactions whose two ends have the same taxon, which becomes their `taxon`."""
    table.rows["taxon"] = first
    return table.without((first != second).loc[table.rows.index], "between two species")
