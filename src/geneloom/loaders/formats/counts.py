"""Read counts and TPM: STAR, HTSeq, featureCounts, Salmon, kallisto, RSEM, StringTie, Cufflinks."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from geneloom.errors import InputError
from geneloom.loaders.formats.format import Format
from geneloom.loaders.spec import Scale
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.matrix import Matrix, sample_names
from geneloom.loaders.tables.matrix_text import SUMMARY_ROW, read_one_sample

_STRANDED = 3
"""A library is stranded if one strand has so many times the reads of the other."""
_FEATURE = ("geneid", "chr", "start", "end", "strand", "length")


def _is_star(grid: Grid) -> bool:
    """ReadsPerGene.out.tab, or the table that the Genomic Data Commons makes of it."""
    if grid.header:
        return grid.has("unstranded", "strandedfirst", "strandedsecond")
    return len(grid.filled) == 4 and bool(
        grid[:4].matches(0, "N_(unmapped|multimapping|noFeature|ambiguous)").any()
    )


def _read_star(grid: Grid) -> Matrix:
    if "counts" in grid.chosen:
        return _read_whole_counts(grid)
    first = next(iter(grid.headed("unstranded")), 1)
    forward, reverse = np.nansum(grid[~grid.matches(0, SUMMARY_ROW)].numbers(first + 1, first + 2), axis=0)
    choice = 1 if forward > _STRANDED * reverse else 2 if reverse > _STRANDED * forward else 0
    roles.assign(grid, counts=first + choice)
    library = ("unstranded", "forward-stranded", "reverse-stranded")[choice]
    note = f"The counts are column {first + choice + 1}: the library is {library}."
    return replace(_read_whole_counts(grid), notes=(note,))


def _is_htseq(grid: Grid) -> bool:
    """Two columns, or three with --additional-attr, that end in rows such as __no_feature."""
    has_one_count = len(grid.filled) == 2 or (len(grid.filled) == 3 and not grid.fits(1, r"\d+"))
    return not grid.header and has_one_count and bool(grid[-5:].matches(0, r"__\w+").any())


def _read_whole_counts(grid: Grid) -> Matrix:
    roles.assign(grid, gene=0, counts=grid.filled[-1])
    matrix = read_one_sample(grid)
    if grid.header and "counts" in grid.chosen:
        return matrix
    if len(partial := np.flatnonzero(matrix.values[0] % 1 > 0)):
        raise InputError(
            f"{grid.path}: the read count of {matrix.genes[partial[0]]} is not a whole number. If a "
            "spreadsheet added thousands separators, use the original file."
        )
    return replace(matrix, scale="counts")


def _read_featurecounts(grid: Grid) -> Matrix:
    """Each column after Length is headed by the path of a BAM file, or holds an extra attribute."""
    roles.check_width(grid)
    roles.check_lengths(grid, len(grid.header))
    columns = [at for at in range(len(_FEATURE), len(grid.header)) if grid.share(at, r"[\d.,]+") > 0.5]
    roles.assign(grid, gene=0, counts=columns)
    names = sample_names([Path(grid.header[column]) for column in grid.roles["counts"]])
    return Matrix(
        grid.numbers(*grid.roles["counts"]).T, names, grid.text(*grid.roles["gene"]).tolist(), scale="counts"
    )


def _quantifier(name: str, title: str, gene: str, other: str, values: str = "tpm") -> Format:
    """One sample's table, which has these headings."""

    def read(grid: Grid) -> Matrix:
        roles.required(grid, "gene", grid.headed(gene)[:1])
        column = roles.required(grid, "counts", grid.headed(values))
        scale: Scale = "linear" if column in grid.headed("tpm|fpkm") else "counts"
        matrix = read_one_sample(grid)
        for status in grid.headed("fpkmstatus"):
            # Cufflinks writes 0 where it gave up, as it does on the most abundant genes.
            if (failed := grid.matches(status, "FAIL|HIDATA")).any():
                note = "A value whose FPKM_status is FAIL or HIDATA counts as missing."
                matrix = replace(matrix, values=np.where(failed, np.nan, matrix.values), notes=(note,))
        return replace(matrix, scale=scale)

    return Format(name, title, lambda grid: grid.has(gene, other, values), {"expression": read})


STAR = Format("star", "STAR's read counts", _is_star, {"expression": _read_star})
HTSEQ = Format("htseq", "HTSeq's read counts", _is_htseq, {"expression": _read_whole_counts})
FEATURECOUNTS = Format(
    "featurecounts",
    "featureCounts' table",
    lambda grid: tuple(grid.headings[: len(_FEATURE)]) == _FEATURE and len(grid.header) > len(_FEATURE),
    {"expression": _read_featurecounts},
)
QUANTIFIERS = (
    _quantifier("salmon", "Salmon's quant.sf", "name", "numreads"),
    _quantifier("kallisto", "kallisto's abundance.tsv", "targetid", "estcounts"),
    _quantifier("rsem", "RSEM's results", "geneid|transcriptid", "expectedcount"),
    _quantifier("stringtie", "StringTie's gene abundances", "geneid", "coverage"),
    _quantifier("cufflinks", "Cufflinks' fpkm_tracking", "trackingid", "fpkmconflo", "fpkm"),
)
