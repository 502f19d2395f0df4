"""Inferring expression with a saved model, which needs neither a study nor a database."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.files import replacing
from geneloom.loaders.expression import stream_matrix, write_matrix
from geneloom.loaders.tables.matrix import Matrix, scale_of
from geneloom.loaders.tables.matrix_writing import format_of, protected
from geneloom.ml.device import resolve_device
from geneloom.ml.expression.adaptation import adapt
from geneloom.ml.expression.model_folder import DESCRIPTION, load_model, save_model
from geneloom.ml.expression.reference import listed
from geneloom.pipeline.expression.frames import frame_of, matrix_of, with_symbols
from geneloom.progress import say
from geneloom.sources.model_input import ModelInput, resolver_of

if TYPE_CHECKING:
    from anndata import AnnData

Location = str | os.PathLike[str]
MatrixSource: TypeAlias = "Location | pd.DataFrame | AnnData"

# In TCGA, the median sample of a trained tissue has the held-out error, and of a new tissue 1.7 times that.
_UNFAMILIAR_RATIO = 1.4


@dataclass(frozen=True)
class InferredExpression:
    """What a model inferred. Its matrices have the input's samples, units and orientation.

    Attributes:
        expression: Measured values are as given. A sample that is not inferred has NaN for the rest.
        samples: sample, expected_mae and held_out_mae (in z-scores), measured_genes and status.
        genes: gene, mae (expected in these samples, in z-scores), mae_in_units, correlation, origin,
            held_out_mae and, if the model has aliases, symbol.
        lower: With `upper`, the ends of each value's 90% interval, if intervals were asked for.
    """

    expression: pd.DataFrame
    samples: pd.DataFrame
    genes: pd.DataFrame
    lower: pd.DataFrame | None
    upper: pd.DataFrame | None
    _layout: Matrix

    def save(self, out: Location) -> dict[str, Path]:
        """Write NAME.EXT, NAME.samples.tsv, NAME.errors.tsv and any intervals, and give each part's file."""
        files = files_beside(Path(out).expanduser(), intervals=self.lower is not None)
        for part, file in files.items():
            frame = getattr(self, part)
            if part in ("samples", "genes"):
                # Its names are spelt as in the matrix, so that the files join.
                labels = frame.columns.intersection(["sample", "gene", "symbol"])
                with replacing(file) as partial:
                    frame = frame.assign(**{label: protected(frame[label]) for label in labels})
                    frame.to_csv(partial, sep="\t", index=False, float_format="%.6g")
            else:
                values = (
                    frame.to_numpy().T if self._layout.orientation == "genes_in_rows" else frame.to_numpy()
                )
                write_matrix(file, replace(self._layout, values=values))
        return files

    def __repr__(self) -> str:
        inferred = self.samples[self.samples["status"] == "inferred"]
        text = f"{len(inferred):,} of {len(self.samples):,} samples were inferred"
        if inferred.empty:
            return f"{text}."
        expected = inferred["expected_mae"]
        advice = ""
        if (expected / inferred["held_out_mae"]).median() >= _UNFAMILIAR_RATIO:
            advice = (
                " These samples are unlike those. If their tissue or platform is new to the model, measure "
                "all genes in a few and run `geneloom expression adapt`."
            )
        return (
            f"{text}, with an expected MAE of {expected.mean():.2f} z-scores ({expected.min():.2f} to "
            f"{expected.max():.2f}). Held-out samples of the training study have "
            f"{inferred['held_out_mae'].mean():.2f} from the same genes.{advice}"
        )


class ExpressionModel:
    """A model that `Study.train_expression` trained.

    A matrix is a file, a DataFrame with genes as its index or as its columns, or an AnnData.

    Args:
        folder: OUT/model of the study, or a folder that `adapt` wrote.
        device: "auto", "cpu" or "cuda".

    Attributes:
        landmarks: The genes that it was trained to read.
        targets: The genes that it infers.
    """

    def __init__(self, folder: Location, *, device: str = "auto") -> None:
        self.folder = Path(folder).expanduser()
        self._model = load_model(self.folder, resolve_device(device))
        self.landmarks, self.targets = list(self._model.landmarks), list(self._model.targets)

    def infer(
        self, matrix: MatrixSource, *, quantile: bool = False, intervals: bool = False
    ) -> InferredExpression:
        """Infer the genes that a matrix lacks from those that it has, and state each sample's error.

        Args:
            quantile: The matrix is from another platform, or on another scale, than the training data.
            intervals: Also give a 90% interval for each value.
        """
        model = self._model
        with self._reading(matrix) as given:
            measured = ~np.isnan(given.matrix.values)
            landmarks, targets = (part.any(0).sum() for part in np.split(measured, [len(self.landmarks)], 1))
            anew = bool(measured[:, len(self.landmarks) :].all() and landmarks)
            if anew:
                say("The matrix has every target. They are inferred from its landmarks alone, for comparison")
            others = f", and {targets:,} of its other genes" if targets and not anew else ""
            say(f"Measured: {landmarks:,} of the model's {len(self.landmarks):,} landmarks{others}")
            result = given.inferred(quantile=quantile, intervals=intervals, anew=anew)
        layout = replace(given.matrix, values=result.values, genes=model.targets + model.passed)
        if layout.orientation == "genes_in_rows":
            # The input's heading, such as "symbol", may not fit the model's IDs.
            layout = replace(layout, corner="gene")
        lower, upper = (
            (None, None)
            if result.bounds is None
            else (frame_of(replace(layout, values=bound), matrix) for bound in result.bounds)
        )
        genes = with_symbols(result.genes, model.aliases)
        return InferredExpression(frame_of(layout, matrix), result.samples, genes, lower, upper, layout)

    def adapt(self, matrix: MatrixSource, out: Location) -> dict[str, Any]:
        """Write a copy of the model that has learned from a few fully measured samples into the folder `out`.

        Returns:
            `samples`, the number that it has been adapted to in all, and their MAE of z-scores: `mae_before`
            any adaptation, and `mae_after`, with each left out in turn.
        """
        folder = Path(out).expanduser()
        if folder.is_file() or any(folder.glob("*")):
            what = "holds a model" if (folder / DESCRIPTION).is_file() else "is not an empty folder"
            raise InputError(f"{folder} {what}. Give a new folder as --out.")
        with self._reading(matrix) as given:
            values = given.log_values()
            if scale_of(values) != "log":
                raise InputError(
                    "Its values are not logarithms, and the model's are. Give a log transform of them, "
                    "such as log2(1 + CPM), both here and when you infer."
                )
            adapted, before, after = adapt(self._model, values)
        save_model(adapted, folder)
        assert adapted.kept is not None
        return {"samples": len(adapted.kept.added), "mae_before": before, "mae_after": after}

    def __repr__(self) -> str:
        return (
            f"<ExpressionModel {self._model.design.settings.model}: "
            f"{len(self.targets):,} targets from {len(self.landmarks):,} landmarks>"
        )

    @contextmanager
    def _reading(self, matrix: MatrixSource) -> Iterator[ModelInput]:
        """The matrix as the model reads it; a fault in the block is put down to the matrix."""
        model, where = self._model, "The matrix"
        if isinstance(matrix, str | os.PathLike):
            where = str(path := Path(matrix).expanduser())
            names = [*model.genes, *(alias for aliases in model.aliases.values() for alias in aliases)]
            blocks = stream_matrix(path, genes=names)
        else:
            blocks = iter([matrix_of(matrix, resolver_of(model.genes, model.aliases))])
        try:
            first = list(islice(blocks, 1))
            given = ModelInput.of(model, chain(first, blocks))
            _say_unread(first[0].genes, given.columns)
            yield given
        except InputError as error:
            if where in str(error):
                raise
            raise InputError(f"{where}: {error}") from None


def infer_expression(
    model: Location,
    matrix: MatrixSource,
    out: Location | None = None,
    *,
    quantile: bool = False,
    intervals: bool = False,
    device: str = "auto",
) -> pd.DataFrame:
    """Infer the genes that a matrix lacks, in its units and orientation.

    `ExpressionModel.infer` does the same, and gives the errors and intervals with it.

    Args:
        model: The folder that training wrote.
        matrix: A file, a DataFrame or an AnnData.
        out: A file to write, whose suffix gives the format. The errors are written beside it.
        quantile: The matrix is from another platform, or on another scale, than the training data.
        intervals: Also write a 90% interval for each value beside `out`.

    Returns:
        The expression. With `out`, which then holds that, each gene's error.
    """
    if out is not None:
        _check_files(Path(out).expanduser(), matrix, intervals)
    elif intervals:
        raise InputError("Intervals need `out`. To have them in memory, use ExpressionModel(model).infer.")
    result = ExpressionModel(model, device=device).infer(matrix, quantile=quantile, intervals=intervals)
    say(repr(result))
    if out is None:
        return result.expression
    result.save(out)
    return result.genes


def files_beside(out: Path, intervals: bool) -> dict[str, Path]:
    """The file for each part of an `InferredExpression`.

    >>> [file.name for file in files_beside(Path("a.csv.gz"), intervals=True).values()]
    ['a.csv.gz', 'a.samples.tsv', 'a.errors.tsv', 'a.lower.csv.gz', 'a.upper.csv.gz']
    """
    end = out.name.lower().rindex(format_of(out))
    stem, suffix = out.name[:end], out.name[end:]
    endings = {"expression": suffix, "samples": ".samples.tsv", "genes": ".errors.tsv"}
    if intervals:
        endings |= {"lower": f".lower{suffix}", "upper": f".upper{suffix}"}
    return {part: out.with_name(stem + ending) for part, ending in endings.items()}


def _check_files(out: Path, matrix: MatrixSource, intervals: bool) -> None:
    """Refuse, before any work, a name that gives no format or that would replace the input."""
    files = [file.resolve() for file in files_beside(out, intervals).values()]
    if isinstance(matrix, str | os.PathLike) and Path(matrix).expanduser().resolve() in files:
        raise InputError(f"The result would replace the input {matrix}. Give another --out.")


def _say_unread(names: list[str], columns: np.ndarray) -> None:
    """Name the matrix's genes that no gene of the model was read from, such as symbols that have changed."""
    read = set(columns.tolist())
    if unread := [name for column, name in enumerate(names) if column not in read]:
        say(f"Not read as genes of the model: {len(unread):,} of {len(names):,} names ({listed(unread)})")
