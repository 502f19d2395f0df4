"""A list of edges: two columns of genes, and perhaps a type, a weight and a direction."""

from __future__ import annotations

import json

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.rows.interaction import flags, interaction_rows, within_species
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.layout import is_square, shape
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.taxa import taxa_in, taxon_columns

_ACTOR = "(regulator|regulatory|tf|transcriptionfactor|kinase|mirna|upstream)(gene)?(id|name|symbol|locus)?"
_TARGET = "(target|to|regulated|substrate|downstream)(gene|node)?(id|name|symbol|locus)?"
_ENDS = (
    *(
        (f"{node}[1a](id)?", f"{node}[2b](id)?")
        for node in (
            "(protein|gene|node|locus|interactor|participant|orf)(id)?",
            "(item|string)?id",
            "(gene|protein|preferred)?(symbol|name)",
        )
    ),
    ("source", "target"),
    (_ACTOR, _TARGET),
    (_ACTOR, "gene(id|name|symbol)?"),
    ("(source|from)(gene|node)?(id)?", _TARGET),
    ("bait(gene|id)?", "prey(gene|id)?"),
)
"""Headings of the two ends, best first."""
_TYPE = (
    "(interaction|edge)type|typeofinteraction",
    "type",
    "interaction|relation(ship)?",
    "mode|effect|regulation",
)
_WEIGHT = ("combined.*", "(edge)?weight", "score|confidence|importance")
_SCORE = (
    r".*(score|weight|corr|pearson|spearman|coexpr|strength|probab|confid|importance).*"
    r"|(abs)?(cor|r|rho|[ps]cc)|similarity|value|lls|mi|tom|adjacency|w"
)
_ARROW = r"[<|]?[-=]+[>|]?"
_NOT_WEIGHT = (
    r".*(rank|p(val|adj)|[eq]val|fdr|pmid|pubmed|reference|year|tax|organism|id$|dist|dissim|direct).*"
    r"|p|q|mr|is.+|aisacting"
)
_REFERENCE = r"\d{5,}([;,|] ?\d+)*|(19|20)\d\d"
"""A PubMed ID or a year."""
_FIRST_RANKS = 10
"""Ranks start below this, even once some rows are filtered out. STRING's whole scores start at 150."""
_GENE_LIST = r".*\d{3}\S*(?:[,;|] ?| )[A-Za-z]\S*\d{3}.*"


def read_edge_list(grid: Grid) -> Table:
    """One interaction on each row. The first block of a file settles its columns."""
    if "directed" not in grid.roles:
        _assign_ends(grid)
        _assign_details(grid)
    table = interaction_rows(grid, **_directed_ends(grid))
    taxa = [taxa_in(grid.categories(column)) for column in grid.roles["taxon"]]
    return within_species(table, taxa[0], taxa[-1]) if taxa else table


def _directed_ends(grid: Grid) -> dict[str, object]:
    """What arrows or the headings say of direction. An edge that runs from right to left is turned round."""
    if (arrows := roles.column_of(grid, "direction")) is None:
        is_regulation = grid.roles["source"][0] in grid.headed(_ACTOR) and not grid.roles["directed"]
        return {"directed": True} if is_regulation else {}
    if grid.headings[arrows : arrows + 1] == ["aisacting"]:  # STRING's actions
        is_turned, columns = ~flags(grid, arrows), {}
    else:
        left, right = grid.matches(arrows, "[<|].+"), grid.matches(arrows, ".+[>|]")
        is_turned, columns = left & ~right, {"directed": left != right}
    first, second = (grid.text(*grid.roles[end]) for end in ("source", "target"))
    return {"source": first.mask(is_turned, second), "target": second.mask(is_turned, first), **columns}


def _assign_ends(grid: Grid) -> None:
    is_chosen = "source" in grid.chosen and "target" in grid.chosen
    if not is_chosen and is_square(grid):
        raise InputError(
            f"{grid.path} is an adjacency matrix. List one interaction on each row: gene, gene, weight."
        )
    for first, second in _ENDS:
        sources, targets = roles.by_heading(grid, first), roles.by_heading(grid, second)
        if (sources or "source" in grid.chosen) and (targets or "target" in grid.chosen):
            roles.required(grid, "source", sources)
            roles.required(grid, "target", targets)
            break
    else:
        _assign_by_place(grid)
    _check_ends(grid, grid.roles["source"][0], grid.roles["target"][0])


def _check_ends(grid: Grid, source: int, target: int) -> None:
    """Refuse columns that the reader chose, if their cells speak against it."""
    if source == target:
        raise InputError(f"{grid.path}: one column was taken for both ends. Name both in `fields`.")
    has_scores = grid.fits(target, NUMBER) and not grid.fits(source, r"\d+")
    has_labels = grid.fits(target, "[a-z]{3,}") and not grid.share(source, "[a-z].*")
    if "target" not in grid.chosen and (has_scores or (has_labels and target not in grid.headed(_TARGET))):
        raise roles.ambiguity(grid, [], "source", "target", cause="it has no second column of genes")
    for role, column in (("source", source), ("target", target)):
        roles.check_ids(grid, column, role)
        has_lists = grid.share(column, _GENE_LIST) > 0 or grid.share(column, r".*[A-Z\d][,;] ?[A-Z].*") > 0.2
        if has_lists and role not in grid.chosen:
            raise InputError(
                f"{grid.path}: column {grid.label(column)} lists several genes in a cell. "
                "List one interaction on each row."
            )


def _assign_by_place(grid: Grid) -> None:
    """The first two columns, or the first and third around a type, unless a further one holds genes too."""
    missing = [role for role in ("source", "target") if not roles.is_settled(grid, role)]
    others = grid.headed("|".join([*_TYPE, *_WEIGHT]))
    free = [column for column in roles.candidates(grid) if column not in others]
    if len(free) < len(missing):
        raise roles.ambiguity(grid, [], "source", "target", cause="it has no second column of genes")
    if len(missing) == 2 and len(free) > 2:
        first, second, third = free[:3]
        shapes = [set(map(shape, grid.sample(column))) for column in (first, second, third)]
        is_word = not roles.share_ids(grid, first, second) and grid.fits(second, r"\D+")
        if is_word and (roles.share_ids(grid, first, third) or shapes[0] & shapes[2] > shapes[0] & shapes[1]):
            roles.assign(grid, **{"direction" if grid.fits(second, _ARROW) else "type": second})
            free.remove(second)
        rivals = [
            at
            for at in free[2:]
            if not grid.fits(at, r"\d{1,3}|.*\d\.\d+")
            and any(roles.share_ids(grid, end, at) for end in free[:2])
        ]
        if grid.header:
            # Unlike a list without a header, such a table need not start with its genes.
            sorts = shapes[1] - {"word"}
            rivals += [
                at for at in free[2:] if roles.holds_ids(grid, at) and sorts & {*map(shape, grid.sample(at))}
            ]
        if rivals:
            raise roles.ambiguity(grid, sorted({*free[:2], *rivals}), "source", "target")
    roles.assign(grid, **dict(zip(missing, free, strict=False)))


def _assign_details(grid: Grid) -> None:
    free = roles.candidates(grid)
    if any(grid.share(column, r"\{.*weight.*") for column in free) and "weight" not in grid.chosen:
        raise InputError(f"{grid.path} has its weights in braces. Use NetworkX's write_weighted_edgelist.")
    stated = [column for column in free if grid.fits(column, "(?i)(un)?directed")]
    roles.optional(grid, "directed", roles.by_heading(grid, "(is)?(directed|directional)") or stated)
    arrows = [at for at in free if grid.fits(at, _ARROW) and grid.share(at, ".*[<>].*")]
    roles.optional(grid, "direction", arrows or grid.headed("aisacting"))
    roles.assign(grid, taxon=taxon_columns(grid)[:2])
    roles.optional(grid, "type", _type_columns(grid))
    roles.check_flags(
        grid, [*grid.roles["type"], *(at for at in roles.unused(grid) if not grid.fits(at, NUMBER))]
    )
    if not roles.is_settled(grid, "weight"):
        roles.assign(grid, weight=_weight_columns(grid))


def _type_columns(grid: Grid) -> list[int]:
    """By heading. Without a header, a few words that come before or just after the weight."""
    if grid.header:
        return [column for column in roles.by_heading(grid, *_TYPE) if grid.share(column, NUMBER) < 0.5]
    for column in roles.unused(grid)[:2]:
        cells = grid.sample(column)
        if grid.fits(column, r"[A-Za-z][\w /+-]*") and grid.share(column, r".*\d{3}.*") < 0.5:
            return [column] if len(set(cells)) <= max(len(cells) / 4, 10) else []
    return []


def _weight_columns(grid: Grid) -> list[int]:
    """The column headed as the weight, else the only column of scores, else none."""
    headed = [at for at in roles.by_heading(grid, *_WEIGHT) if not grid.sample(at) or grid.share(at, NUMBER)]
    numeric = [column for column in roles.candidates(grid) if grid.share(column, NUMBER) > 0.5]
    others = grid.headed(_NOT_WEIGHT)
    columns = headed or [
        column for column in numeric if column not in others and not grid.fits(column, _REFERENCE)
    ]
    if len(columns) > 1:
        cause = "more than one column could be the weight"
    elif columns and not headed and not _holds_scores(grid, columns[0]):
        cause = "this column may or may not be the weight"
    else:
        return columns
    channel = json.dumps(str(grid.label(columns[0])), ensure_ascii=False)
    raise roles.refusal(grid, columns, cause, f"channel = {channel}", 'channel = "none"')


def _holds_scores(grid: Grid, column: int) -> bool:
    """By its heading. Without one, the numbers may be p-values, ranks, codes or further Entrez IDs."""
    if grid.header and column not in grid.headed(r"(v|x|col|column)?\d*"):
        return column in grid.headed(_SCORE)
    may_be_ids = grid.fits(grid.roles["source"][0], r"\d+") and grid.share(column, r"\d{4,}") > 0.2
    numbers = pd.to_numeric(pd.Series(grid.categories(column).cat.categories), errors="coerce").dropna()
    may_be_ranks = (numbers % 1 == 0).all() and numbers.min() < _FIRST_RANKS and numbers.max() > 1
    return not (may_be_ids or may_be_ranks) and grid.share(column, r".*[eE]-(0?[4-9]|[1-9]\d+)") <= 0.5
