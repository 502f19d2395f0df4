"""A DataFrame or an AnnData in place of a file.

It is written once as Parquet or h5ad, which keep its types. So it takes the same reader as a file, its cache
key is the hash of its content, and what the caller does to it afterwards does not change the study.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from geneloom.errors import StudyError


def write_given(table: Any, folder: Path, name: str, index_name: str | None) -> Path:
    """Write a table into `folder`, and give its file.

    Args:
        name: The file's name, without suffix, and how a message names the table.
        index_name: The heading for an index of text that has no name. None leaves the index of a matrix
            as it is, since it may hold genes or samples.
    """
    if isinstance(table, pd.DataFrame):
        file = folder / f"{name}.parquet"
        frame = _storable(table, name) if index_name is None else _flat(table, name, index_name)
        frame.to_parquet(file, index=None if index_name is None else False)
        return file

    import anndata

    if not isinstance(table, anndata.AnnData):
        raise StudyError(f"sources.{name} must be a DataFrame or an AnnData, not {type(table).__name__}.")
    if index_name is not None:
        raise StudyError(f"sources.{name} is an AnnData, which only holds expression. Give a DataFrame.")
    if table.X is None:
        raise StudyError(f"sources.{name} is an AnnData without X. Put the layer to use in X.")
    file = folder / f"{name}.h5ad"
    values = table.to_memory().X if table.isbacked else table.X.copy() if table.is_view else table.X
    # Writing turns text into categories in place, so the labels are copied.
    obs, var = (_storable(labels, name).copy() for labels in (table.obs, table.var))
    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(values, obs, var).write_h5ad(file, convert_strings_to_categoricals=True)
    return file


def write_given_proteins(table: Any, folder: Path, name: str) -> Path:
    """Write a DataFrame of genes and sequences into `folder` as FASTA, and give its file."""
    frame = _flat(table, name, "gene").rename(columns=str.lower) if isinstance(table, pd.DataFrame) else None
    if frame is None or not {"gene", "sequence"} <= set(frame.columns):
        raise StudyError(f"sources.{name} must be a DataFrame with the columns gene and sequence.")
    cells = frame.reindex(columns=["gene", "description", "sequence"]).astype("string").fillna("")
    records = []
    for gene, description, sequence in cells.itertuples(index=False):
        if len(gene.split()) != 1:
            raise StudyError(f"sources.{name}: the ID {gene!r} is empty or has a space. Correct it.")
        records.append(f">{' '.join([gene.strip(), *description.split()])}\n{sequence}\n")
    file = folder / f"{name}.faa"
    file.write_text("".join(records), encoding="utf-8")
    return file


def _flat(frame: pd.DataFrame, name: str, index_name: str) -> pd.DataFrame:
    """An index that says something as the first columns, and a row for each item of a list in a cell."""
    index = frame.index
    if index.names == [None] and not pd.api.types.is_integer_dtype(index):
        frame = frame.rename_axis(index_name)
    labelled = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = (frame.reset_index(labelled) if labelled else frame).reset_index(drop=True)
    _require_headings(frame, name)
    for column in frame.select_dtypes(object):
        if frame[column].map(lambda cell: isinstance(cell, list | tuple | set | np.ndarray)).any():
            listed = frame[column].map(lambda cell: sorted(cell) if isinstance(cell, set) else cell)
            frame = frame.copy()
            frame[column] = listed
            frame = frame.explode(column, ignore_index=True)
    return _storable(frame, name)


def _storable(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """With text for headings, and for any column that mixes types."""
    _require_headings(frame, name)
    frame = frame.rename(columns=str).rename_axis(columns=None)
    for column in frame.select_dtypes(object):
        try:
            pa.array(frame[column], from_pandas=True)
        except pa.ArrowException:
            frame[column] = frame[column].map(str, na_action="ignore")
    return frame


def _require_headings(frame: pd.DataFrame, name: str) -> None:
    if frame.columns.nlevels > 1 or frame.columns.astype(str).has_duplicates:
        raise StudyError(f"sources.{name}: each column of the table needs one name of its own.")
