"""From a file of any table format to its data rows, as the source's `sheet`, `skip` and `header` say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

from geneloom.errors import InputError
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.delimited import text_grids
from geneloom.loaders.tables.layout import frame
from geneloom.loaders.tables.text import PARQUET, XLS, ZIP, read_blocks, read_text, signature
from geneloom.loaders.tables.typed import parquet_grids, workbook_grids

_TOTALS = r"(?i)((grand )?totals?|sum):?"
_NO_TABLES = {
    rb">": 'FASTA, not a table. Use protein sequences as kind = "proteins"',
    rb"%%MatrixMarket": "a Matrix Market file, which has no gene or sample names. Save the matrix as h5ad",
    rb"\x89HDF": 'HDF5, not a table. Use an h5ad or GCTX file as kind = "expression"',
    rb'(?i)\*vertices|\*network|graph\s*\[|creator "|(strict )?(di)?graph\b.*\{': (
        "a graph in Pajek, GML or DOT, not a table. Export a list of its edges"
    ),
}


def read_grid(path: Path, source: BaseSource | None = None) -> Grid:
    """A whole table."""
    return next(stream_grids(path, source, whole=True))


def stream_grids(
    path: Path, source: BaseSource | None = None, *, whole: bool = False, size: int | None = None
) -> Iterator[Grid]:
    """A table of any length in blocks of rows, from about `size` bytes of text each, or in one `whole`."""
    sheet, skip, header = (source.sheet, source.skip, source.header) if source else (None, None, None)
    start = signature(path)
    for magic, description in _NO_TABLES.items():
        if re.match(magic, start):
            raise InputError(f"{path} is {description}.")
    if sheet is not None and not start.startswith((ZIP, XLS)):
        raise InputError(f"{path} is no workbook, so it has no sheet {sheet}. Remove `sheet`.")
    if start.startswith(PARQUET):
        if skip or header is False:
            raise InputError(f"{path} is Parquet, which names its own columns. Remove `skip` and `header`.")
        blocks = parquet_grids(path, whole=whole)
    elif start.startswith((ZIP, XLS)):
        blocks = workbook_grids(path, sheet, skip or 0)
    else:
        blocks = text_grids(path, iter([read_text(path)]) if whole else read_blocks(path, size), skip or 0)

    first = next(blocks, None)
    if first is None:
        raise InputError(f"{path} has no rows of data. Download or export it again.")
    first = replace(first, chosen=source.fields if source else {})
    if not first.header:
        first = frame(first, header, has_title=skip is None and header is None)
    if not len(first):
        raise InputError(f"{path} has a header but no rows of data. Download or export it again.")
    yield _data_rows(first)
    for block in blocks:
        yield _data_rows(replace(first, cells=block.cells, stored=block.stored, lines=block.lines, bare=None))


def _data_rows(grid: Grid) -> Grid:
    """Without a last row of totals, and the repeats of the header that joining files leaves."""
    if len(grid) > 1 and grid[-1:].matches(0, _TOTALS)[0]:
        note = f"Line {grid.lines[-1]}, a row of totals, is left out."
        grid = replace(grid[:-1], notes=(*grid.notes, note))
    if len(grid.header) > 1:
        repeats = pc.equal(grid.block(1), grid.header[1]).to_numpy(zero_copy_only=False, writable=True)
        repeats[repeats] = [row[: len(grid.header)] == grid.header for row in grid[repeats].head(len(grid))]
        if repeats.any():
            note = f"Line {grid.lines[repeats][0]} repeats the header; such lines are left out."
            grid = replace(grid[~repeats], notes=(*grid.notes, note))
    return grid
