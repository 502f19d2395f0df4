"""InterProScan 5's TSV: 11 to 15 columns without a header, of which the second is the MD5 of the sequence."""

from __future__ import annotations

from geneloom.errors import InputError
from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.annotation import annotation_rows
from geneloom.loaders.rows.domain import domain_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid

_ANALYSIS, _SIGNATURE, _SIGNATURE_NAME, _ENTRY, _ENTRY_NAME, _GO = 3, 4, 5, 11, 12, 13
_NO_DOMAIN = r"(?i)coils|mobidb.*|signalp.*|tmhmm|phobius"


def _recognise(grid: Grid) -> bool:
    return grid.width >= 11 and grid.fits(1, "[0-9a-fA-F]{32}")


def _read_annotations(grid: Grid) -> Table:
    if "term" not in grid.chosen and not grid.matches(_GO, "GO:.*").any():
        raise InputError(
            f"{grid.path} is InterProScan output without GO terms. Run InterProScan with --goterms, or use "
            'the file as kind = "domains".'
        )
    roles.assign(grid, gene=0, term=_GO, name=None, evidence=None, date=None)
    return annotation_rows(grid)


def _read_domains(grid: Grid) -> Table:
    """A match counts as its InterPro entry, so that member databases that agree count once."""
    roles.assign(grid, gene=0, domain=[_SIGNATURE, _ENTRY], name=[_SIGNATURE_NAME, _ENTRY_NAME])
    if "domain" in grid.chosen:
        grid.roles["name"] = grid.roles["name"] if "name" in grid.chosen else []
        return domain_rows(grid)
    is_integrated = grid.matches(_ENTRY, "IPR.*")
    names = grid.text(grid.roles["name"][-1]).where(is_integrated, grid.text(grid.roles["name"][0]))
    table = Table.of(
        gene=grid.text(*grid.roles["gene"]),
        domain=grid.text(_ENTRY).where(is_integrated, grid.text(_SIGNATURE)),
        name=names.mask(names == "-", ""),
    )
    return table.without(grid.matches(_ANALYSIS, _NO_DOMAIN), "a predicted region, not a domain")


INTERPROSCAN = Format(
    "interproscan",
    "InterProScan output",
    _recognise,
    {"domains": _read_domains, "annotations": _read_annotations},
)
