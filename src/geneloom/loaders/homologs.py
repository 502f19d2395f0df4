"""Homologs: group lists, OrthoFinder, PLAZA, pair tables and BLAST or DIAMOND hits."""

from __future__ import annotations

import re
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import looks_like_locus
from geneloom.loaders.spec import Homologs
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables.cells import GENE, Grid, read_grid, split_lists
from geneloom.loaders.tables.layout import NUMBER, plain

MAX_E_VALUE = 1e-5

_GROUP = r"(hog|(ortho(log)?|homolog)?group|og|gf|(gene)?family|cluster)(id|name)?"
_GROUP_ID = r"(?i)(OG|OCD|HOM|ORTHO|N\d+\.HOG|[CK]OG|GF|grp|group|cluster|fam).*\d.*|\S+:|\d{1,5}"
_HOMOLOG = (
    r"(homolog|ortholog|paralog)(ue|ous)?s?(gene)?s?(id)?",
    r".+genestableid",
    r".*homologensemblgene",
)
_MEMBERS = r"[\s,;]+"


def read_homologs(path: Path, source: Homologs) -> Table:
    """Groups (group, gene) or pairs (gene, homolog).

    Where the file keeps species apart, `origin` and `homolog_origin` hold its label for each gene's species.
    """
    grid = read_grid(path, source)
    if grid.width >= 12 and all(grid.share(column, NUMBER) == 1 for column in range(2, 12)):
        return _best_hits(grid, 10, 11, source.best_hits)
    if grid.find("qseqid") == 0 and grid.find("sseqid") == 1:
        return _best_hits(grid, grid.named("evalue"), grid.named("bitscore"), source.best_hits)
    if "homolog" in grid.chosen or ("group" not in grid.chosen and grid.find(*_HOMOLOG) is not None):
        return _read_pairs(grid)
    group = grid.optional("group", _GROUP)
    if group is not None:
        return _read_groups(grid, group)
    if grid.header or grid.chosen:
        return _read_pairs(grid)
    listed = grid.share(1, r".*\S[\s,;]+\S.*") > 0
    if grid.share(0, _GROUP_ID) > 0.9 or (listed and not _locus_share(grid, 0)):
        has_remarks = listed and grid.share(2, "[A-Za-z ]+") > 0.9
        members = grid.text(1) if has_remarks else grid.onward(1)
        return _group_table(grid.text(0).str.rstrip(":"), split_lists(members, _MEMBERS))
    if grid.width > 2 and grid.onward(0).index.value_counts().nunique() > 1 and _is_id(grid, 2):
        # MCL writes one group on each line, without a name.
        numbers = pd.Series(range(1, len(grid) + 1), grid.lines)
        return _group_table("group_" + numbers.astype(str), grid.onward(0))
    return _read_pairs(grid)


def _group_table(groups: pd.Series, members: pd.Series, origin: object = None) -> Table:
    table = Table.of(group=groups.loc[members.index].array, gene=members.array, origin=origin)
    rows = table.rows[table.rows["gene"] != ""]
    return Table(rows, len(rows)).without(rows["group"].isin(MISSING), "no group")


def _read_groups(grid: Grid, group: int) -> Table:
    groups = grid.text(group)
    gene = grid.optional("gene", *GENE, "members?")
    if gene is not None:
        members = split_lists(grid.text(gene), _MEMBERS)
        species = grid.maybe("species", "species|organism")
        return _group_table(groups, members, None if species is None else species.loc[members.index].array)
    skipped = {group, grid.find("og"), grid.find("genetreeparentclade")}
    columns = [column for column in range(len(grid.header)) if column not in skipped]
    if not columns or all(grid.share(column, r"\d{1,3}") == 1 for column in columns):
        raise InputError(
            f"{grid.path} lists groups but not their genes. From OrthoFinder, use Orthogroups.tsv."
        )
    lists = [split_lists(grid.text(column), _MEMBERS) for column in columns]
    origin = pd.Index(columns).repeat([len(members) for members in lists]).astype(str)
    return _group_table(groups, pd.concat(lists), origin.array)


def _locus_share(grid: Grid, column: int) -> float:
    cells = [cell for cell in grid[:: len(grid) // 200 + 1].text(column).tolist() if cell not in MISSING]
    return sum(bool(looks_like_locus(cell)) for cell in cells) / max(len(cells), 1)


def _is_id(grid: Grid, column: int) -> bool:
    """Whether a column may hold genes, and not scores, words or a few repeated labels."""
    cells = grid[:500].text(column)
    varied = cells.nunique() > min(len(cells) / 10, 5)
    return varied and grid.share(column, r"\S*[A-Za-z]\S*([,;] ?\S+)*") > 0.9 > grid.share(column, NUMBER)


def _read_pairs(grid: Grid) -> Table:
    columns = [
        column
        for column in range(min(grid.width, 50))
        if column >= len(grid.header)
        or not re.search("species|type|descr|transcript", plain(grid.header[column]))
    ]
    loci = [column for column in columns if _locus_share(grid, column) > 0.5]
    ids = [column for column in columns if _is_id(grid, column)]
    likely = loci if len(loci) > 1 else ids if len(ids) > 1 else [0, 1]
    homolog = grid.optional("homolog", *_HOMOLOG)
    gene = grid.column(
        "gene", "query(gene)?(id)?", GENE[0], default=next(at for at in likely if at != homolog)
    )
    homolog = grid.column("homolog", *_HOMOLOG, default=next(at for at in likely if at != gene))
    if not grid.chosen and grid.share(homolog, r"[-+]?\d*[.,]\d+") > 0.5:
        raise InputError(
            f"{grid.path} has numbers where the homologs should be. Check the file and its kind."
        )

    partners = split_lists(grid.text(homolog), _MEMBERS)
    pairs = pd.DataFrame({"homolog": partners}).join(split_lists(grid.text(gene), _MEMBERS).rename("gene"))
    for label, side, heading in (
        ("origin", "first", "(query)?species"),
        ("homolog_origin", "second", "(ortholog|homolog)(ous)?species"),
    ):
        species = grid.maybe("species", heading)
        pairs[label] = side if species is None else species.loc[pairs.index].array
    return Table(pairs, len(pairs)).without(pairs["homolog"].isin(MISSING), "no homolog")


def _best_hits(grid: Grid, e_value: int, bit_score: int, count: int) -> Table:
    e_values, scores = grid.numbers(e_value, bit_score).T
    table = Table.of(
        gene=grid.text(0), homolog=grid.text(1), origin="first", homolog_origin="second", score=scores
    )
    table = table.without(e_values > MAX_E_VALUE, f"E-value above {MAX_E_VALUE:g}")
    genes, partners = (
        table.rows[side].map(lambda name: looks_like_locus(name) or name) for side in ("gene", "homolog")
    )
    table = table.without(genes == partners, "a hit on itself")
    ranked = table.rows.assign(query=genes, subject=partners).dropna(subset="score")
    ranked = ranked.sort_values(["score", "homolog"], ascending=[False, True]).drop_duplicates(
        ["query", "subject"]
    )
    best = ranked.groupby("query").head(count).sort_index()
    return table.keeping(best.drop(columns=["score", "query", "subject"]), "not among the query's best hits")
