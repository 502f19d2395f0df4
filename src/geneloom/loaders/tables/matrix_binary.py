"""Expression in Parquet, GCTX and h5ad, read in blocks of samples so that a matrix need not fit in memory."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from geneloom.errors import InputError
from geneloom.loaders.tables.cells import plain
from geneloom.loaders.tables.matrix import Hints, Matrix, check_samples
from geneloom.loaders.tables.matrix_columns import NOT_VALUES, sample_columns
from geneloom.loaders.tables.text import PARQUET, open_bytes, signature

WINDOW = 1 << 27
_BUNCH = 512


def stream_binary(path: Path, hints: Hints, block: int) -> Iterator[Matrix]:
    """Blocks of up to `block` samples."""
    reader = _stream_parquet if signature(path).startswith(PARQUET) else _stream_hdf5
    with _unpacked(path) as unpacked:
        try:
            yield from reader(unpacked, path, hints, block)
        except (OSError, KeyError, pa.ArrowException) as error:
            raise InputError(
                f"{path} is truncated, or is not a Parquet, GCTX or h5ad matrix ({error}). Download it again."
            ) from error


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """These formats are read out of order, which a compressed stream does not allow."""
    with path.open("rb") as file:
        is_plain = signature(path).startswith(file.read(4))
    if is_plain:
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "matrix")
        with open_bytes(path) as packed, copy.open("wb") as target:
            shutil.copyfileobj(packed, target)
        yield copy


def _floats(values: np.ndarray) -> np.ndarray:
    return values.astype(np.result_type(values.dtype, np.float32), copy=False)


def _stream_parquet(file: Path, path: Path, hints: Hints, block: int) -> Iterator[Matrix]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(file, pre_buffer=False) as parquet:
        schema = parquet.schema_arrow
        headings = schema.names
        is_number = [pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in schema.types]
        texts = [name for name, number in zip(headings, is_number, strict=True) if not number]
        index = [
            name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)
        ]
        named = [name for name in index if name in texts or not texts]
        whole = [name for name in headings[:1] if pa.types.is_integer(schema.types[0])]
        if not (label := next(iter(named + texts + whole), None)):
            raise InputError(f"{path} has no column of gene or sample IDs. Save it with its index.")
        texts += [name for name in headings if name not in texts and NOT_VALUES.fullmatch(plain(name))]
        skipped = {label, *texts, *index}
        names = [name for name in headings if name not in skipped]
        if not names or len(set(names)) < len(names):
            raise InputError(
                f"{path} needs columns of numbers, each with its own name: none may be a duplicate."
            )

        def text(name: str) -> list[str]:
            return ["" if cell is None else str(cell).strip() for cell in parquet.read([name])[0].to_pylist()]

        labels, corner = text(label), "" if label.startswith("__index") else label
        traits = {name: text(name) for name in texts if name != label}
        orientation = hints.orient(corner, labels, names)
        if orientation == "genes_in_rows":
            names = [names[at] for at in sample_columns(names, path)]
        read = {label, *names}
        empty = Matrix(
            np.empty(0),
            [],
            labels if orientation == "genes_in_rows" else names,
            orientation,
            corner,
            format="table",
            columns={"gene": corner or "the index", "counts": f"{names[0]} to {names[-1]}"},
            unused=tuple(name for name in headings if name not in read),
        )
        if orientation == "genes_in_rows":
            for start in range(0, len(names), block):
                samples = names[start : start + block]
                yield replace(
                    empty, values=_columns(parquet.read(samples)), samples=samples, gene_names=traits
                )
            return
        check_samples(labels, path)
        start = 0
        for window in _windows(parquet, names, block):
            for first in range(0, len(window), block):
                values = window[first : first + block]
                part = slice(start, start := start + len(values))
                own = {name: cells[part] for name, cells in traits.items()}
                yield replace(empty, values=values, samples=labels[part], sample_traits=own)


def _columns(table: pa.Table) -> np.ndarray:
    """Columns by rows."""
    return _floats(np.stack([column.to_numpy() for column in table.columns]))


def _windows(parquet: Any, names: list[str], block: int) -> Iterator[np.ndarray]:
    """Rows by columns, at most `WINDOW` values or one block at a time.

    Arrow holds a page and a dictionary of every column that it reads, which for a wide row group is most of
    the group. So a few columns are read at a time, and a large group is read once for each window.
    """
    height = max(WINDOW // len(names) // block, 1) * block
    schema = parquet.schema_arrow
    dtype = np.result_type(np.float32, *{schema.field(name).type.to_pandas_dtype() for name in names})
    for group in range(parquet.num_row_groups):
        count = parquet.metadata.row_group(group).num_rows
        for first in range(0, count, height):
            window = np.empty((len(names), min(height, count - first)), dtype)
            for at in range(0, len(names), _BUNCH):
                table = parquet.read_row_group(group, names[at : at + _BUNCH])
                window[at : at + _BUNCH] = _columns(table.slice(first, height))
            yield window.T


def _stream_hdf5(file: Path, path: Path, hints: Hints, block: int) -> Iterator[Matrix]:
    import h5py

    with h5py.File(file) as store:
        is_gctx = "0/DATA" in store
        values, genes, samples = _open_gctx(store) if is_gctx else _open_h5ad(store)
        gene_ids, sample_ids = genes.pop("id"), samples.pop("id")
        if tuple(values.shape) != (len(sample_ids), len(gene_ids)):
            raise InputError(f"{path}: the matrix and its labels differ in size. Export it again.")
        check_samples(sample_ids, path)
        for start in range(0, len(sample_ids), block):
            part = slice(start, start + block)
            dense = values[part]
            yield Matrix(
                _floats(dense if isinstance(dense, np.ndarray) else dense.toarray()),
                sample_ids[part],
                gene_ids,
                "genes_in_rows" if is_gctx else "samples_in_rows",
                gene_names=genes,
                sample_traits={name: cells[part] for name, cells in samples.items()},
                format="gctx" if is_gctx else "h5ad",
                unused=tuple(f"layer {name}" for name in store.get("layers", ())),
            )


Labels = dict[str, list[str]]


def _texts(cells: np.ndarray) -> list[str]:
    texts = (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in cells)
    return ["" if absent else text.strip() for text, absent in zip(texts, pd.isna(cells), strict=True)]


def _open_gctx(store: Any) -> tuple[Any, Labels, Labels]:
    genes, samples = (
        {name: _texts(data[:]) for name, data in store[f"0/META/{axis}"].items()} for axis in ("ROW", "COL")
    )
    return store["0/DATA/0/matrix"], genes, samples


def _open_h5ad(store: Any) -> tuple[Any, Labels, Labels]:
    import h5py
    from anndata.io import read_elem, sparse_dataset

    def labels(element: Any) -> Labels:
        if isinstance(element, h5py.Dataset):
            # Before anndata 0.7 this was one record array, whose categories lay elsewhere.
            records = element[:]
            index, *others = records.dtype.names
            lookup = store.get("uns", {})
            return {"id": _texts(records[index])} | {
                name: _texts(
                    lookup[key][:][records[name]]
                    if (key := f"{name}_categories") in lookup
                    else records[name]
                )
                for name in others
            }
        frame = read_elem(element)
        return {str(name): _texts(frame[name].to_numpy()) for name in frame} | {
            "id": _texts(frame.index.to_numpy())
        }

    matrix = store["X"]
    return (
        matrix if isinstance(matrix, h5py.Dataset) else sparse_dataset(matrix),
        labels(store["var"]),
        labels(store["obs"]),
    )
