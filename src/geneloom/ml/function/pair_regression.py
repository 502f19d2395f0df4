"""A logistic regression that adjusts the scores of gene-term pairs, and the pairs that it learns from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from geneloom.ml.function.solve import logistic_regression

# float32 tells a probability from 1 down to about this distance.
_TINY = 1e-6
# A false pair is sampled in proportion to its score, and at least at this rate. Weights undo the sampling,
# so these two only trade time against noise.
_RATE_PER_SCORE, _MIN_RATE = 3, 0.002
_PENALTY = 1.0
"""A standard normal prior on each coefficient, so that a few examples change the scores little."""


def log_odds(scores: np.ndarray) -> np.ndarray:
    """Finite log-odds of probabilities."""
    return logit(np.clip(scores, _TINY, 1 - _TINY))


def sample_pairs(
    scores: np.ndarray, truth: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and weights of all true pairs and a sample of the false ones, from genes by terms."""
    rates = np.where(truth, 1, np.minimum(_RATE_PER_SCORE * scores + _MIN_RATE, 1))
    rows, columns = np.nonzero(rng.random(scores.shape, np.float32) < rates)
    return rows, columns, 1 / rates[rows, columns]


def term_log_odds(matrix: sparse.csr_array, known: np.ndarray) -> np.ndarray:
    """For each term, the log-odds of its share of the known genes."""
    return logit((matrix.sum(axis=0) + 0.5) / (known.sum() + 1)).astype(np.float32)


@dataclass(frozen=True)
class PairRegression:
    """Adds a linear function of some columns to the first of them, which is a score's log-odds.

    The columns are arrays or numbers that broadcast, so a gene's value need not be repeated for each term.
    """

    coefficients: np.ndarray | None
    """None if there was nothing to learn from."""

    @classmethod
    def fit(cls, samples: Iterable[tuple[Sequence[Any], np.ndarray, Any]]) -> PairRegression:
        """From parts, each with its columns, whether its pairs are true, and their weights."""
        parts = [
            np.column_stack(np.broadcast_arrays(*columns, truth, weights)).astype(np.float32)
            for columns, truth, weights in samples
            if len(truth)
        ]
        if not parts:
            return cls(None)
        table = np.concatenate(parts)
        design, truth, weights = table[:, :-2].astype(float), table[:, -2], table[:, -1]
        return cls(logistic_regression(design, truth, design[:, 0], _PENALTY, weights).astype(np.float32))

    def predict(self, columns: Sequence[Any]) -> np.ndarray:
        """The adjusted probabilities."""
        if self.coefficients is None:
            return expit(columns[0])
        parts = [
            c * np.asarray(column, np.float32) for c, column in zip(self.coefficients, columns, strict=True)
        ]
        # Small arrays are summed first, which spares passes over the large ones.
        return expit(columns[0] + sum(sorted(parts, key=np.size)))
