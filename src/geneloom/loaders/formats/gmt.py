"""Gene sets in GMT: on each line a set's name, a description that many files leave out, and its genes."""

from __future__ import annotations

import re
from dataclasses import replace

import pandas as pd

from geneloom.loaders.formats.format import Format
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists
from geneloom.loaders.tables.layout import is_heading, series
from geneloom.loaders.tables.text import is_named
from geneloom.loaders.terms import DOTTED, GO

_TERM = rf".*{GO}.*|{DOTTED}[ _].+|\d+\.[\d.]+"
_NO_DESCRIPTION = r"https?:.*|(?i:n/?a)"


def _recognise(grid: Grid) -> bool:
    if is_named(grid.path, ".gmt"):
        return True
    # Under another name, a run of genes must follow MSigDB's address or a term's code.
    is_run = len(grid.filled) > 3 and len(grid.header) < 3 and not grid.chosen and grid.share(2, _TERM) == 0
    return is_run and (grid.fits(1, "https?:.*") or (grid.fits(0, _TERM) and len(set(grid.lengths)) > 1))


def _read(grid: Grid) -> Table:
    sets = grid.bare or grid
    if grid.header and all(map(is_heading, filter(None, grid.header))):
        sets = grid
    roles.assign(grid, term=0)
    if not roles.is_settled(grid, "gene"):
        roles.assign(grid, gene=2 if _is_described(sets) else 1)
    first = grid.roles["gene"][0]
    grid.roles["gene"] = list(range(first, sets.width))
    roles.assign(grid, name=1 if first > 1 else None)

    labels, genes = sets.text(*grid.roles["term"]), sets.onward(first)
    if any(sets.share(column, ".*,.*") for column in range(first, first + 2)):
        # Enrichr puts a weight after each gene, and some files join the genes with commas.
        genes = split_lists(
            genes.str.replace(r",[\d.]+$", "", regex=True) if sets.fits(first, r".+,\d\.\d+") else genes, ","
        )
    table = Table.of(gene=genes.array, term=labels.loc[genes.index].array)
    names = sets.text(*grid.roles["name"]) if grid.roles["name"] else pd.Series("", labels.index)
    return replace(
        table,
        terms=pd.DataFrame({"term": labels, "name": names.mask(names.str.fullmatch(_NO_DESCRIPTION), "")}),
    )


def _is_described(sets: Grid) -> bool:
    """Whether column 2 holds descriptions and not genes, by the genes in the columns after it."""
    labels, seconds, rest = sets.text(0), sets.text(1), sets.onward(2)
    cells = seconds[~seconds.isin(MISSING) & ~seconds.str.fullmatch(_NO_DESCRIPTION)]
    if cells.empty or rest.empty:
        return cells.empty
    genes = set(rest.iloc[:: len(rest) // 5000 + 1])
    if len(cells) > 2 and not cells.isin(rest).any():
        # One word or one series of IDs that no gene shares, or no recurrence where the other genes recur.
        is_apart = len(own := {series(cell) or cell for cell in cells}) == 1 and own.isdisjoint(
            map(series, genes)
        )
        if is_apart or (len(cells) >= 20 and rest.duplicated(keep=False).mean() > 0.5):
            return True
    sorts = set(map(_sort, genes))
    is_gene = cells.map(_sort).isin(sorts) & ~cells.str.contains(" ") & (cells != labels[cells.index])
    share = is_gene.sum() / len(sets)
    if 0.2 < share < 0.8:
        cause = "column 2 may hold each set's description or its first gene"
        raise roles.refusal(sets, [1, 2], cause, "fields = { gene = 2 }", "fields = { gene = 3 }")
    return bool(share <= 0.2)


def _sort(name: str) -> str | None:
    """What genes of one sort share: the series of numbered IDs, or the letter case of symbols."""
    if re.search(r"\d{4}", name):
        return series(name)
    return "capitals" if name.isupper() else "capitalised" if name[0].isupper() else "small letters"


GMT = Format("gmt", "a GMT file of gene sets", _recognise, {"annotations": _read})
