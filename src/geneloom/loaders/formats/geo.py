"""A GEO series matrix: lines that start with ! describe the samples, above a table of probes by samples."""

from __future__ import annotations

from dataclasses import replace

from geneloom.loaders.formats.format import Format
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.delimited import text_grids
from geneloom.loaders.tables.matrix import Hints, Matrix
from geneloom.loaders.tables.matrix_text import read_table_matrix


def _recognise(grid: Grid) -> bool:
    return any(line.lstrip('"').lower().startswith("!series_") for line in grid.comments)


def _read(grid: Grid) -> Matrix:
    """With each sample's title and its `name: value` characteristics."""
    matrix = read_table_matrix(grid, Hints(orientation="genes_in_rows"))
    lines = [line.replace("!", "", 1) for line in grid.comments if "!Sample_" in line[:9]]
    rows = [
        row for block in text_grids(grid.path, iter(["\n".join(lines)]), 0) for row in block.head(len(lines))
    ]
    traits: dict[str, list[str]] = {}
    for row in rows:
        cells = [row[column] if column < len(row) else "" for column in grid.roles["counts"]]
        if row[0] == "Sample_title":
            traits["title"] = cells
        elif row[0].startswith("Sample_characteristics"):
            for place, cell in enumerate(cells):
                name, _, value = cell.partition(":")
                if value:
                    traits.setdefault(name.strip(), [""] * len(cells))[place] = value.strip()
    return replace(matrix, sample_traits=traits)


GEO = Format("geo", "a GEO series matrix", _recognise, {"expression": _read})
