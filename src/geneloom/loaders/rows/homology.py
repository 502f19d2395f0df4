"""Rows of group and gene, or of gene and homolog.

Where a file keeps species apart, `origin` and `homolog_origin` hold its label for each gene's species.
"""

from __future__ import annotations

import pandas as pd

from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists

MAX_E_VALUE = 1e-5
"""A customary limit for taking two proteins as homologs."""
_NO_GENE = (*MISSING, "*")
"""Proteinortho writes * for a species that has no gene in a group."""


def members_of(cells: pd.Series) -> pd.Series:
    """The genes that cells list, under each cell's line."""
    return split_lists(cells, r"[\s,;\[\]'\"]+").loc[
        lambda genes: (genes != "") | ~genes.index.duplicated(False)
    ]


def group_rows(groups: pd.Series, members: pd.Series, origin: object = None) -> Table:
    """Each member with the group on its line."""
    rows = Table.of(group=groups.loc[members.index].array, gene=members.array, origin=origin).rows
    rows = rows[~rows["gene"].isin(_NO_GENE)]
    return Table(rows, len(rows)).without(rows["group"].isin(MISSING), "no group")


def species_group_rows(grid: Grid, groups: pd.Series) -> Table:
    """Groups from a table that has a column of genes for each species."""
    lists = [members_of(grid.text(column)) for column in grid.roles["gene"]]
    origin = pd.Index(grid.roles["gene"]).astype(str).repeat([len(members) for members in lists])
    return group_rows(groups, pd.concat(lists), origin.array)


def pair_rows(grid: Grid, *, origin: pd.Series | None = None, score: pd.Series | None = None) -> Table:
    """Each gene with each homolog on its line, within any E-value's limit.

    Args:
        origin: The species of each line's genes, if the file says; the role species gives the homologs'.
        score: For the hits of a search: higher is better.
    """
    genes, homologs = (members_of(grid.text(*grid.roles[role])).rename(role) for role in ("gene", "homolog"))
    rows = genes.to_frame().join(homologs)
    species = roles.text_of(grid, "species")
    rows = rows.assign(
        origin="first" if origin is None else origin, homolog_origin="second" if species is None else species
    )
    table = Table(rows if score is None else rows.assign(score=score), len(rows))
    table = table.without(rows[["gene", "homolog"]].isin(_NO_GENE).any(axis=1), "no homolog")
    if (column := roles.column_of(grid, "evalue")) is None:
        return table
    is_weak = pd.Series(grid.numbers(column)[:, 0] > MAX_E_VALUE, grid.lines)
    return table.without(is_weak.loc[table.rows.index], f"E-value above {MAX_E_VALUE:g}")
