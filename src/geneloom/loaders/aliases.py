"""Other names of genes, from a named format or from any table with a gene's names on one row."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from geneloom.loaders.formats.choice import read_table
from geneloom.loaders.rows.alias import alias_rows
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, plain, split_lists
from geneloom.loaders.taxa import taxon_columns
from geneloom.loaders.terms import GO, unwrap

_SYMBOL = r".*symbol|(short|gene|preferred)name|.*shortname"
_NAMES = (
    rf"{_SYMBOL}|.*(alias|synonym|entrez|uniprot|refseq|locus|probe|ens[gpt]|accession|ids?$).*"
    r"|genes?|orf|transcripts?|tx(name)?|proteins?"
)
_NO_NAMES = (
    r".*(tax|type$|group|mgdid|rgdid|pubmed|pmid|ortholog|homolog|besthit|interpro|pfam|kegg|pathway|family).*"
    r"|chr(om.*)?|seq(id|names?)|contig|scaffold|start|end|stop|strand|length|species|organism|status|source"
)
"""Columns that describe a gene, or that name something else."""
_CHILDREN = {
    "transcript": r"(ensembl)?(transcript|tx)(stable)?(id|name)?s?(version)?",
    "protein": r"(ensembl)?(protein|peptide)(stable)?(id)?s?(version)?",
}
_LIST = r"\||///|, "


def read_aliases(path: Path, source: BaseSource) -> Table:
    """Rows of gene and alias. `gene` is one of the columns until a study tells which holds its genes."""
    return read_table(path, source, _read_names)


def _read_names(grid: Grid) -> Table:
    roles.assign(grid, taxon=taxon_columns(grid)[:1])
    headed = roles.by_heading(grid, roles.GENE[0], "genes?|locus", "name")
    roles.assign(grid, gene=(headed or roles.unused(grid))[:1])
    gene = roles.required(grid, "gene", [])
    roles.check_ids(grid, gene, "gene")
    roles.assign(
        grid, description=roles.by_heading(grid, ".*(description|fullname|genetitle|annotation)|product")[:1]
    )
    if not roles.is_settled(grid, "alias"):
        free = [
            at
            for at in roles.candidates(grid)
            if at not in grid.headed(_NO_NAMES) and not grid.share(at, f".*{GO}.*")
        ]
        columns = [at for at in free if at in grid.headed(_NAMES)] or [
            at for at in free if _holds_names(grid, at)
        ]
        if not (columns or grid.roles["description"]):
            raise roles.ambiguity(grid, [], "alias")
        roles.assign(grid, alias=sorted(columns, key=lambda column: column not in grid.headed(_SYMBOL)))
    fields = {}
    for column in grid.roles["alias"]:
        field = next(
            (
                name
                for name, heading in _CHILDREN.items()
                if column in grid.headed(heading) and name not in fields
            ),
            f"column {column + 1}",
        )
        cells = grid.text(column)
        cells = cells.map(unwrap) if grid.share(column, r"[\[c].*[\])]") > 0.5 else cells
        # A semicolon may be part of a symbol, as in PIP1;2, and a comma part of a name, as in 12,13-EOT.
        fields[field] = split_lists(cells.str.replace(r";(?!\d\b)|,(?=[A-Za-z]\w\w)", "|", regex=True), _LIST)
    # Without headings, the first column is the likeliest to hold symbols.
    ids_first = not grid.header or bool(re.fullmatch(_SYMBOL, plain(str(grid.label(gene)))))
    return alias_rows(grid, grid.text(gene), fields, ids_first=ids_first)


def _holds_names(grid: Grid, column: int) -> bool:
    """Flags, scores, prose and a few repeated labels are no names."""
    cells = grid.sample(column)
    is_varied = len(cells) < 20 or len(set(cells)) > len(cells) / 10
    return (
        is_varied
        and grid.share(column, r"\d{1,2}|[-+]?\d*\.\d+(e-?\d+)?|[+-]|\S+[^,;|/]( [^|/]\S*){2,}") < 0.5
    )


def distinct_aliases(table: Table) -> Table:
    """Each alias once, symbols first. A gene is its own alias only to carry a description."""
    rows = table.rows
    own = rows["alias"].str.upper() == rows["gene"].str.upper()
    if "description" in rows:
        described = rows["description"].replace("", None).groupby(rows["gene"].to_numpy()).transform("first")
        rows = rows.assign(description=described.fillna(""))
        own &= (~own).groupby(rows["gene"].to_numpy()).transform("any") | (rows["description"] == "")
    table = replace(table, rows=rows[~own], read=table.read - int(own.sum()))
    distinct = table.rows.drop_duplicates(["gene", "alias"]).sort_values("gene", kind="stable")
    return table.keeping(distinct, "listed before")
