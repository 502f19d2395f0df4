"""TRRUST's raw data: transcription factor, target, mode and PubMed IDs, without a header."""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.interaction import interaction_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid


def _recognise(grid: Grid) -> bool:
    has_modes = grid.width == 4 and grid.fits(2, "Activation|Repression|Unknown")
    return not grid.header and has_modes and grid.fits(3, r"\d{4,}(;\d+)*")


def _read(grid: Grid) -> Table:
    roles.assign(grid, source=0, target=1, type=2)
    return interaction_rows(grid, directed=True)


TRRUST = Format("trrust", "TRRUST's network", _recognise, {"network": _read})
