"""Rows of gene, chromosome, start and end, 1-based and inclusive."""

from __future__ import annotations

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.taxa import line_taxa


def position_rows(grid: Grid, *, genes: pd.Series | None = None, is_zero_based: bool = False) -> Table:
    """The spans in the roles chromosome, start and end, of the role gene or of `genes`."""
    spans = grid.numbers(*grid.roles["start"], *grid.roles["end"])
    chromosomes = grid.text(*grid.roles["chromosome"])
    is_unplaced = np.isnan(spans).all(axis=1) | chromosomes.isin(MISSING).to_numpy()
    spans[is_unplaced] = 0
    wrong = np.flatnonzero(~((spans >= 0) & (spans < 2**53) & (spans == spans.round())).all(axis=1))
    if len(wrong):
        raise InputError(
            f"{grid.path}, line {grid.lines[wrong[0]]}: start and end must be whole numbers of bases."
        )
    first, last = np.sort(spans, axis=1).astype(np.int64).T
    genes = grid.text(*grid.roles["gene"]) if genes is None else genes
    table = Table.of(
        gene=genes, chromosome=chromosomes, start=first + is_zero_based, end=last, taxon=line_taxa(grid)
    )
    return table.without(is_unplaced, "no position")
