"""Other names of genes: TAIR's aliases, STRING's, NCBI gene_info and any translation table."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from geneloom.loaders.spec import Aliases
from geneloom.loaders.table import MISSING, Table, name_table
from geneloom.loaders.tables.cells import GENE, Grid, read_grid, split_lists
from geneloom.loaders.tables.layout import plain

_SYMBOL = r".*symbol|(short|gene|preferred)name|.*shortname"
_NAMES = (
    rf"{_SYMBOL}|.*(alias|synonym|entrez|uniprot|refseq|locus|probe|ens[gpt]|accession|ids?$).*|genes?|orf"
)
_STRING_SYMBOL = r".*(HGNC|HGNC_symbol|EntrezGene|GN_Name|_GN|SGD_PRIMARY)"
_LIST = r"\||///|, "


def read_aliases(path: Path, source: Aliases) -> Table:
    """Rows of gene and alias. `gene` is the first column until a study tells which column holds its genes."""
    grid = read_grid(path, source)
    gene = grid.column("gene", GENE[0], "genes?", "name", default=0)
    ids = grid.text(gene)
    description = grid.optional("description", ".*(description|fullname|genetitle|annotation)")
    fields = _string_fields(grid) if _is_string(grid) else _fields(grid, gene, description)
    # Without headings, the first column is the likeliest to hold symbols.
    is_first = not grid.header or re.fullmatch(_SYMBOL, plain(grid.header[gene]))
    aliases = pd.concat(
        [ids, *fields.values()] if is_first and not _is_string(grid) else [*fields.values(), ids]
    )
    rows = pd.DataFrame({"gene": ids.loc[aliases.index].array, "alias": aliases.array})
    if description is not None:
        rows["description"] = (
            grid.text(description).replace(dict.fromkeys(MISSING, "")).loc[aliases.index].array
        )
    rows = rows[~rows["alias"].isin(MISSING)]
    table = Table(rows, len(rows))
    return table if "gene" in grid.chosen else replace(table, names=name_table(ids, {"ID": ids, **fields}))


def _is_string(grid: Grid) -> bool:
    return grid.width == 3 and grid.share(0, r"\d+\..+") > 0.9 and grid.share(2, r"\S*[a-z_]\S*( \S+)*") > 0.9


def _string_fields(grid: Grid) -> dict[str, pd.Series]:
    """STRING lists one alias on each row, with the database that it comes from."""
    fields = {str(origin): names for origin, names in grid.text(1).groupby(grid.text(2))}
    return dict(sorted(fields.items(), key=lambda field: not re.fullmatch(_STRING_SYMBOL, field[0])))


def _fields(grid: Grid, gene: int, description: int | None) -> dict[str, pd.Series]:
    headings = {column: plain(heading) for column, heading in enumerate(grid.header)}
    others = [column for column in range(min(grid.width, 50)) if column not in (gene, description)]
    named = [at for at in others if re.fullmatch(_NAMES, headings.get(at, "")) and "tax" not in headings[at]]
    # Flags, scores and prose are no names.
    columns = named or [at for at in others if grid.share(at, r"\d{1,2}|\d*\.\d+|\S+( \S+){2,}") < 0.5]
    if "alias" in grid.chosen or not (columns or description):
        columns = [grid.column("alias")]
    columns.sort(key=lambda column: not re.fullmatch(_SYMBOL, headings.get(column, "")))
    return {
        # A semicolon may be part of a symbol: PIP1;2.
        f"column {at + 1}": split_lists(
            grid.text(at).astype(object).str.replace(r";(?!\d\b)", "|", regex=True), _LIST
        )
        for at in columns
    }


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
