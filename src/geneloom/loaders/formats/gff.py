"""Genome annotations: GFF3, GTF, and the GTF of AUGUSTUS and BRAKER, whose gene lines hold a bare ID.

GFF3: https://github.com/The-Sequence-Ontology/Specifications/blob/master/gff3.md
"""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import unquote

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.alias import alias_rows, cross_references
from geneloom.loaders.rows.position import position_rows
from geneloom.loaders.table import Table, name_table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists

_TYPE, _START, _END, _STRAND, _ATTRIBUTES = 2, 3, 4, 6, 8
_GENE, _TRANSCRIPT, _PART = r"(?i:(\w+_|pseudo)?gene)\.?", "(?i:mRNA|transcript)", "(?i:exon|CDS)"
_PREFIX = "^(gene|rna|transcript)[:-]"
"""Ensembl and NCBI put a feature's type before its ID."""
_NAMES = {
    "Name": "Name",
    "locus_tag": "locus_tag",
    "old_locus_tag": "old_locus_tag",
    "synonyms": "Alias|gene_synonym",
}


def _recognise(grid: Grid) -> bool:
    has_spans = grid.width > _ATTRIBUTES and grid.fits(_START, r"\d+") and grid.fits(_END, r"\d+")
    is_stranded = has_spans and grid.matches(_STRAND, "[-+.?]?").all()
    return bool(is_stranded and grid.fits(_TYPE, r".*[A-Za-z].*") and not grid.fits(1, r"\d+"))


def _attribute(grid: Grid, keys: str) -> pd.Series:
    return grid.extract(_ATTRIBUTES, rf'(?:^|;)\s*(?:{keys})[= ]+"?(?P<value>[^;"]+)')


def _first(*columns: pd.Series) -> pd.Series:
    """On each line, the first of these that is not empty."""
    return columns[0] if len(columns) == 1 else columns[0].mask(columns[0] == "", _first(*columns[1:]))


def _decoded(values: pd.Series) -> pd.Series:
    return pd.Series([unquote(value.replace("%20", " ")) for value in values.tolist()], values.index, object)


def _genes(grid: Grid) -> tuple[Grid, pd.Series]:
    """The lines that place genes, and the genes' IDs. Transcripts or exons stand in for a missing line."""
    roles.assign(grid, chromosome=0, type=_TYPE, start=_START, end=_END, gene=_ATTRIBUTES)
    roles.check_lengths(grid[grid.lengths > 1], _ATTRIBUTES + 1, "a GFF line")
    is_gene = grid.matches(_TYPE, _GENE)
    genes = grid[is_gene]
    bare = genes.extract(_ATTRIBUTES, r"^(?P<value>[^\s=;]+);?$")
    ids = _first(_attribute(genes, "ID"), _attribute(genes, "gene_id"), _attribute(genes, "Name"), bare)
    for level in (_TRANSCRIPT, _PART):
        features = grid[grid.matches(_TYPE, level)]
        owners = _attribute(features, "gene_id")
        if ids.empty:
            parents = _attribute(features, "Parent").str.replace(",.*", "", regex=True)
            owners = _first(owners, parents, _attribute(features, "ID"), _attribute(features, "locus_tag"))
        elif not owners.isin(ids).any():
            continue
        ids = pd.concat([ids, owners[(owners != "") & ~owners.isin(ids)]])
    if not (ids != "").any():
        raise InputError(
            f"{grid.path} has no gene or mRNA features with IDs. Use the genome's gene annotation."
        )
    ids = ids.sort_index()
    return grid[pd.Index(grid.lines).isin(ids.index)], ids


def _names(grid: Grid, genes: Grid, ids: pd.Series) -> dict[str, pd.Series]:
    """The genes' other names by sort, under the genes' lines, with their transcripts and proteins."""
    fields = {"symbol": _first(_attribute(genes, "gene|gene_name"), _attribute(genes, "Name"))}
    fields |= {
        field: split_lists(_attribute(genes, keys), ",|%2C" if "locus_tag" in keys else ",")
        for field, keys in _NAMES.items()
    }
    fields |= cross_references(split_lists(_attribute(genes, "[Dd]b_?xref"), ","))

    lines = pd.Series(ids.index, ids.array).loc[lambda lines: ~lines.index.duplicated()]
    for field, level, keys in (
        ("transcript", _TRANSCRIPT, "ID|transcript_id"),
        ("protein", "CDS", "protein_id"),
    ):
        features = grid[grid.matches(_TYPE, level)]
        names = _attribute(features, keys)
        owners = _first(_attribute(features, "Parent"), _attribute(features, "gene_id")).map(lines).dropna()
        children = pd.Series(owners.astype(int).array, names.loc[owners.index].array)
        children = children[~children.index.duplicated() & (children.index != "")]
        fields[field] = pd.Series(
            children.index.str.replace(rf"{_PREFIX}|^\w+:", "", regex=True), children.array
        )
        lines = pd.concat([lines, children[~children.index.isin(lines.index)]])
    return {field: _decoded(names[names != ""]) for field, names in fields.items() if (names != "").any()}


def _parse(grid: Grid) -> tuple[Grid, pd.Series, dict[str, pd.Series], pd.Series]:
    genes, ids = _genes(grid)
    descriptions = _decoded(_attribute(genes, "description|Note|product")).str.replace(
        r" ?\[Source:.*", "", regex=True
    )
    return genes, _decoded(ids.str.replace(_PREFIX, "", regex=True)), _names(grid, genes, ids), descriptions


def _read_positions(grid: Grid) -> Table:
    genes, ids, fields, descriptions = _parse(grid)
    table = position_rows(genes, genes=ids)
    others = {"not a gene feature": len(grid) - len(genes)} if len(grid) > len(genes) else {}
    rows = table.rows.assign(description=descriptions)
    return replace(
        table,
        rows=rows,
        read=len(grid),
        dropped=others | table.dropped,
        names=name_table(ids, {"ID": ids, **fields}),
    )


def _read_aliases(grid: Grid) -> Table:
    genes, ids, fields, descriptions = _parse(grid)
    return alias_rows(genes, ids, fields, description=descriptions)


GFF = Format(
    "gff",
    "a GFF or GTF file",
    _recognise,
    {"positions": _read_positions, "aliases": _read_aliases},
    takes_fields=False,
)
