"""Writing an expression matrix in the format that a file name asks for."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.files import replacing, spreadsheet_safe
from geneloom.loaders.tables.matrix import Matrix

_TEXT = (".tsv", ".txt", ".tab", ".csv", ".gct")
_BINARY = (".xlsx", ".parquet", ".gctx", ".h5ad")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_TREATMENT = re.compile(r"[-+][A-Za-z][\w. ]*([-+][A-Za-z][\w. ]*)*")
"""A name such as -Fe_1 or +N-P. It has nothing that could call a function or a program in a spreadsheet."""


def format_of(path: Path) -> str:
    """The suffix that decides how a matrix is written; refuses one that cannot be."""
    packed = path.suffix.lower() in (".gz", ".bz2", ".xz")
    suffix = Path(path.stem if packed else path.name).suffix.lower()
    if suffix not in (_TEXT if packed else _TEXT + _BINARY):
        raise InputError(
            f"{path}: the name does not say which format to write. End it in one of {', '.join(_TEXT)} "
            f"(each may add .gz), {', '.join(_BINARY)}."
        )
    return suffix


def write_matrix(path: Path, matrix: Matrix) -> None:
    """Write a matrix whole or not at all. Tables keep its orientation; GCT, GCTX and h5ad have their own."""
    suffix = format_of(path)
    by_gene = matrix.orientation == "genes_in_rows" or suffix == ".gct"
    frame = pd.DataFrame(matrix.values, matrix.samples, matrix.genes, copy=False)
    frame = frame.T if by_gene else frame
    frame = frame.rename_axis(matrix.corner or ("gene" if by_gene else "sample"))
    if suffix == ".xlsx" and (len(frame) >= _SHEET_ROWS or frame.shape[1] >= _SHEET_COLUMNS):
        raise InputError(
            f"{path}: {len(frame)} by {frame.shape[1]} values do not fit on a sheet. Use .tsv or .parquet."
        )
    with replacing(path) as partial:
        if suffix == ".h5ad":
            _write_h5ad(partial, matrix)
        elif suffix == ".gctx":
            _write_gctx(partial, matrix)
        elif suffix == ".parquet":
            frame.to_parquet(partial, use_dictionary=False)
        elif suffix == ".xlsx":
            options = {"strings_to_formulas": False, "strings_to_urls": False}
            frame.to_excel(partial, engine="xlsxwriter", engine_kwargs={"options": options})
        else:
            _write_text(partial, frame, suffix)


def protected(labels: Iterable[str]) -> list[str]:
    """Labels for a text file: one that a spreadsheet could run as a formula starts with an apostrophe.

    >>> protected(["-Fe_1", "=cmd()", "leaf"])
    ['-Fe_1', "'=cmd()", 'leaf']
    """
    frame = pd.DataFrame({"label": list(labels)}, dtype=object)
    pairs = zip(frame["label"], spreadsheet_safe(frame)["label"], strict=True)
    return [label if _TREATMENT.fullmatch(label) else safe for label, safe in pairs]


def unprotected(matrix: Matrix) -> Matrix:
    """A matrix from a text file, without the apostrophes that keep its labels from being formulas."""
    samples, genes = (
        [label[1:] if label[:2] in ("'=", "'@", "'+", "'-") else label for label in labels]
        for labels in (matrix.samples, matrix.genes)
    )
    return replace(matrix, samples=samples, genes=genes)


def _write_text(path: Path, frame: pd.DataFrame, suffix: str) -> None:
    import pyarrow as pa
    from pyarrow import csv

    delimiter = "," if suffix == ".csv" else "\t"
    labels = pd.DataFrame({frame.index.name: protected(frame.index)})
    preamble = ""
    if suffix == ".gct":
        preamble = f"#1.2\n{len(frame)}\t{frame.shape[1]}\n"
        labels = labels.set_axis(["Name"], axis=1).assign(Description="na")
    headings = pd.DataFrame([protected([*labels.columns, *frame.columns])])
    # Arrow formats numbers many times faster than pandas, and pandas quotes only the labels that need it.
    numbers = pa.BufferOutputStream()
    columns = [pa.array(column, from_pandas=True) for column in np.ascontiguousarray(frame.to_numpy().T)]
    options = csv.WriteOptions(include_header=False, delimiter=delimiter)
    csv.write_csv(pa.table(columns, names=[str(at) for at in range(len(columns))]), numbers, options)
    header, fronts = (
        part.to_csv(sep=delimiter, header=False, index=False, lineterminator="\r\n").split("\r\n")
        for part in (headings, labels)
    )
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}.get(path.suffix.lower(), open)
    with opener(path, "wb") as file:
        file.write(f"{preamble}{header[0]}\n".encode())
        for front, row in zip(fronts, io.BytesIO(numbers.getvalue()), strict=False):
            file.write(f"{front}{delimiter}".encode() + row)


def _write_gctx(path: Path, matrix: Matrix) -> None:
    import h5py

    with h5py.File(path, "w") as store:
        store.attrs["version"] = np.bytes_("GCTX1.0")
        store["0/DATA/0/matrix"] = matrix.values.astype(np.float32)
        store["0/META/ROW/id"] = np.char.encode(matrix.genes, "utf-8")
        store["0/META/COL/id"] = np.char.encode(matrix.samples, "utf-8")


def _write_h5ad(path: Path, matrix: Matrix) -> None:
    import anndata

    samples, genes = (
        pd.DataFrame(index=pd.Index(ids, dtype=object)) for ids in (matrix.samples, matrix.genes)
    )
    anndata.AnnData(np.ascontiguousarray(matrix.values), samples, genes).write_h5ad(path)
