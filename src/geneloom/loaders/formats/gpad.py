"""GO's GPAD 1.1 to 2.0, and the GPI files that name their gene products: https://geneontology.org/docs/."""

from __future__ import annotations

import re
from dataclasses import replace

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.alias import alias_rows, cross_references
from geneloom.loaders.rows.annotation import annotation_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists

_RELATION, _TERM, _EVIDENCE, _DATE, _PROPERTIES = 2, 3, 5, 8, 11
_ENCODED_BY = 6
"""In GPI 2.0, the genes of a protein or transcript."""
_ASPECTS = {
    "F": "enables|contributes_to|RO:000232[67]",
    "P": "involved_in|acts_upstream_of|RO:0002331|RO:000226[34]|RO:000403[2-5]",
    "C": "part_of|located_in|is_active_in|colocalizes_with|BFO:0000050|RO:0001025|RO:0002432|RO:0002325",
}
"""Each of GO's relations, by name or by ID, belongs to one branch."""
_LOCAL_ID = "^[^:]*:(?P<value>.+)"


def _version(grid: Grid, name: str) -> str:
    return next(
        (match[1] for line in grid.comments if (match := re.search(rf"{name}-version: *([\d.]+)", line))), ""
    )


def _is_gpad(grid: Grid) -> bool:
    has_columns = grid.width > _DATE and grid.fits(_TERM, r"GO:\d{7}") and grid.fits(_EVIDENCE, r"ECO:\d+")
    return bool(_version(grid, "gpad?")) or has_columns


def _read_gpad(grid: Grid) -> Table:
    roles.check_lengths(grid, _DATE + 1, "a GPAD row")
    # Version 2 joins the database and the ID in column 1, and gives NOT a column of its own.
    is_joined = grid.fits(0, ".+:.+")
    roles.assign(grid, gene=0 if is_joined else 1, qualifier=1 if is_joined else _RELATION)
    roles.assign(grid, term=_TERM, evidence=_EVIDENCE, date=_DATE)
    stated = grid.extract(_PROPERTIES, r"go_evidence=(?P<value>\w+)")
    table = annotation_rows(grid, evidence=stated.mask(stated == "", roles.text_of(grid, "evidence")))
    branches = {
        term: aspect
        for aspect, relations in _ASPECTS.items()
        for term in grid[grid.matches(_RELATION, f".*({relations}).*")].text(_TERM).unique()
    }
    rows = table.rows.assign(aspect=table.rows["term"].map(branches).fillna(""))
    if is_joined:
        rows["gene"] = rows["gene"].str.replace("^[^:]*:", "", regex=True)
    roles.assign(grid, aspect=_RELATION)
    return replace(table, rows=rows)


def _read_gpi(grid: Grid) -> Table:
    # Before the ID, 1.0 has the database and its subset, and 1.2 the database. 2.0 joins it to the ID.
    version = _version(grid, "gpi")
    first = {"1.0": 2, "1.2": 1}.get(version, 0)
    columns = {"symbol": first + 1, "synonyms": first + 3}
    if is_joined := version.startswith("2"):
        columns["encoded by"] = _ENCODED_BY
    roles.assign(grid, gene=first, alias=list(columns.values()), description=first + 2, taxon=first + 5)
    ids = grid.extract(first, _LOCAL_ID) if is_joined else grid.text(*grid.roles["gene"])
    fields = {
        field: split_lists(grid.text(column), "[|/]")
        for field, column in zip(columns, grid.roles["alias"], strict=False)
    }
    if "encoded by" in fields:
        fields |= cross_references(fields.pop("encoded by"))
    return alias_rows(grid, ids, fields)


GPAD = Format("gpad", "a GPAD file", _is_gpad, {"annotations": _read_gpad})
GPI = Format("gpi", "a GPI file", lambda grid: bool(_version(grid, "gpi")), {"aliases": _read_gpi})
