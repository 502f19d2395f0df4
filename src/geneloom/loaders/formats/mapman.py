"""MapMan and Mercator mappings: BINCODE, NAME, IDENTIFIER, DESCRIPTION and TYPE, in single quotes."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.annotation import refuse_numbers
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid


def _read(grid: Grid) -> Table:
    """A row without a gene only declares its BIN."""

    def unquoted(role: str, heading: str) -> pd.Series:
        return grid.text(roles.required(grid, role, grid.headed(heading))).str.strip("' ")

    codes, genes, names = (
        unquoted("term", "bincode"),
        unquoted("gene", "identifier"),
        unquoted("name", "name"),
    )
    listed = genes != ""
    table = Table.of(gene=genes[listed], term=codes[listed])
    if grid.has("type"):
        table = table.without(unquoted("type", "type")[listed].str.upper() == "M", "a metabolite")
    refuse_numbers(grid, grid.roles["term"])
    return replace(table, terms=pd.DataFrame({"term": codes, "name": names}).drop_duplicates())


MAPMAN = Format(
    "mapman",
    "a MapMan mapping",
    lambda grid: grid.has("bincode", "name", "identifier"),
    {"annotations": _read},
)
