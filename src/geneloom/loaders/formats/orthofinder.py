"""OrthoFinder's tables: Orthogroups.tsv, N0.tsv, and the orthologues in A__v__B.tsv and A.tsv."""

from __future__ import annotations

from geneloom.errors import InputError
from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.homology import pair_rows, species_group_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid


def _recognise(grid: Grid) -> bool:
    if grid.headings[:1] not in (["orthogroup"], ["hog"]) or not grid.fits(0, r"(N\d+\.H)?OG\d+"):
        return False
    # People make tables of one gene on each row from these, under the same first heading.
    return not grid.has("(gene|protein|member)s?(id)?") and (
        grid.has("orthologs") or not grid.has("species|organism")
    )


def _read(grid: Grid) -> Table:
    roles.check_width(grid)
    if grid.has("total") or all(grid.fits(column, r"\d{1,4}") for column in grid.filled[1:]):
        raise InputError(
            f"{grid.path} lists groups but not their genes. From OrthoFinder, use Orthogroups.tsv."
        )
    if grid.headings[1::2] == ["species", "orthologs"]:
        roles.assign(grid, species=1, gene=2, homolog=3)
        return pair_rows(grid)
    first = 3 if grid.has("genetreeparentclade") else 1
    species = [column for column in grid.filled if column >= first and roles.holds_ids(grid, column)]
    if not species:
        raise roles.ambiguity(grid, [], "group", "gene", cause="no column lists genes' IDs")
    # In a table of orthologues each row is a relation of its own, and an orthogroup may have many.
    if "__v__" in grid.path.name or grid.text(0).duplicated().any():
        roles.assign(grid, gene=1, homolog=2)
        if len(species) > 2 or len(grid.header) < 3:
            raise roles.ambiguity(grid, species, "gene", "homolog")
        return pair_rows(grid)
    roles.assign(grid, group=0, gene=species)
    return species_group_rows(grid, grid.text(0))


ORTHOFINDER = Format(
    "orthofinder", "an OrthoFinder table", _recognise, {"homologs": _read}, takes_fields=False
)
