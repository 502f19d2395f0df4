"""Homolog groups: named, as OrthoMCL and GoMapMan write them, or bare, as MCL and Proteinortho do."""

from __future__ import annotations

import pandas as pd

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.homology import group_rows, members_of, species_group_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.layout import series
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.tables.text import is_named

GROUP_ID = r"(?i:OG|OCD|HOM|ORTHO|N\d+\.HOG|[CK]OG|GF|grp|group|cluster|fam(?:ily)?)(?:[\W_][\w.]*)?\d\w*"
"""How the programs and databases number their groups. OrthoMCL puts a colon after any name."""
_LIST = r".*\S[\s,;]+\S.*"


def _is_list(grid: Grid) -> bool:
    """Whether the table may be a list of groups at all: it has no header, and no column of scores."""
    return not (grid.header or any(grid.fits(at, NUMBER) for at in grid.filled[2:10]))


def _are_named(grid: Grid) -> bool:
    if not _is_list(grid) or grid.width < 2:
        return False
    repeats = grid.text(0).duplicated().any()
    if repeats and len(grid.filled) > 2:
        return False  # One gene on each row, with other columns beside it.
    has_members = repeats or grid.share(1, _LIST) > 0 or len(set(grid.lengths)) > 1
    return grid.fits(0, rf"{GROUP_ID}|\S+:") or (
        has_members and grid.fits(0, r"\d{1,5}") and not grid.fits(1, r"\d+")
    )


def _read_named(grid: Grid) -> Table:
    has_remarks = grid.share(1, _LIST) > 0 and grid.fits(2, r"[A-Za-z -]+|.*\b[a-z]{3,} [a-z]{3,}\b.*")
    roles.assign(grid, group=0, gene=1 if has_remarks else range(1, grid.width))
    return group_rows(
        grid.text(0).str.rstrip(":"), members_of(grid.text(1) if has_remarks else grid.onward(1))
    )


def _are_bare(grid: Grid) -> bool:
    if not _is_list(grid) or grid.width < 3 or not all(roles.holds_ids(grid, at) for at in range(3)):
        return False
    # A partition: lines differ in length, and no gene is on two.
    genes = grid.onward(0)
    is_partition = genes.index.value_counts().nunique() > 1 and genes.is_unique
    is_first_a_gene = bool({*map(series, grid.sample(0))} & {*map(series, grid.sample(1) + grid.sample(2))})
    return is_named(grid.path, ".mcl") or (is_partition and is_first_a_gene)


def _numbered(grid: Grid) -> pd.Series:
    """A name for the group on each line."""
    return pd.Series([f"group_{number}" for number in range(1, len(grid) + 1)], grid.lines)


def _read_bare(grid: Grid) -> Table:
    roles.assign(grid, gene=range(grid.width))
    return group_rows(_numbered(grid), grid.onward(0))


def _is_proteinortho(grid: Grid) -> bool:
    """Three columns of figures about the group, then one of genes for each species."""
    return grid.headings[:3] == ["species", "genes", "algconn"] and grid.width > 3


def _read_proteinortho(grid: Grid) -> Table:
    roles.assign(grid, gene=range(3, grid.width))
    return species_group_rows(grid, _numbered(grid))


GROUPS = Format(
    "groups", "a list of homolog groups", _are_named, {"homologs": _read_named}, takes_fields=False
)
PROTEINORTHO = Format(
    "proteinortho",
    "a Proteinortho table",
    _is_proteinortho,
    {"homologs": _read_proteinortho},
    takes_fields=False,
)
MCL = Format("mcl", "a list of MCL's clusters", _are_bare, {"homologs": _read_bare}, takes_fields=False)
