"""GCT 1.2 and 1.3: a version line, a line of sizes, and a matrix with its genes' and samples' fields."""

from __future__ import annotations

import re
from dataclasses import replace

from geneloom.errors import InputError
from geneloom.loaders.formats.format import Format
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.layout import trimmed
from geneloom.loaders.tables.matrix import Matrix


def _recognise(grid: Grid) -> bool:
    return bool(grid.comments and re.match(r'"?#1\.[23]\b', grid.comments[0]))


def _read(framed: Grid) -> Matrix:
    grid = framed.bare or framed
    sizes, *rest = map(trimmed, grid.head(2))
    if not rest or len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes):
        raise InputError(f"{grid.path}: the second line of a GCT file gives its numbers of rows and columns.")
    genes, samples, gene_fields, sample_fields = [*map(int, sizes), 1, 0][:4]
    header, first = rest[0], 1 + gene_fields
    body = replace(grid[2 + sample_fields :], header=header)
    if len(body) != genes or len(header) != first + samples:
        raise InputError(
            f"{grid.path} declares {genes} genes and {samples} samples, but has {len(body)} and "
            f"{len(header) - first}. It may be truncated; download it again, or correct line 2."
        )
    roles.check_lengths(body, len(header))
    roles.assign(body, gene=0, counts=range(first, len(header)))
    columns = body.roles["counts"]
    traits = [row for row in grid[2:].head(sample_fields) if len(row) >= len(header)]
    matrix = Matrix(
        body.numbers(*columns).T,
        [header[column] for column in columns],
        body.text(*body.roles["gene"]).tolist(),
        gene_names={header[column]: body.text(column).tolist() for column in range(1, first)},
        sample_traits={row[0]: [row[column] for column in columns] for row in traits},
    )
    return roles.accounted(matrix, body, "gct")


GCT = Format("gct", "a GCT matrix", _recognise, {"expression": _read})
