"""Between a DataFrame or an AnnData and a labelled matrix."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.tables.matrix import Matrix, check_finite, check_samples


def matrix_of(table: Any, genes: Resolver) -> Matrix:
    """A table's values. A DataFrame's genes are on the axis that names more of those known."""
    if isinstance(table, pd.DataFrame):
        frame = _labelled(table)
        rows, columns = (sum(bool(genes.find(str(label))) for label in axis) for axis in frame.axes)
        by_gene = rows > columns
    else:
        import anndata

        if not isinstance(table, anndata.AnnData) or table.X is None:
            raise InputError(
                f"The matrix must be a file, a DataFrame or an AnnData with X, not {type(table).__name__}."
            )
        frame, by_gene = (table.to_memory() if table.isbacked else table).to_df(), False
    if text := [str(name) for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
        raise InputError(
            f"The matrix has columns that are not numbers: {', '.join(text[:5])}. Drop them, or make the IDs "
            "its index."
        )
    values = frame.to_numpy(np.float32, na_value=np.nan)
    rows_named, columns_named = ([str(label) for label in axis] for axis in frame.axes)
    corner = str(frame.index.name or "")
    if by_gene:
        matrix = Matrix(values.T, columns_named, rows_named, "genes_in_rows", corner)
    else:
        matrix = Matrix(values, rows_named, columns_named, "samples_in_rows", corner)
    check_samples(matrix.samples, "The matrix")
    check_finite(matrix, Path("The matrix"))
    return matrix


def frame_of(matrix: Matrix, source: Any) -> pd.DataFrame:
    """A matrix in its own orientation. The samples of a DataFrame `source` keep their labels' types."""
    by_gene = matrix.orientation == "genes_in_rows"
    samples = pd.Index(matrix.samples, name="sample")
    if isinstance(source, pd.DataFrame):
        samples = _labelled(source).axes[1 if by_gene else 0]
    frame = pd.DataFrame(matrix.values, samples, pd.Index(matrix.genes, name="gene"), copy=False)
    return frame.T if by_gene else frame


def with_symbols(genes: pd.DataFrame, aliases: Mapping[str, list[str]]) -> pd.DataFrame:
    """A table with a last column `symbol`, each gene's first alias, unless no gene has one."""
    symbols = genes["gene"].map({gene: names[0] for gene, names in aliases.items() if names})
    return genes.assign(symbol=symbols.fillna("")) if symbols.notna().any() else genes


def _labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """A table that was read without `index_col` has its IDs in the first column."""
    numbered = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    if numbered and frame.shape[1] and not pd.api.types.is_numeric_dtype(frame.dtypes.iloc[0]):
        return frame.set_index(frame.columns[0])
    return frame
