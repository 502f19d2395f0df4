"""Inferring expression with a saved model, which needs neither a study nor a database."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.files import write_tsv
from geneloom.loaders.expression import stream_matrix, write_matrix
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.tables.matrix import Matrix
from geneloom.ml.device import resolve_device
from geneloom.ml.expression.trained import ExpressionModel

Location = str | os.PathLike[str]


def infer_expression(
    model: Location, matrix: Location, out: Location, *, quantile: bool = False, device: str = "auto"
) -> pd.DataFrame:
    """Write the genes that a model infers from a matrix's landmarks, in the matrix's units and orientation.

    Args:
        model: The folder that training wrote.
        out: The file to write, whose suffix gives the format.
        quantile: The matrix is from another platform, or on another scale, than the training data.

    Returns:
        Each gene's held-out error, which is also written to `errors_file(out)`.
    """
    folder, source, result = (Path(path).expanduser() for path in (model, matrix, out))
    if source.resolve() in (result.resolve(), errors_file(result).resolve()):
        raise InputError(f"The result would replace the input {source}. Give another --out.")
    trained = ExpressionModel.load(folder, resolve_device(device))
    measured = _landmarks_of(source, trained)
    try:
        values = trained.infer(measured.values, measured.samples, quantile=quantile)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    write_matrix(result, replace(measured, values=values, genes=trained.targets + trained.passed))

    gaps = dict(zip(trained.landmarks, np.isnan(measured.values).any(0), strict=True))
    origins = ["imputed" if gaps[gene] else "measured" for gene in trained.passed]
    passed = pd.DataFrame({"gene": trained.passed, "origin": origins})
    inferred = trained.about.table(trained.targets).assign(origin="inferred")
    errors = pd.concat([inferred, passed], ignore_index=True) if origins else inferred
    write_tsv(errors_file(result), errors)
    return errors


def errors_file(out: Path) -> Path:
    """Where the errors of a result go.

    >>> errors_file(Path("inferred.csv.gz")).name
    'inferred.errors.tsv'
    """
    return out.with_name(f"{Path(out.name.removesuffix('.gz')).stem}.errors.tsv")


def _landmarks_of(path: Path, model: ExpressionModel) -> Matrix:
    """A file's samples by the model's landmarks, NaN where it lacks one."""
    parts: list[np.ndarray] = []
    samples: list[str] = []
    for block in stream_matrix(path, genes=model.landmarks):
        if not parts:
            columns = _columns(block.genes, model, path)
        parts.append(np.where(columns >= 0, block.values[:, columns], np.nan).astype(np.float32))
        samples += block.samples
    if not parts:
        raise InputError(f"{path} holds no samples. Export it again.")
    return Matrix(np.concatenate(parts), samples, model.landmarks, block.orientation, block.corner)


def _columns(genes: list[str], model: ExpressionModel, path: Path) -> np.ndarray:
    # The targets are known too, or the target PIP1.2 would pass for a version of the landmark PIP1.
    resolver = Resolver(model.landmarks + model.targets)
    columns = dict.fromkeys(model.landmarks, -1)
    for column, name in enumerate(genes):
        if (gene := resolver.find(name)) is not None and gene in columns:
            if columns[gene] >= 0:
                raise InputError(
                    f"{path} has duplicate values for the landmark {gene}. Keep one, or combine them."
                )
            columns[gene] = column
    return np.array(list(columns.values()))
