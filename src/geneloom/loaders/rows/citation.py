"""Rows of gene, article and year."""

from __future__ import annotations

import re
import unicodedata

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists

PMID_PREFIX = r"(?i:PMID:? ?|PubMed:? ?|https?://\S*(?:pubmed|/med)\S*/)"
_PMID = re.compile(rf"{PMID_PREFIX}?([1-9]\d{{0,8}})(?:[.,]0|/)?")


def citation_rows(grid: Grid) -> Table:
    """The citations in the roles gene and article, with those of year and taxon."""
    article = grid.roles["article"][0]
    if grid.share(article, r"\d{1,3}([,. ]\d{3})+|\d[.,]\d+[eE]\+\d+") > 0.5:
        raise InputError(
            f"{grid.path}: the PubMed IDs are formatted as quantities. Format the column as text."
        )
    cells = split_lists(grid.text(article), r"[|;] ?|, |,0$|,")
    places, distinct = pd.factorize(cells)
    found = (_PMID.fullmatch(unicodedata.normalize("NFKC", cell).strip("[]'")) for cell in distinct)
    articles = pd.Series(np.array([match and match[1] for match in found], object)[places], cells.index)
    table = Table.of(gene=grid.text(*grid.roles["gene"]).loc[cells.index], article=articles)
    if (year := roles.column_of(grid, "year")) is not None:
        years = grid.categories(year).str.extract(r"^(\d{4})", expand=False).astype("category")
        table.rows["year"] = years.cat.rename_categories(int).astype("Int64").loc[cells.index].array
    if (taxon := roles.column_of(grid, "taxon")) is not None:
        table.rows["taxon"] = grid.categories(taxon).loc[cells.index].array
    return table.without(articles.isna(), "no PubMed ID")
