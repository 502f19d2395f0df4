"""STRING's downloads of links and aliases, and the networks that its website exports."""

from __future__ import annotations

import re

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.alias import alias_rows
from geneloom.loaders.rows.interaction import interaction_rows, within_species
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.taxa import taxa_in

_PROTEIN = r"\d+\.\S*[A-Za-z]\S*"
"""STRING puts the taxon before each ID."""
_SYMBOL_SOURCE = r".*(HGNC|HGNC_symbol|EntrezGene|GN_Name|_GN|SGD_PRIMARY)"


def _has_links(grid: Grid) -> bool:
    return grid.has("protein1|node1", "protein2|node2", "combinedscore")


def _read_links(grid: Grid) -> Table:
    for role, heading in (
        ("source", "protein1|node1"),
        ("target", "protein2|node2"),
        ("weight", "combinedscore"),
    ):
        if not roles.is_settled(grid, role):
            roles.required(grid, role, grid.headed(heading))
    table = interaction_rows(grid, directed=False)
    first, second = (taxa_in(table.rows[end], r"^(\d{1,9})\.\S") for end in ("source", "target"))
    return within_species(table, first, second) if first.all() and second.all() else table


def _has_aliases(grid: Grid) -> bool:
    return (
        grid.width == 3
        and grid.fits(0, _PROTEIN)
        and grid.fits(2, r"\S*[a-z_]\S*( \S+)*")
        and not grid.has("preferredname")
    )


def _read_aliases(grid: Grid) -> Table:
    """Each row has one alias, with the database that it comes from."""
    roles.assign(grid, gene=0, alias=1, database=2, taxon=0, description=None)
    fields = {str(origin): names for origin, names in grid.text(*grid.roles["alias"]).groupby(grid.text(2))}
    ordered = sorted(fields.items(), key=lambda field: not re.fullmatch(_SYMBOL_SOURCE, field[0]))
    return alias_rows(grid, grid.text(*grid.roles["gene"]), dict(ordered))


STRING = Format("string", "a STRING network", _has_links, {"network": _read_links})
STRING_ALIASES = Format("string-aliases", "STRING's aliases", _has_aliases, {"aliases": _read_aliases})
