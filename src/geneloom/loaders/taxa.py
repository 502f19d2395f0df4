"""Keeping one species of a file that lists several, whose genes may share their symbols.

Until then, a table's `rows` and `names` may have a column `taxon`: NCBI's number, or 0 where none is given.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid

OTHER_TAXON = "another taxon"
_MAIN_SHARE = 0.95
"""A file is one species' if so many rows are. A species' own files have a few of strains and viruses."""
_TAXON = r"^(?:[A-Za-z_]+:)?(-?\d{1,9})\b"


def taxon_columns(grid: Grid) -> list[int]:
    """Those of a plain table: one, or one for each end of an interaction."""
    headed = roles.by_heading(grid, f"({roles.TAXON})(interactor)?[12ab]?")
    return [column for column in headed if grid.fits(column, f"{_TAXON}.*")]


def taxa_in(cells: pd.Series, pattern: str = _TAXON) -> pd.Series:
    """The taxon that each cell starts with, as 9606 or NCBITaxon:9606; else 0."""
    codes, labels = pd.factorize(cells)
    taxa = pd.Series(labels, dtype=str).str.extract(pattern, expand=False).fillna("0").astype(np.int32)
    return pd.Series(taxa.to_numpy()[codes], cells.index)


def line_taxa(grid: Grid) -> pd.Series | None:
    """Each line's taxon, if a column has that role."""
    column = roles.column_of(grid, "taxon")
    return None if column is None else taxa_in(grid.categories(column))


def keep_taxon(table: Table, path: Path, taxon: int) -> Table:
    """Only the rows and names of one NCBI taxon."""
    if "taxon" not in getattr(table, "rows", ()):
        raise InputError(f"{path} has no column of NCBI taxa, so `taxon` has no effect. Remove that setting.")
    if table.names is not None and "taxon" in table.names:
        table = replace(table, names=table.names[table.names["taxon"] == taxon])
    return table.without(table.rows["taxon"] != taxon, OTHER_TAXON)


def one_taxon(table: Table, path: Path) -> Table:
    """The table without its column `taxon`. Several species are refused, unless one has nearly all rows."""
    if "taxon" not in table.rows:
        return table
    counts = table.rows["taxon"].value_counts().drop(0, errors="ignore")
    main = int(counts.index[0]) if len(counts) else None
    if main and len(counts) > 1:
        if counts.iloc[0] < _MAIN_SHARE * counts.sum():
            listed = ", ".join(f"{taxon} ({count:,} rows)" for taxon, count in counts.head(8).items())
            raise InputError(
                f"{path} is about {len(counts)} taxa: {listed}. Say which is the source's species, as in:\n"
                f"    taxon = {main}"
            )
        table = keep_taxon(table, path, main).noting(
            f"Only taxon {main} is kept, as nearly all rows are its; `taxon` chooses another."
        )
    names = None if table.names is None else table.names.drop(columns="taxon", errors="ignore")
    return replace(table, rows=table.rows.drop(columns="taxon"), names=names, taxa=(main,) if main else ())


def check_taxa(table: Table, where: str, expected: int | None) -> None:
    """Refuse a source without `taxon` whose files may have given another species' rows.

    Args:
        expected: The taxon of the source's species, if the study states it. A file of just one other taxon
            passes, as makers number a species by one of its strains.
    """
    if len(table.taxa) > 1:
        raise InputError(
            f"{where}: the source's files are about different taxa ({', '.join(map(str, table.taxa))}). "
            "Give each species a source of its own, or set `taxon`."
        )
    if expected and table.taxa and expected not in table.taxa and OTHER_TAXON in table.dropped:
        raise InputError(
            f"{where} is about several taxa. Most rows are of {table.taxa[0]}, but its species is "
            f"{expected}. Say which to keep, as in:\n    taxon = {expected}"
        )


def check_one_species(grid: Grid) -> None:
    """Refuse a table whose unused column names several species, unless it has loci or `fields` is set."""
    genes = [*grid.roles.get("gene", ()), *grid.roles.get("source", ())]
    if grid.chosen or grid.roles.get("taxon") or not genes or roles.holds_loci(grid, genes[0]):
        return
    for column in roles.by_heading(grid, "(species|organism|taxon)(name)?(interactor)?[12ab]?"):
        if len(species := sorted(set(grid.text(column)) - set(MISSING))) > 1:
            raise InputError(
                f"{grid.path} lists several species ({', '.join(species[:5])}), whose genes may share their "
                "names. Keep one species' rows, or name the columns with `fields` to read them all."
            )
