"""Protein domains, from a named format or from a table with a column of genes and one of domains."""

from __future__ import annotations

from pathlib import Path

from geneloom.loaders.formats.choice import read_table
from geneloom.loaders.rows.domain import ACCESSION, domain_rows
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.taxa import taxon_columns
from geneloom.loaders.terms import GO

_DATABASE = "(domain|interpro|ipr|pfam|signature)s?"


def read_domains(path: Path, source: BaseSource) -> Table:
    """Rows of gene, domain and, where the file has it, name."""
    return read_table(path, source, _read_gene_domains)


def _read_gene_domains(grid: Grid) -> Table:
    roles.assign(grid, taxon=taxon_columns(grid)[:1])
    free = roles.candidates(grid)
    coded = [column for column in free if grid.share(column, rf"\W*{ACCESSION}.*") > 0.5]
    headed = roles.by_heading(grid, f"{_DATABASE}(domain)?(id|accession|acc)?s?")
    second = [
        at
        for at in free[1:]
        if len(free) == 2 and not grid.fits(at, f"{NUMBER}|{GO}.*") and not roles.share_ids(grid, free[0], at)
    ]
    domain = roles.required(
        grid, "domain", [column for column in headed if column in coded] or coded or headed or second
    )
    roles.gene_column(grid, default=1 - domain if not grid.header and domain < 2 and grid.width < 4 else None)
    own = grid.headings[domain].removesuffix("id") if domain < len(grid.header) else ""
    names = roles.by_heading(grid, f"{own}(name|description)", f"({_DATABASE})?(name|(short)?description)")
    roles.assign(grid, name=names[:1])
    return domain_rows(grid)
