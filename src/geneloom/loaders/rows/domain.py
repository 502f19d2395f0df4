"""Rows of gene, domain and name."""

from __future__ import annotations

import pandas as pd

from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.taxa import line_taxa
from geneloom.loaders.terms import split_labels, unwrap

ACCESSION = r"(?:IPR|PF|SM|PTHR|PS|cd|SSF|TIGR)\d{5}"
"""How the accessions of InterPro and its larger member databases start."""


def domain_rows(grid: Grid) -> Table:
    """The domains that the role domain lists for the role gene, with any names."""
    cells = grid.text(*grid.roles["domain"]).str.replace(rf"(?<=\S)[, ]+(?={ACCESSION})", "|", regex=True)
    domains = cells.map({cell: split_labels(unwrap(cell)) for cell in cells.unique()}).explode()
    parts = domains.str.extract(rf"^({ACCESSION}[\w.]*(?::SF\d+)?)[ :(]+(.*?)\)?$")
    table = Table.of(gene=grid.text(*grid.roles["gene"]).loc[domains.index], domain=parts[0].fillna(domains))
    names: pd.Series | None = roles.text_of(grid, "name")
    if names is not None:
        table.rows["name"] = names.loc[domains.index].mask(domains.index.duplicated(keep=False), "").array
    elif parts[1].notna().any():
        table.rows["name"] = parts[1].fillna("").array
    if (taxa := line_taxa(grid)) is not None:
        table.rows["taxon"] = taxa.loc[domains.index].array
    return table.without(domains.isin(MISSING), "no domain")
