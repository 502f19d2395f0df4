"""Keeping one species of a file that lists several, whose genes may share their symbols."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid

OTHER_TAXON = "another taxon"
_MAIN_SHARE = 0.95
"""A file is one species' if so many rows are. A species' own files have a few of strains and viruses."""


def keep_taxon(table: Table, grid: Grid, taxon: int) -> Table:
    """Only the rows of one NCBI taxon."""
    if "taxon" not in getattr(table, "rows", ()):
        raise InputError(
            f"{grid.path} has no column of NCBI taxa, so `taxon` has no effect. Remove that setting."
        )
    return table.without(table.rows["taxon"] != str(taxon), OTHER_TAXON)


def one_taxon(table: Table, path: Path) -> Table:
    """The table without its column `taxon`. Several species are refused, unless one has nearly all rows."""
    if "taxon" not in table.rows:
        return table
    counts = table.rows["taxon"].value_counts()
    counts = counts[(counts > 0) & ~counts.index.isin(MISSING)]
    if len(counts) > 1 and table.format != "gene2pubmed":  # Entrez's IDs differ between species.
        main = counts.index[0]
        if counts.iloc[0] < _MAIN_SHARE * counts.sum():
            listed = ", ".join(f"{taxon} ({count:,} rows)" for taxon, count in counts.head(8).items())
            raise InputError(
                f"{path} is about {len(counts)} taxa: {listed}. Say which is the source's species, as in:\n"
                f"    taxon = {main}"
            )
        table = table.without(table.rows["taxon"].isin(counts.index[1:]), OTHER_TAXON)
        table = table.noting(
            f"Only taxon {main} is kept, as nearly all rows are its; `taxon` chooses another."
        )
    return replace(table, rows=table.rows.drop(columns="taxon"))


def check_one_species(grid: Grid) -> None:
    """Refuse a table whose unused column names several species, unless it has loci or `fields` is set."""
    genes = [*grid.roles.get("gene", ()), *grid.roles.get("source", ())]
    if grid.chosen or grid.roles.get("taxon") or not genes or roles.holds_loci(grid, genes[0]):
        return
    for column in roles.by_heading(grid, "(species|organism)(name)?"):
        if len(species := sorted(set(grid.text(column)) - set(MISSING))) > 1:
            raise InputError(
                f"{grid.path} lists several species ({', '.join(species[:5])}), whose genes may share their "
                "names. Keep one species' rows, or name the columns with `fields` to read them all."
            )
