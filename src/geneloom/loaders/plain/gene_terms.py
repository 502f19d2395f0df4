"""A table with a column of genes and one of terms."""

from __future__ import annotations

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.rows.annotation import EVIDENCE_CODES, annotation_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.terms import DOTTED, GO, aspect_of

_GO_HEADING = "(go|geneontology)(term)?(id|accession|annotation)?s?"
_TERM = (
    "(go|term|bin|mapman|pathway|kegg)(term|bin|pathway)?(id|code|accession)s?",
    "(go|term|goterm|bin|mapman(bin)?|(kegg)?pathway|kegg|ko|ec(number)?|annotation|function|class|label|category"
    "|complex|module|cluster|family|(gene)?set|gsname)(e?s)?",
)
_BIN = rf"\d+\.[\d.]+([ _;,|].*)?|{DOTTED}[ _][A-Za-z].*"
_CODES = rf"{_BIN}|([A-Za-z]+[:_-]?)+\d{{4,}}([ ;,|].*)?"
_RELATION = "enables|involved|located|part|contributes|colocalizes|acts|is|has|required"
_NEGATION = rf"(?i)(.*\|)?not(\|.*|[ _]({_RELATION})([ _].*)?)?"


def read_gene_terms(grid: Grid) -> Table:
    """Annotations from one row for each gene, for each term, or for each pair."""
    if ".gmx" in grid.path.name.lower():
        raise InputError(f"{grid.path} is GMX, with a gene set in each column. Save the sets as GMT.")
    if not roles.is_settled(grid, "term"):
        roles.assign(grid, term=_term_columns(grid))
    terms = grid.roles["term"] or [roles.required(grid, "term", [])]
    # Without headings, the genes are beside the terms in the first two columns.
    gene = roles.gene_column(grid, default=None if grid.header or terms[0] > 1 else int(terms[0] == 0))
    if gene in terms:
        raise InputError(f"{grid.path}: one column was taken for both gene and term. Name both in `fields`.")
    is_listed = gene > terms[0] and gene + 1 >= len(grid.header)
    if (
        "gene" not in grid.chosen
        and is_listed
        and any(roles.share_ids(grid, gene, at) for at in roles.unused(grid)[:3])
    ):
        raise roles.refusal(
            grid,
            grid.filled,
            "several columns hold genes",
            'format = "gmt"',
            f"fields = {{ gene = {gene + 1} }}",
        )
    if "term" not in grid.chosen:
        _check_terms(grid, gene, terms[0])
    _assign_details(grid)
    cells = grid.text(*terms)
    if any(column in grid.headed(_GO_HEADING) and grid.fits(column, r"\d{1,7}") for column in terms):
        cells = cells.mask(cells.str.isdigit(), "GO:" + cells.str.zfill(7))  # PANNZER leaves out the prefix.
    return annotation_rows(grid, cells=cells, lists_genes=gene > terms[0])


def _term_columns(grid: Grid) -> list[int]:
    """By their GO codes, else by their headings, else by other codes, else the second of two columns."""
    free = roles.unused(grid)
    coded = [column for column in free[: roles.MAX_CANDIDATES] if _holds(grid, column, f".*{GO}.*")]
    headed = roles.by_heading(grid, *_TERM)
    if len(coded) > 1 and all(aspect_of(str(grid.label(column))) for column in coded):
        return coded
    candidates = [column for column in coded if column in headed] or coded
    if candidates and not set(candidates) <= set(grid.headed(_TERM[0])):
        rivals = grid.headed("|".join(_TERM))
        candidates += [at for at in free if at in rivals and at not in coded and _holds(grid, at, _CODES)]
    if not candidates:
        bins = [
            column
            for column in free[: roles.MAX_CANDIDATES]
            if _holds(grid, column, _BIN) and not _is_score(grid, column)
        ]
        with_codes = [column for column in headed if _holds(grid, column, _CODES)]
        candidates = with_codes or [*dict.fromkeys(bins + headed)]
    if not candidates:
        genes = roles.by_heading(grid, *roles.GENE)[:1] or (
            [] if roles.is_settled(grid, "gene") else free[:1]
        )
        candidates = [column for column in free if column not in genes]
    # A list of codes may run on over the columns that have no heading.
    rest = [column for column in free if candidates and column >= candidates[0]]
    if len(rest) > 1 and rest[0] + 1 >= len(grid.header) and set(candidates) <= set(rest):
        code = rf"{GO}|{_BIN}" if coded or _holds(grid, rest[0], _BIN) else None
        is_ragged = grid.onward(rest[0]).index.value_counts().nunique() > 1
        if code and is_ragged and grid.onward(rest[0]).str.fullmatch(code).mean() > 0.95:
            return rest
    if len(candidates) != 1:
        raise roles.ambiguity(grid, candidates, "term")
    return candidates


def _holds(grid: Grid, column: int, pattern: str) -> bool:
    """Whether half of a column's distinct cells fit; many rows may hold one phrase, such as no hit."""
    cells = pd.Series(list(set(grid.sample(column))), dtype=object)
    return len(cells) > 0 and cells.str.fullmatch(pattern).mean() >= 0.5


def _is_score(grid: Grid, column: int) -> bool:
    """Whether a column holds measurements. Codes such as 26.2 look like them, but have few decimals."""
    if not grid.fits(column, NUMBER) or column in grid.headed("|".join(_TERM)):
        return False
    is_odd = grid.share(column, r"-.*|0[.,]\d+|.*[eE].*|\d*[.,]\d{3,}|\d{3,}[.,]\d+|\d+\.0") > 0.1
    return bool(grid.header) or is_odd or grid.fits(column, "[01]")


def _check_terms(grid: Grid, gene: int, term: int) -> None:
    if _is_score(grid, term):
        raise roles.ambiguity(grid, [], "term", cause=f"column {grid.label(term)} holds numbers, not terms")
    if (
        roles.share_ids(grid, gene, term)
        and not grid.fits(term, NUMBER)
        and term not in grid.headed("|".join(_TERM))
    ):
        raise roles.ambiguity(grid, [], "term", cause=f"column {grid.label(term)} holds genes, not terms")


def _assign_details(grid: Grid) -> None:
    """The columns that qualify an annotation. Those that can void one are also found by their cells."""

    def holding(pattern: str) -> list[int]:
        return [column for column in roles.unused(grid)[: roles.MAX_CANDIDATES] if grid.fits(column, pattern)]

    denying = [at for at in roles.unused(grid)[: roles.MAX_CANDIDATES] if grid.matches(at, _NEGATION).any()]
    headed = roles.by_heading(grid, "(go|annotation)?qualifiers?|(is)?(negated|negation|not)")
    roles.assign(grid, qualifier=sorted({*headed, *denying}))
    headed = roles.by_heading(grid, "(go)?(term)?evidence(code|type)?|golinkagetype")
    roles.optional(grid, "evidence", headed or holding("|".join(EVIDENCE_CODES)) or holding(r"ECO:\d+"))
    free = roles.unused(grid)[: roles.MAX_CANDIDATES]
    branches = [at for at in free if (words := set(grid.sample(at))) and all(map(aspect_of, words))]
    roles.assign(grid, aspect=branches[:1])
    roles.optional(grid, "date", roles.by_heading(grid, "(annotation)?date"))
    roles.optional(
        grid, "taxon", [at for at in roles.by_heading(grid, roles.TAXON) if grid.fits(at, r"\D*\d+.*")]
    )
    names = roles.by_heading(grid, "(go|term|goterm|bin|pathway)(name|description)", "(go)?term")
    roles.assign(grid, name=[at for at in names[:1] if not _holds(grid, at, f".*{GO}.*")])
