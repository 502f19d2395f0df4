"""Where genes lie, from GFF, BED or a table. Coordinates come out 1-based and inclusive."""

from __future__ import annotations

from pathlib import Path

from geneloom.loaders.formats.choice import read_table
from geneloom.loaders.rows.position import position_rows
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.text import is_named
from geneloom.loaders.taxa import taxon_columns

_CHROMOSOME = (
    "chr|chrom|chromosome(name|scaffoldname|id)?|chrname",
    "seq(id|names?)|(scaffold|contig)(id|name)?|genomicaccession",
)
_START = (
    "(gene)?start(bp|position|pos)?|begin|left(end)?(position)?",
    "(chrom|tx|transcript)start(bp)?",
    "position|pos",
)
_END = ("(gene)?(end|stop)(bp|position|pos)?|right(end)?(position)?", "(chrom|tx|transcript)(end|stop)(bp)?")
_ZERO_BASED = "chromstart|txstart"
"""UCSC's tables count their starts from 0."""


def read_positions(path: Path, source: BaseSource) -> Table:
    """Rows of gene, chromosome, start and end; a gene may have several."""
    return read_table(path, source, _read_spans)


def _read_spans(grid: Grid) -> Table:
    if grid.header:
        roles.required(grid, "chromosome", roles.by_heading(grid, *_CHROMOSOME))
        start = roles.required(grid, "start", roles.by_heading(grid, *_START))
        if not roles.is_settled(grid, "end"):
            roles.required(grid, "end", roles.by_heading(grid, *_END) or [start])
        roles.assign(grid, taxon=taxon_columns(grid)[:1])
        roles.gene_column(grid)
    else:
        is_usual = (
            grid.fits(2, r"\d+")
            and grid.fits(3, r"\d+")
            and not (grid.fits(1, r"\d{3,}") or grid.fits(4, r"\d{3,}"))
        )
        genes, chromosomes = (len(set(grid.sample(column))) for column in (0, 1))
        if not grid.chosen and not (is_usual and genes >= chromosomes):
            cause = "it has no header, and its columns do not seem to be gene, chromosome, start and end"
            raise roles.refusal(
                grid, grid.filled, cause, "fields = { gene = 2, chromosome = 1, start = 3, end = 4 }"
            )
        roles.assign(grid, gene=0, chromosome=1, start=2)
        roles.assign(
            grid, end=3 if 3 in roles.unused(grid) and grid.roles["start"] == [2] else grid.roles["start"]
        )
    is_zero_based = grid.roles["start"][0] in grid.headed(_ZERO_BASED) or is_named(grid.path, ".bed")
    return position_rows(grid, is_zero_based=is_zero_based)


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
