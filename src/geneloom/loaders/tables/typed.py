"""Workbooks and Parquet tables as rows of cells, with each number as it is stored."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geneloom.errors import InputError, suggest
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.text import open_bytes


def workbook_grids(path: Path, sheet: str | None, skip: int) -> Iterator[Grid]:
    """The rows of one sheet, by default the largest, less comments, empty rows and the first `skip`."""
    rows, notes = _read_sheet(path, sheet)
    texts = {line: [_text(cell) for cell in row] for line, row in enumerate(rows[skip:], skip + 1)}
    texts = {line: row for line, row in texts.items() if any(row)}
    is_comment = {line: row[0].startswith(("#", "!")) for line, row in texts.items()}
    lines = [line for line in texts if not is_comment[line]]
    if lines:
        stored = [[cell if type(cell) in (int, float) else None for cell in rows[line - 1]] for line in lines]
        yield Grid(
            path,
            pa.array([texts[line] for line in lines]),
            np.array(lines),
            stored=pa.array(stored, pa.list_(pa.float64())),
            comments=["\t".join(texts[line]).rstrip() for line in takewhile(is_comment.get, texts)],
            notes=notes,
        )


def _read_sheet(path: Path, name: str | None) -> tuple[list[list[Any]], tuple[str, ...]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_bytes(path) as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        if name is not None and name not in names:
            raise InputError(f"{path} has no sheet {name}, only {', '.join(names)}.{suggest(name, names)}")
        sheets = [book.get_sheet_by_name(own, load_merged_cells=True) for own in ([name] if name else names)]
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again as xlsx.") from error
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    rows = largest.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in largest.merged_cell_ranges or ():
        # A cell that is merged downwards holds for each of its rows.
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    others = ", ".join(sheet.name for sheet in sheets if sheet.height and sheet is not largest)
    note = f"Read the largest sheet, {largest.name}, and not {others}; `sheet` chooses another."
    return rows, (note,) if others else ()


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else " ".join(str(cell).split())


def parquet_grids(path: Path, *, whole: bool) -> Iterator[Grid]:
    """A Parquet table in blocks or `whole`, with pandas' index first. Rows are numbered from 2."""
    import pyarrow.parquet as pq

    try:
        with open_bytes(path) as stream:
            file, line = pq.ParquetFile(stream), 2
            index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            names = file.schema_arrow.names
            order = sorted(range(len(names)), key=lambda column: names[column] not in index)
            header = ["" if names[column].startswith("__index_level") else names[column] for column in order]
            for batch in file.read().combine_chunks().to_batches() if whole else file.iter_batches():
                columns = [batch.column(column) for column in order]
                cells = _by_row([_as_text(column).fill_null("") for column in columns])
                stored = _by_row([_as_numbers(column) for column in columns])
                yield Grid(path, cells, line + np.arange(len(batch)), stored=stored, header=header)
                line += len(batch)
    except pa.ArrowException as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Download or copy it again.") from error


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return pc.binary_join(column.cast(pa.list_(pa.string())), "|")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.string())


def _as_numbers(column: pa.Array) -> pa.Array:
    is_number = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
    return column.cast(pa.float64(), safe=False) if is_number else pa.nulls(len(column), pa.float64())


def _by_row(columns: list[pa.Array]) -> pa.ListArray:
    height, width = len(columns[0]), len(columns)
    cells = pa.concat_arrays(columns).take(np.arange(height * width).reshape(width, height).T.ravel())
    return pa.ListArray.from_arrays(np.arange(height + 1, dtype=np.int32) * width, cells)
