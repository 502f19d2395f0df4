"""BED: chromosome, a start that counts from 0, end and name. https://genome.ucsc.edu/FAQ/FAQformat.html#format1"""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.position import position_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.text import is_named

_NAME = 3


def _features(grid: Grid) -> Grid:
    return grid[~grid.matches(0, "(track|browser)( .*)?")]


def _recognise(grid: Grid) -> bool:
    if grid.header or grid.width <= _NAME:
        return False
    grid = _features(grid)
    if not (grid.fits(1, r"\d+") and grid.fits(2, r"\d+")):
        return False
    names, chromosomes = (len(set(grid.sample(column))) for column in (_NAME, 0))
    is_named_by_gene = names >= chromosomes and grid.share(_NAME, r"(?i)\d+|[+]|chr.{1,3}") == 0
    return is_named(grid.path, ".bed") or (not grid.chosen and is_named_by_gene)


def _read(grid: Grid) -> Table:
    grid = _features(grid)
    roles.assign(grid, chromosome=0, start=1, end=2, gene=_NAME)
    roles.check_lengths(grid, _NAME + 1, "a BED line that names its gene")
    return position_rows(grid, is_zero_based=True)


BED = Format("bed", "a BED file", _recognise, {"positions": _read})
