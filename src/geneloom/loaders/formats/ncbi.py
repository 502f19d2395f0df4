"""NCBI Gene's gene_info and gene2pubmed: https://ftp.ncbi.nlm.nih.gov/gene/DATA/README."""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.alias import alias_rows, cross_references
from geneloom.loaders.rows.citation import citation_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists

_INFO = ("taxid", "geneid", "symbol", "locustag", "synonyms", "dbxrefs")
_DESCRIPTION = 8


def _is_gene_info(grid: Grid) -> bool:
    if grid.header:
        return tuple(grid.headings[: len(_INFO)]) == _INFO
    return grid.width >= 15 and grid.fits(0, r"\d+") and grid.fits(1, r"\d+") and grid.fits(14, r"\d{8}")


def _read_gene_info(grid: Grid) -> Table:
    # NEWENTRY is a placeholder that each taxon has.
    grid = grid[~grid.matches(2, "NEWENTRY")]
    roles.assign(
        grid,
        taxon=0,
        gene=1,
        alias=range(2, 6),
        description=_DESCRIPTION if grid.width > _DESCRIPTION else None,
    )
    names = {2: "symbol", 3: "locus_tag", 4: "synonyms", 5: "dbXrefs"}
    fields = {
        names.get(at, f"column {at + 1}"): split_lists(grid.text(at), r"\|") for at in grid.roles["alias"]
    }
    if "dbXrefs" in fields:
        fields |= cross_references(fields.pop("dbXrefs"))
    return alias_rows(grid, grid.text(*grid.roles["gene"]), fields)


def _is_gene2pubmed(grid: Grid) -> bool:
    if grid.header:
        return grid.headings == ["taxid", "geneid", "pubmedid"]
    is_numeric = grid.width == 3 and all(grid.fits(column, r"\d+") for column in range(3))
    return is_numeric and grid.fits(2, r"\d{5,}") and len(set(grid.sample(0))) <= len(set(grid.sample(1)))


def _read_gene2pubmed(grid: Grid) -> Table:
    roles.assign(grid, taxon=0, gene=1, article=2, year=None)
    return citation_rows(grid)


GENE_INFO = Format("gene_info", "NCBI's gene_info", _is_gene_info, {"aliases": _read_gene_info})
GENE2PUBMED = Format("gene2pubmed", "NCBI's gene2pubmed", _is_gene2pubmed, {"citations": _read_gene2pubmed})
