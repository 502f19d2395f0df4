"""TAIR's table of GO annotations, ATH_GO_GOSLIM.txt: 15 columns without a header."""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.annotation import annotation_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid

_ACCESSION, _TERM, _ASPECT, _EVIDENCE = 1, 5, 7, 9


def _recognise(grid: Grid) -> bool:
    return (
        grid.fits(_ACCESSION, r"(?i)(locus|gene):\d+")
        and grid.fits(_TERM, r"GO:\d{7}")
        and grid.fits(_ASPECT, "[PFC]")
    )


def _read(grid: Grid) -> Table:
    """Column 4 is the relation in words, such as "not involved in"."""
    roles.check_lengths(grid, _EVIDENCE + 1, "TAIR's GO table")
    roles.assign(grid, gene=0, qualifier=3, name=4, term=_TERM, aspect=_ASPECT, evidence=_EVIDENCE)
    roles.assign(grid, date=14 if grid.width > 14 else None)
    return annotation_rows(grid)


TAIR = Format("tair", "TAIR's GO table", _recognise, {"annotations": _read})
