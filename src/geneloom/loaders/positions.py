"""Where genes lie: GFF3, GTF, BED and plain tables. Coordinates come out 1-based and inclusive."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import unquote

import numpy as np

from geneloom.errors import InputError
from geneloom.loaders.spec import Positions
from geneloom.loaders.table import Table, name_table
from geneloom.loaders.tables.cells import GENE, Grid, read_grid

_ATTRIBUTES = {
    "ID": r"(?:^|;)\s*(?:ID=(?:gene[:-])?|gene_id[= ]\"?)([^;\"]+)",
    "Name": r"(?:^|;)\s*(?:Name=|gene_name[= ]\"?)([^;\"]+)",
    "locus_tag": r"locus_tag[= ]\"?([^;\"]+)",
    "GeneID": r"GeneID:(\d+)",
}


def read_positions(path: Path, source: Positions) -> Table:
    """Rows of gene, chromosome, start and end; a gene may have several."""
    grid = read_grid(path, source)
    if not grid.header and not grid.chosen:
        grid = grid.where(~grid.text(0).str.match(r"(track|browser)( |$)").to_numpy())
        if grid.width >= 9 and grid.share(3, r"\d+") > 0.9 > grid.share(1, r"\d+"):
            return _read_gff(grid)
        if ".bed" in path.name.lower() or grid.share(1, r"\d+") > 0.9 > grid.share(3, r"\d+"):
            return _spans(grid, grid.column("gene", default=3), 0, 1, 2, offset=1)
    plain = [None] * 4 if grid.header else [0, 1, 2, 3]
    start = grid.column(
        "start", "(gene|chrom|tx)?start(bp|position|pos)?|begin|position|pos", default=plain[2]
    )
    return _spans(
        grid,
        grid.column("gene", *GENE, "name", default=plain[0]),
        grid.column("chromosome", "chr|chrom|chromosome.*|seq(id|names?)|scaffold|contig", default=plain[1]),
        start,
        grid.column("end", "(gene|chrom|tx)?(end|stop)(bp|position|pos)?", default=plain[3] or start),
        offset=int(grid.find("chromstart") is not None or ".bed" in path.suffixes),
    )


def _spans(grid: Grid, gene: int, chromosome: int, start: int, end: int, offset: int = 0) -> Table:
    """`offset` is 1 where starts count from 0, as in BED."""
    spans = grid.numbers(start, end)
    wrong = np.flatnonzero(~((spans >= 0) & (spans < 2**53) & (spans == spans.round())).all(axis=1))
    if len(wrong):
        raise InputError(
            f"{grid.path}, line {grid.lines[wrong[0]]}: start and end must be whole numbers of bases."
        )
    first, last = np.sort(spans, axis=1).astype(np.int64).T
    return Table.of(gene=grid.text(gene), chromosome=grid.text(chromosome), start=first + offset, end=last)


def _read_gff(grid: Grid) -> Table:
    types = grid.text(2)
    # A file without genes has transcripts at least, or exons that name their gene.
    masks = (
        types.str.fullmatch(pattern) for pattern in (r"(\w+_|pseudo)?gene", "mRNA|transcript", "exon|CDS")
    )
    wanted = next((mask for mask in masks if mask.any()), None)
    if wanted is None:
        raise InputError(f"{grid.path} has no gene or mRNA features. Use the genome's gene annotation.")
    genes = grid.where(wanted.to_numpy())
    attributes = genes.text(8)
    fields = {
        name: attributes.str.extract(pattern, expand=False).fillna("").map(unquote)
        for name, pattern in _ATTRIBUTES.items()
    }
    if not types[wanted].iloc[0].endswith("gene"):
        fields["ID"] = attributes.str.extract("Parent=(?:gene[:-])?([^;,]+)", expand=False).fillna(
            fields["ID"]
        )
    ids = fields["ID"].mask(fields["ID"] == "", fields["Name"])
    rows = _spans(genes, 8, 0, 3, 4).rows.assign(gene=ids)
    others = {"not a gene feature": len(grid) - len(genes)} if len(grid) > len(genes) else {}
    return Table(rows, len(grid), others, names=name_table(ids, fields | {"ID": ids}))


def gene_spans(table: Table) -> Table:
    """One row a gene: from its first start to its last end, on the chromosome where it is first listed."""
    rows = table.rows
    table = table.without(
        rows["chromosome"] != rows.groupby("gene")["chromosome"].transform("first"), "a second place"
    )
    spans = table.rows.groupby("gene", as_index=False).agg(
        {"chromosome": "first", "start": "min", "end": "max"}
    )
    return table.keeping(spans, "another isoform of the gene")
