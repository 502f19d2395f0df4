"""eggNOG-mapper's .emapper.annotations. Versions order the columns differently, and may write no header."""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.annotation import annotation_rows
from geneloom.loaders.rows.domain import domain_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.numerals import NUMBER


def _recognise(grid: Grid) -> bool:
    if grid.header:
        return grid.has("query(name)?", "seed(eggnog)?ortholog")
    # Every version starts with the query, its seed ortholog as taxon.ID, an E-value and a score.
    starts = grid.fits(1, r"\d+\.[A-Za-z]\S*") and grid.fits(2, NUMBER) and grid.fits(3, NUMBER)
    return starts and grid.width >= 10 and not grid.fits(4, NUMBER)


def _read_annotations(grid: Grid) -> Table:
    columns = [
        at for at in grid.headed("gos|goterms") or grid.filled if grid.matches(at, r"GO:\d{7}.*").any()
    ]
    if not columns and "term" not in grid.chosen:
        cause = "this eggNOG-mapper output has no GO terms"
        example = '"KEGG_Pathway"' if grid.has("keggpathway") else "..."
        raise roles.refusal(grid, grid.filled[4:], cause, f"fields = {{ term = {example} }}")
    roles.required(grid, "term", columns)
    roles.assign(grid, gene=grid.headed("query(name)?") or 0, name=None, evidence=None, date=None)
    return annotation_rows(grid)


def _read_domains(grid: Grid) -> Table:
    roles.assign(grid, gene=grid.headed("query(name)?") or 0, name=None)
    roles.required(grid, "domain", grid.headed("pfams"))
    return domain_rows(grid)


EGGNOG = Format(
    "eggnog", "eggNOG-mapper output", _recognise, {"annotations": _read_annotations, "domains": _read_domains}
)
