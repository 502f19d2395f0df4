"""A table of homolog groups or of pairs, such as PLAZA's and BioMart's."""

from __future__ import annotations

import pandas as pd

from geneloom.loaders.formats.groups import GROUP_ID
from geneloom.loaders.rows.homology import group_rows, members_of, pair_rows, species_group_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.numerals import NUMBER

_GROUP = "(hog|(ortho(log)?|homolog(y|ene)?)?group|og|gf|(gene)?family|cluster)(id|name)?"
_HOMOLOG = (
    "(homolog|ortholog|paralog)(ue|ous)?s?(gene)?s?(id)?",
    ".+genestableid|.*(homolog|paralog)ensemblgene",
    "(best)?hit(id)?|subject(id)?",
)
_NO_GENES = r".*(species|organism|type|descr|transcript|class|confidence|taxon|chrom).*"


def read_relatives(grid: Grid) -> Table:
    """Groups if a column names them and none names a homolog; else pairs."""
    is_paired = "homolog" in grid.chosen or ("group" not in grid.chosen and roles.by_heading(grid, *_HOMOLOG))
    numbered = [at for at in roles.candidates(grid) if not grid.header and grid.fits(at, GROUP_ID)]
    if (
        not is_paired
        and roles.optional(grid, "group", roles.by_heading(grid, _GROUP) or numbered) is not None
    ):
        return _read_groups(grid)
    lists_genes = not (grid.header or grid.chosen) and grid.share(1, r".*\S[\s,;]+\S.*") > 0
    if lists_genes and not (roles.share_ids(grid, 0, 1) or roles.holds_loci(grid, 0)):
        settings = 'format = "groups"', "fields = { gene = 1, homolog = 2 }"
        raise roles.refusal(grid, grid.filled, "column 1 may name groups or genes", *settings)
    _assign_pair(grid)
    roles.optional(grid, "species", roles.by_heading(grid, "(ortholog|homolog)(ous|y)?species"))
    roles.optional(grid, "evalue", roles.by_heading(grid, "evalue"))
    roles.assign(grid, origin=roles.by_heading(grid, "(query)?species")[:1], score=None)
    score = roles.column_of(grid, "score")
    scores = None if score is None else pd.Series(grid.numbers(score)[:, 0], grid.lines)
    return pair_rows(grid, origin=roles.text_of(grid, "origin"), score=scores)


def _gene_columns(grid: Grid) -> list[int]:
    """The columns without a role that may hold genes."""
    return [at for at in roles.unused(grid) if at not in grid.headed(_NO_GENES) and roles.holds_ids(grid, at)]


def _assign_pair(grid: Grid) -> None:
    """By their headings, else the only two columns of loci, else the only two that may hold genes."""
    if headed := roles.by_heading(grid, *_HOMOLOG):
        roles.optional(grid, "homolog", headed)
    if "homolog" in grid.roles and (headed := roles.by_heading(grid, "query(gene)?(id)?", *roles.GENE)):
        roles.optional(grid, "gene", headed)
    missing = [role for role in ("gene", "homolog") if not roles.is_settled(grid, role)]
    free = roles.unused(grid)
    candidates = free if len(free) == len(missing) else _gene_columns(grid)
    for narrower in (lambda at: not grid.fits(at, NUMBER), lambda at: roles.holds_loci(grid, at)):
        if len(candidates) > len(missing) and len(fewer := [*filter(narrower, candidates)]) >= len(missing):
            candidates = fewer
    scores = [column for column in free if not grid.header and grid.fits(column, NUMBER)]
    if missing and (len(candidates) != len(missing) or len(scores) > 2):
        cause = "its numbers may be scores of hits that need filtering" if len(scores) > 2 else ""
        raise roles.ambiguity(
            grid, candidates if len(candidates) > len(missing) else [], *missing, cause=cause
        )
    for role, column in zip(missing, candidates, strict=False):
        roles.assign(grid, **{role: column})
        roles.check_ids(grid, column, role)
    if len(missing) == 2:
        _check_pair(grid, *candidates)


def _check_pair(grid: Grid, first: int, second: int) -> None:
    """Refuse two columns without telling headings that may be a group and its gene, or one gene's names."""
    is_counted = [grid.fits(column, r"\d{1,4}") for column in (first, second)]
    repeats = 2 * len(set(grid.sample(first))) <= len(grid.sample(first))
    if any(is_counted) and (repeats or not (grid.fits(first, r"\d+") and grid.fits(second, r"\d+"))):
        cause = "a column of small whole numbers may name groups or genes, or count them"
        settings = (
            f"fields = {{ {one} = {first + 1}, {other} = {second + 1} }}"
            for one, other in (("group", "gene"), ("gene", "homolog"))
        )
        raise roles.refusal(grid, [first, second], cause, *settings)
    names = grid.headed("(gene)?(symbol|name)|entrez.*")
    if first in names or second in names:
        raise roles.ambiguity(grid, [], "homolog")


def _read_groups(grid: Grid) -> Table:
    groups = grid.text(*grid.roles["group"])
    headed = [
        at
        for at in roles.by_heading(grid, *roles.GENE[:4], "members?|proteins", *roles.GENE[4:])
        if not grid.fits(at, r"\d{1,3}")
    ]
    columns = [column for column in _gene_columns(grid) if not grid.fits(column, NUMBER)]
    if not (headed or columns or "gene" in grid.chosen):
        raise roles.ambiguity(grid, [], "gene", cause="it lists groups but not their genes")
    if grid.header and groups.is_unique and not (headed or "gene" in grid.chosen):
        # One row for each group, and one column for each species.
        roles.assign(grid, gene=columns)
        return species_group_rows(grid, groups)
    gene = roles.required(
        grid, "gene", headed or [at for at in columns if roles.holds_loci(grid, at)] or columns
    )
    if gene + 1 == len(grid.header) < grid.width:
        # The members run on beyond the header.
        grid.roles["gene"] = list(range(gene, grid.width))
        return group_rows(groups, members_of(grid.onward(gene)))
    members = members_of(grid.text(gene))
    roles.optional(grid, "species", roles.by_heading(grid, "species|organism"))
    species = roles.text_of(grid, "species")
    return group_rows(groups, members, None if species is None else species.loc[members.index].array)
