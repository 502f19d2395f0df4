"""A gene's measured expression, from the matrices that the load stage keeps."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class ExpressionProfile:
    """One gene's values in one source, as they were compared. The lists run over the samples."""

    source: str
    gene: str
    samples: list[str]
    conditions: list[str]
    times: list[float | None]
    values: list[float | None]


class StoredExpression:
    """One expression source's matrix, in memory."""

    def __init__(self, source: str, file: Path) -> None:
        self._source = source
        with np.load(file) as stored:
            self._rows = {gene: row for row, gene in enumerate(stored["genes"].tolist())}
            self._values, self._samples = stored["values"], stored["sample"].tolist()
            labels = zip(stored["condition"].tolist(), stored["series"].tolist(), strict=True)
            self._conditions = [", ".join(filter(None, pair)) for pair in labels]
            self._times = _numbers(stored["time"])

    def levels(self, genes: pd.Index) -> np.ndarray:
        """Each gene's percentile of mean expression, from 0 to 1; 0 if the source lacks it."""
        means = pd.DataFrame(self._values, list(self._rows)).mean(axis=1)
        return means.reindex(genes).rank(pct=True).fillna(0).to_numpy()

    def profiles(self, genes: Iterable[str]) -> list[ExpressionProfile]:
        """Those of the genes that the source measured."""
        return [
            ExpressionProfile(
                self._source, gene, self._samples, self._conditions, self._times, _numbers(self._values[row])
            )
            for gene in genes
            if (row := self._rows.get(gene)) is not None
        ]


def _numbers(values: np.ndarray) -> list[float | None]:
    """With the six digits that float32 holds, and None for NaN, which JSON lacks."""
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in values.tolist()]
