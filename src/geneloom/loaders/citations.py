"""Which articles mention which genes, from gene2pubmed or a table such as TAIR's Locus_Published."""

from __future__ import annotations

from pathlib import Path

from geneloom.loaders.formats.choice import join_blocks, read_blocks
from geneloom.loaders.rows.citation import PMID_PREFIX, citation_rows
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.taxa import taxon_columns

_ARTICLE = (
    "(pmid|pubmed|article)id|pmid|article",
    "(pmid|pubmed)(id)?s?|.*pmid.*",
    "(article|paper|publication)s?(id)?",
)


def read_citations(path: Path, source: BaseSource) -> Table:
    """Rows of gene, article and, where the file has it, year."""
    return join_blocks(list(read_blocks(path, source, _read_gene_articles)), path)


def _read_gene_articles(grid: Grid) -> Table:
    if "taxon" not in grid.roles:
        # Under a looser heading, such as "publications", small numbers are counts or years.
        loose = [at for at in roles.by_heading(grid, *_ARTICLE[1:]) if not grid.fits(at, r"\d{1,4}")]
        article = roles.required(
            grid, "article", roles.by_heading(grid, _ARTICLE[0]) or loose or _article_columns(grid)
        )
        years = [
            at for at in roles.unused(grid) if not grid.header and at > 1 and grid.fits(at, r"(19|20)\d\d")
        ]
        roles.optional(grid, "year", roles.by_heading(grid, "(publication|pub)?year") or years)
        roles.optional(grid, "taxon", taxon_columns(grid))
        roles.gene_column(grid, default=0 if article == 1 and not grid.header else None)
    return citation_rows(grid)


def _article_columns(grid: Grid) -> list[int]:
    """Those that say PMID. A heading such as reference_id may number articles in some other way."""
    free = roles.candidates(grid)
    if prefixed := [column for column in free if grid.share(column, rf"{PMID_PREFIX}\d+.*") > 0.5]:
        return prefixed
    numbered = [
        column for column in free if grid.share(column, rf"({PMID_PREFIX}?\d{{5,8}}(\.0)?[;,|]? ?)+") > 0.5
    ]
    return [] if grid.header else numbered[-1:] if numbered == free == [0, 1] else numbered
