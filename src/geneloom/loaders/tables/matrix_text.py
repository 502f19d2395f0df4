"""Expression in text and workbooks: tables, count files, featureCounts, GCT and GEO series matrices."""

from __future__ import annotations

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from geneloom.errors import InputError
from geneloom.loaders.spec import Expression
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.cells import GENE, Grid, read_grid
from geneloom.loaders.tables.layout import NUMBER, filled, plain
from geneloom.loaders.tables.matrix import Hints, Matrix, check_samples

_SUMMARY_ROW = r"N_(unmapped|multimapping|noFeature|ambiguous)|__\w+|MissingGeneID"
_NOT_VALUES = re.compile(
    r"chr|chrom|chromosome|start|end|strand|(gene|effective|eff)?length|entrez.*|geneid|description"
    r"|time(point)?(h|hours|min|days)?|condition|replicate|batch"
)
_FILE_SUFFIXES = re.compile(
    r"(?i)([._-]?(ReadsPerGene|Aligned|sortedByCoord)|[._-](out|tab|tsv|csv|txt|xlsx|gz|bz2|xz|zip|counts?|htseq"
    r"|bam|sam|sorted|sf|quant|abundance|genes|results))+$"
)


def read_text_matrix(path: Path, source: Expression, hints: Hints) -> Matrix:
    """The matrix in a delimited file."""
    grid = read_grid(path, source)
    if grid.comments and re.match(r'"?#1\.[23]\b', grid.comments[0]):
        return _read_gct(read_grid(path, source, bare=True))
    if not grid.header or grid.find("strandedsecond|numreads|estcounts|expectedcount") is not None:
        return _read_counts(grid)
    if any(line.startswith(("!Series_", "!series_")) for line in grid.comments):
        return replace(_read_table(grid, Hints(orientation="genes_in_rows")), sample_traits=_geo_traits(grid))
    return _read_table(grid, hints)


def sample_name(path: Path) -> str:
    """The sample that a file is named for, or its folder where files have a tool's fixed name.

    >>> sample_name(Path("_BS443.ReadsPerGene.out.tab.gz")), sample_name(Path("leaf_2/quant.sf"))
    ('BS443', 'leaf_2')
    """
    return _FILE_SUFFIXES.sub("", f".{path.name}").strip("._-") or path.resolve().parent.name


def _read_counts(grid: Grid) -> Matrix:
    """One sample's file: STAR, HTSeq, or the TPM of Salmon, kallisto and RSEM."""
    summary = grid.matches(0, _SUMMARY_ROW)
    grid = grid.where(~summary)
    width = max(map(filled, grid.head()), default=0)
    strands = grid.find("unstranded") or (1 if width == 4 and summary.any() else None)
    notes: tuple[str, ...] = ()
    if strands and "counts" not in grid.chosen:
        _, forward, reverse = np.nansum(grid.numbers(strands, strands + 1, strands + 2), axis=0)
        choice = 1 if forward > 3 * reverse else 2 if reverse > 3 * forward else 0
        column = strands + choice
        library = ("unstranded", "forward-stranded", "reverse-stranded")[choice]
        notes = (f"The counts are column {column + 1}: the library is {library}.",)
    elif grid.header or grid.chosen or width == 2 or (width == 3 and grid.share(1, NUMBER) < 0.5):
        column = grid.column("counts", "tpm", default=width - 1)
    else:
        raise InputError(
            f"{grid.path} has no header of sample names, and is not one sample's STAR or HTSeq counts. "
            "Add a header, or check the file and its kind."
        )
    _check_lengths(grid, column + 1)
    values = grid.numbers(column).T
    if summary.any() and len(partial := grid.lines[values[0] > np.floor(values[0])]):
        raise InputError(
            f"{grid.path}, line {partial[0]}: the read count is not a whole number. If a spreadsheet "
            "added thousands separators, use the original file."
        )
    return Matrix(values, [sample_name(grid.path)], grid.cells_of(0), notes=notes)


def _check_lengths(grid: Grid, width: int) -> None:
    short = grid.lines[grid.lengths < width]
    if len(short):
        raise InputError(
            f"{grid.path}, line {short[0]} has fewer than {width} cells. The file may be truncated, "
            "or the row may be a note; mend or remove it."
        )


def _read_table(grid: Grid, hints: Hints) -> Matrix:
    header = grid.header
    if len(extra := grid.onward(len(header))):
        raise InputError(
            f"{grid.path}, line {extra.index[0]} has more cells than the header has names. Name every "
            "column, and quote cells that hold the separator."
        )
    rows = grid[:: len(grid) // 50 + 1].head()
    cells = [
        [row[at] for row in rows if at < len(row) and row[at] not in MISSING] for at in range(len(header))
    ]
    numeric = [2 * sum(bool(NUMBER.fullmatch(cell)) for cell in column) >= len(column) for column in cells]
    label = grid.named(grid.chosen["gene"]) if "gene" in grid.chosen else _label_column(grid, numeric)
    others = [at for at in range(len(header)) if at != label and (header[at] or cells[at])]
    columns = [at for at in others if numeric[at] and not _NOT_VALUES.fullmatch(plain(header[at]))]
    if not columns:
        raise InputError(f"{grid.path} has no column of numbers. Check the file and its kind.")
    _check_lengths(grid, columns[-1] + 1)
    grid = grid.where(~grid.matches(label, _SUMMARY_ROW))
    labels, names = grid.cells_of(label), [header[at] for at in columns]
    traits = {header[at]: grid.cells_of(at) for at in sorted(set(others) - set(columns))}
    values = np.vstack([grid[at : at + 1000].numbers(*columns) for at in range(0, len(grid) or 1, 1000)])
    notes = (f"Columns that hold no expression values: {', '.join(traits)}.",) if traits else ()

    if len(columns) == 1 and (sample := grid.find("sample(id|name)?")) not in (None, label):
        raise InputError(
            f"{grid.path} has one value on each row. Pivot it, to one column for each {header[sample or 0]}."
        )
    if hints.orient(header[label], labels, names) == "samples_in_rows":
        return Matrix(values, labels, names, "samples_in_rows", header[label], notes, sample_traits=traits)
    if grid.find("strand") is not None:
        # featureCounts heads each column with the path of a BAM file.
        names, traits = [sample_name(Path(name)) for name in names], {}
    check_samples(names, grid.path)
    return Matrix(values.T, names, labels, "genes_in_rows", header[label], notes, gene_names=traits)


def _label_column(grid: Grid, numeric: list[bool]) -> int:
    """The column of IDs: the first, unless another is headed as IDs and the first is not."""
    headed = grid.find(GENE[0], "genes?|sample(id)?")
    if headed is not None and not numeric[headed] and grid.header[0]:
        return headed
    if not numeric[0] or not grid.header[0] or grid.find(*GENE, "idref|entrez.*|sample(id)?|time.*") == 0:
        return 0
    words = [column for column, is_number in enumerate(numeric) if not is_number]
    return grid.column("gene", *GENE, default=words[0] if words else None)


def _read_gct(grid: Grid) -> Matrix:
    sizes, *rest = grid.head(2)
    sizes = sizes[: filled(sizes)]
    if not rest or len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes):
        raise InputError(f"{grid.path}: the second line of a GCT file gives its numbers of rows and columns.")
    genes, samples, gene_fields, sample_fields = [*map(int, sizes), 1, 0][:4]
    header = rest[0][: filled(rest[0])]
    body = replace(grid[2 + sample_fields :], header=header)
    if len(body) != genes or len(header) != 1 + gene_fields + samples:
        raise InputError(
            f"{grid.path} declares {genes} genes and {samples} samples, but has {len(body)} and "
            f"{len(header) - 1 - gene_fields}. It may be truncated; download it again, or correct line 2."
        )
    _check_lengths(body, len(header))
    first = 1 + gene_fields
    return Matrix(
        body.numbers(*range(first, len(header))).T,
        header[first:],
        body.cells_of(0),
        gene_names={header[at]: body.cells_of(at) for at in range(1, first)},
        sample_traits={
            row[0]: row[first : len(header)]
            for row in grid[2:].head(sample_fields)
            if len(row) >= len(header)
        },
    )


def _geo_traits(grid: Grid) -> dict[str, list[str]]:
    """Titles and `name: value` characteristics."""
    traits: dict[str, list[str]] = {}
    for key, *cells in csv.reader(grid.comments, delimiter=grid.delimiter):
        cells = cells[: len(grid.header) - 1]
        if key == "!Sample_title":
            traits["title"] = cells
        elif key.startswith("!Sample_characteristics"):
            for place, cell in enumerate(cells):
                name, _, value = cell.partition(":")
                if value:
                    traits.setdefault(name.strip(), [""] * len(cells))[place] = value.strip()
    return {name: cells for name, cells in traits.items() if len(cells) == len(grid.header) - 1}
