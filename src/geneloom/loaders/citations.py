"""Which articles mention which genes: TAIR, NCBI gene2pubmed and gene-PMID tables."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.spec import Citations
from geneloom.loaders.table import Table, stack
from geneloom.loaders.tables.cells import GENE, Grid, split_lists, stream_grids

_PREFIX = r"(?i:PMID:? ?|PubMed:? ?|https?://\S*/)"
_PMID = rf"^{_PREFIX}?([1-9]\d{{0,8}})(?:[.,]0|/)?$"


def read_citations(path: Path, source: Citations) -> Table:
    """Rows of gene, article and, where the file has it, year."""
    return stack([_read_block(grid, source) for grid in stream_grids(path, source)])


def _read_block(grid: Grid, source: Citations) -> Table:
    numbered = [column for column in range(min(grid.width, 20)) if grid.share(column, _PMID) > 0.5]
    years = [column for column in numbered if grid.share(column, r"(19|20)\d\d") == 1]
    likely = [column for column in numbered if column not in years]
    is_gene2pubmed = not grid.header and likely == [0, 1, 2]
    default = None if grid.header and len(likely) != 1 else likely[-1] if likely else 1
    article = grid.column("article", "(pmid|pubmed)(id)?s?", "articles?(id)?", default=default)
    first = int(article == 0 or is_gene2pubmed)
    gene = grid.column(
        "gene", *GENE, "name", "entrez.*", default=None if grid.header and first in numbered else first
    )

    if grid.share(article, r"\d{1,3}([,. ]\d{3})+|\d[.,]\d+[eE]\+\d+") > 0.5:
        raise InputError(
            f"{grid.path}: the PubMed IDs are formatted as quantities. Format the column as text."
        )
    others = {}
    if source.taxon is not None:
        taxon = 0 if is_gene2pubmed else grid.find("tax(on)?(id)?")
        if taxon is None:
            raise InputError(f"{grid.path} has no tax_id column. Remove the source's taxon.")
        own = grid.matches(taxon, str(source.taxon))
        grid, others = grid.where(own), {"another taxon": int((~own).sum())}

    cells = split_lists(grid.text(article), r"[|;] ?|, |,0$|,").astype("category")
    articles = cells.str.extract(_PMID, expand=False)
    table = Table.of(gene=grid.text(gene).loc[cells.index], article=articles)
    if (year := grid.optional("year", "(publication|pub)?year")) is not None:
        years_given = grid.labels(year).str.extract(r"^(\d{4})", expand=False).astype("category")
        table.rows["year"] = years_given.cat.rename_categories(int).astype("Int64").loc[cells.index].array
    table = replace(table, read=table.read + sum(others.values()), dropped=others)
    return table.without(articles.isna(), "no PubMed ID")
