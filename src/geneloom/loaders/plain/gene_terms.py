"""A table with a column of genes and one of terms."""

from __future__ import annotations

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.rows.annotation import EVIDENCE_CODES, annotation_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.layout import shape
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.tables.text import is_named
from geneloom.loaders.taxa import taxon_columns
from geneloom.loaders.terms import DOTTED, GO, aspect_of

_GO_HEADING = "(go|geneontology)(term)?(id|accession|annotation)?s?"
_TERM = (
    "(go|term|bin|mapman|pathway|kegg)(term|bin|pathway)?(id|code|accession)s?",
    "(go|term|goterm|bin|mapman(bin)?|(kegg)?pathway|kegg|ko|ec(number)?|annotation|function|class|label"
    "|category|complex|module|cluster|family|(gene)?set|gsname)(e?s)?",
)
_ANY_TERM = "|".join(_TERM)
_BIN = rf"\d+\.[\d.]+([ _;,|].*)?|{DOTTED}[ _][A-Za-z].*"
_CODES = rf"{_BIN}|[A-Za-z][A-Za-z:_-]*\d{{4,}}([ ;,|].*)?"
_RELATION = "enables|involved|located|part|contributes|colocalizes|acts|is|has|required"
_NEGATION = rf"(?i)(.*\|)?not(\|.*|[ _]({_RELATION})([ _].*)?)?"


def read_gene_terms(grid: Grid) -> Table:
    """Annotations from one row for each gene, for each term, or for each pair."""
    if is_named(grid.path, ".gmx"):
        raise InputError(f"{grid.path} is GMX, with a gene set in each column. Save the sets as GMT.")
    if not roles.is_settled(grid, "term"):
        roles.assign(grid, term=_term_columns(grid))
    term = roles.required(grid, "term", [])
    if not grid.header and term < 2:
        roles.gene_column(grid, default=1 - term)
    _assign_details(grid)
    gene = roles.gene_column(grid)
    _check_choice(grid, gene, term)
    cells = grid.text(*grid.roles["term"])
    if term in grid.headed(_GO_HEADING) and grid.fits(term, r"\d{1,7}"):
        cells = cells.mask(cells.str.isdigit(), "GO:" + cells.str.zfill(7))  # PANNZER leaves out the prefix.
    return annotation_rows(grid, cells=cells, lists_genes=gene > term)


def _term_columns(grid: Grid) -> list[int]:
    """By their GO codes, else by their headings and other codes, else by their place."""
    free = roles.candidates(grid)
    with_go = [column for column in free if _holds(grid, column, f".*{GO}.*")]
    if len(with_go) > 1 and all(aspect_of(str(grid.label(column))) for column in with_go):
        return with_go
    headed = roles.by_heading(grid, *_TERM)
    if with_go:
        columns = [column for column in with_go if column in headed] or with_go
        if not set(columns) <= set(grid.headed(_TERM[0])):
            rivals = [column for column in grid.headed(_ANY_TERM) if column in free and column not in with_go]
            columns += [column for column in rivals if _holds(grid, column, _CODES)]
    else:
        bins = [column for column in free if _holds(grid, column, _BIN) and not _is_score(grid, column)]
        columns = (
            [at for at in headed if _holds(grid, at, _CODES)] or sorted({*bins, *headed}) or _by_place(grid)
        )
    if columns and (run := _run_of_codes(grid, columns[0])) and set(columns) <= set(run):
        return run
    if not grid.header and len(columns) > 1 and roles.share_ids(grid, *columns[:2]) and not with_go:
        raise _may_be_sets(grid, f"fields = {{ term = {columns[0] + 1} }}")
    if len(columns) != 1:
        raise roles.ambiguity(grid, columns, "term")
    return columns


def _by_place(grid: Grid) -> list[int]:
    """The columns besides the genes'. Without a header, scores, evidence and names may follow the terms."""
    free = roles.candidates(grid)
    if not grid.header and len(free) == 2 and not grid.chosen:
        if roles.holds_loci(grid, free[1]) and not roles.holds_loci(grid, free[0]):
            return free[:1]
        _refuse_turned(grid, *free)
    genes = [] if "gene" in grid.chosen else roles.by_heading(grid, *roles.GENE)[:1] or free[:1]
    columns = [column for column in free if column not in genes]
    if grid.header or not columns:
        return columns
    details = "|".join([NUMBER, *EVIDENCE_CODES, *([".* .*"] if grid.fits(columns[0], _CODES) else [])])
    return [columns[0], *(column for column in columns[1:] if grid.share(column, details) <= 0.5)]


def _refuse_turned(grid: Grid, first: int, second: int) -> None:
    """Terms have many genes each, so a first column of few values beside many IDs may hold the terms."""
    firsts, seconds = (set(grid.sample(column)) for column in (first, second))
    holds_ids = {*map(shape, seconds)} <= {"symbol", "accession"} and not roles.holds_loci(grid, first)
    if (
        holds_ids
        and 1 < len(firsts) <= len(seconds) / 2
        and grid.fits(first, _CODES) >= grid.fits(second, _CODES)
    ):
        settings = "fields = { term = 1, gene = 2 }", "fields = { gene = 1, term = 2 }"
        raise roles.refusal(grid, [first, second], "either column may hold the genes", *settings)


def _run_of_codes(grid: Grid, first: int) -> list[int]:
    """The columns of a list of codes that runs on beyond any header, as WEGO's do; else none."""
    run = [column for column in roles.unused(grid) if column >= first]
    if len(run) < 2 or first + 1 < len(grid.header):
        return []
    cells = grid.onward(first)
    is_ragged = cells.index.value_counts().nunique() > 1
    is_of_one_sort = any(cells.str.fullmatch(code).mean() > 0.95 for code in (GO, _BIN))
    return run if is_ragged and is_of_one_sort else []


def _may_be_sets(grid: Grid, setting: str) -> InputError:
    cause = "several columns hold the same sort of ID, as gene sets do"
    return roles.refusal(grid, grid.filled, cause, 'format = "gmt"', setting)


def _holds(grid: Grid, column: int, pattern: str) -> bool:
    """Whether half of a column's distinct cells fit; many rows may hold one phrase, such as no hit."""
    cells = pd.Series(list(set(grid.sample(column))), dtype=object)
    return len(cells) > 0 and cells.str.fullmatch(pattern).mean() >= 0.5


def _is_score(grid: Grid, column: int) -> bool:
    """Whether a column holds measurements. Codes such as 26.2 look like them, but have few decimals."""
    if not grid.fits(column, NUMBER) or column in grid.headed(_ANY_TERM):
        return False
    is_odd = grid.share(column, r"-.*|0[.,]\d+|.*[eE].*|\d*[.,]\d{3,}|\d{3,}[.,]\d+|\d+\.0") > 0.1
    return bool(grid.header) or is_odd or grid.fits(column, "[01]")


def _check_choice(grid: Grid, gene: int, term: int) -> None:
    """Refuse columns that the reader chose, if their cells speak against it."""
    if gene in grid.roles["term"]:
        raise InputError(f"{grid.path}: one column was taken for both gene and term. Name both in `fields`.")
    roles.check_flags(grid, roles.unused(grid))
    may_run_on = "gene" not in grid.chosen and gene > term and gene + 1 >= len(grid.header)
    if may_run_on and any(roles.share_ids(grid, gene, column) for column in roles.unused(grid)[:3]):
        raise _may_be_sets(grid, f"fields = {{ gene = {gene + 1} }}")
    if "term" in grid.chosen or term in grid.headed(_ANY_TERM):
        return
    if _is_score(grid, term):
        raise roles.ambiguity(grid, [], "term", cause=f"column {grid.label(term)} holds numbers, not terms")
    if roles.holds_loci(grid, term) or (roles.share_ids(grid, gene, term) and not grid.fits(term, NUMBER)):
        raise roles.ambiguity(grid, [], "term", cause=f"column {grid.label(term)} holds genes, not terms")


def _assign_details(grid: Grid) -> None:
    """The columns that qualify an annotation. Those that can void one are also found by their cells."""

    def holding(pattern: str) -> list[int]:
        return [column for column in roles.candidates(grid) if grid.fits(column, pattern)]

    denying = [at for at in roles.candidates(grid) if grid.matches(at, _NEGATION).any()]
    headed = roles.by_heading(grid, "(go|annotation)?qualifiers?|(is)?(negated|negation|not)")
    roles.assign(grid, qualifier=sorted({*headed, *denying}))
    headed = roles.by_heading(grid, "(go)?(term)?evidence(code|type)?|golinkagetype")
    roles.optional(grid, "evidence", headed or holding("|".join(EVIDENCE_CODES)) or holding(r"ECO:\d+"))
    free = roles.candidates(grid)
    branches = [at for at in free if (words := set(grid.sample(at))) and all(map(aspect_of, words))]
    roles.assign(grid, aspect=branches[:1])
    roles.optional(grid, "date", roles.by_heading(grid, "(annotation)?date"))
    roles.optional(grid, "taxon", taxon_columns(grid))
    names = roles.by_heading(grid, "(go|term|goterm|bin|pathway)(name|description)", "(go)?term")
    roles.assign(grid, name=[at for at in names[:1] if not _holds(grid, at, f".*{GO}.*")])
