"""Rows of gene, article and year."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from geneloom.errors import InputError
from geneloom.loaders.rows.annotation import with_listed_genes
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists
from geneloom.loaders.taxa import line_taxa

PMID_PREFIX = r"(?i:PMID:? ?|PubMed:? ?|https?://\S*(?:pubmed|/med)\S*/)"
_PMID = rf"^[\[']*{PMID_PREFIX}?(?P<number>[1-9]\d{{0,8}})(?:[.,]0|/)?[\]']*$"


def citation_rows(grid: Grid) -> Table:
    """The citations in the roles gene and article, with those of year and taxon."""
    article = grid.roles["article"][0]
    if grid.share(article, r"\d{1,3}([,. ]\d{3})+|\d[.,]\d+[eE]\+\d+") > 0.5:
        raise InputError(
            f"{grid.path}: the PubMed IDs are formatted as quantities. Format the column as text."
        )
    cells = grid.text(article)
    if grid.share(article, r".*\d{5} +\d{5}.*"):
        cells = cells.str.replace(r"(?<=\d) +(?=\d)", ";", regex=True)
    cells = split_lists(cells, r"[|;] ?|, |,0$|,")
    normal = pc.utf8_normalize(pa.array(cells.to_numpy(), pa.string()), "NFKC").dictionary_encode()
    found = pc.struct_field(pc.extract_regex(normal.dictionary, _PMID), "number")
    articles = found.take(normal.indices).to_pandas().set_axis(cells.index)
    table = Table.of(gene=grid.text(*grid.roles["gene"]).loc[cells.index], article=articles)
    if (year := roles.column_of(grid, "year")) is not None:
        years = grid.categories(year).str.extract(r"^(\d{4})", expand=False).astype("category")
        table.rows["year"] = years.cat.rename_categories(int).astype("Int64").loc[cells.index].array
    if (taxa := line_taxa(grid)) is not None:
        table.rows["taxon"] = taxa.loc[cells.index].array
    if grid.roles["gene"][0] > article:
        table = with_listed_genes(table)
    return table.without(table.rows["article"].isna(), "no PubMed ID")
