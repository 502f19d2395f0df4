"""Cytoscape's simple interaction format: on each line a node, a type and any number of targets."""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.interaction import interaction_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.tables.text import is_named

_TYPES = "p[pdrm]|rc|cr|gl|mp|interacts.*|binding"
"""Those of Cytoscape's manual, and its default."""


def _recognise(grid: Grid) -> bool:
    if grid.header or grid.width < 3 or grid.share(3, NUMBER) > grid.share(2, NUMBER):
        return False
    return grid.fits(1, _TYPES) or (
        is_named(grid.path, ".sif") and not grid.fits(1, NUMBER) and not grid.fits(2, r"-?\d*\.\d+")
    )


def _read(grid: Grid) -> Table:
    roles.assign(grid, source=0, type=1, target=range(2, max(grid.width, 3)))
    targets = grid.onward(2)
    rows = interaction_rows(grid).rows.loc[targets.index].assign(target=targets.astype("category").array)
    return Table(rows, len(rows))


SIF = Format("sif", "a SIF network", _recognise, {"network": _read}, takes_fields=False)
