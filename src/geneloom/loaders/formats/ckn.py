"""The Comprehensive Knowledge Network of plants: version 1 has no header, and version 2 has one."""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.interaction import flags, interaction_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid

_V2 = ("source", "target", "effect", "type", "istfregulation")


def _recognise(grid: Grid) -> bool:
    return grid.has(*_V2) if grid.header else grid.width in (4, 5) and grid.fits(3, r"r\d")


def _read(grid: Grid) -> Table:
    if not grid.has(*_V2):
        roles.assign(grid, source=0, target=1, type=2)
        return interaction_rows(grid)
    source, target, effect, kind, regulation = (grid.headed(heading)[0] for heading in _V2)
    roles.assign(
        grid,
        source=source,
        target=target,
        type=[kind, effect, regulation],
        directed=grid.headed("isdirected"),
    )
    if "type" in grid.chosen:
        return interaction_rows(grid)
    # Version 2 splits what version 1 calls act_TF, inh_TF and unk_TF over two columns.
    return interaction_rows(
        grid, type=grid.text(kind).mask(flags(grid, regulation), grid.text(effect) + "_TF")
    )


CKN = Format("ckn", "the CKN network", _recognise, {"network": _read})
