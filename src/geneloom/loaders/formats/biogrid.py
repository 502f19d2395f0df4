"""BioGRID's TAB 2.0 and TAB 3.0: https://wiki.thebiogrid.org/doku.php/biogrid_tab_version_3.0."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.interaction import interaction_rows, within_species
from geneloom.loaders.table import MISSING, Table, name_table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.taxa import taxa_in

_NAMES = {"systematic name": "systematicname", "symbol": "officialsymbol", "Entrez ID": "entrezgene"}


def _recognise(grid: Grid) -> bool:
    return grid.has("officialsymbolinteractora", "officialsymbolinteractorb")


def _read(grid: Grid) -> Table:
    """The column Score is no weight: its values come from different studies, on different scales."""
    roles.assign(
        grid, type=grid.headed("experimentalsystemtype"), taxon=grid.headed("organism(id)?interactor[ab]")
    )
    ends, names = {}, []
    for end, side in (("source", "a"), ("target", "b")):
        columns = {
            field: at for field, name in _NAMES.items() for at in grid.headed(f"{name}interactor{side}")
        }
        roles.assign(grid, **{end: list(columns.values())})
        if end in grid.chosen:
            continue
        if not columns:
            raise roles.ambiguity(grid, [], "source", "target")
        fields = {field: grid.text(column) for field, column in columns.items()}
        # Any of an interactor's names may be missing, so it is keyed by the most specific that it has.
        ends[end] = fields["symbol"]
        for field in ("systematic name", "Entrez ID"):
            if field in fields:
                ends[end] = fields[field].mask(fields[field].isin(MISSING), ends[end])
        if "systematic name" in fields and fields["systematic name"].isin(MISSING).mean() > 0.2:
            fields = {"symbol": fields.pop("symbol"), **fields}
        names.append(name_table(ends[end], fields))
    table = interaction_rows(grid, directed=False, **ends)
    if len(grid.roles["taxon"]) == 2:
        table = within_species(table, *(taxa_in(grid.categories(at)) for at in grid.roles["taxon"]))
    return replace(table, names=pd.concat(names).drop_duplicates()) if names else table


BIOGRID = Format("biogrid", "a BioGRID table", _recognise, {"network": _read})
