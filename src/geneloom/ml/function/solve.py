"""Solvers: conjugate gradients for many right-hand sides, ridge regression and logistic regression."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from geneloom.ml.arrays import Array, as_type, kernels_of, library

Product = Callable[[Array], Array]
_TINY = 1e-20
# A gain in log-likelihood of under 0.1 is far below what chance gives one coefficient, which is 0.5.
_NEWTON_STEPS, _SETTLED = 30, 0.1


def conjugate_gradients(system: Product, targets: Array, steps: int) -> Array:
    """Approach the `x` with `system(x) = targets`, column by column, for a positive definite system.

    The number of steps is fixed: it bounds the time, and stopping early only regularises a little more.

    >>> conjugate_gradients(lambda x: np.array([[2.0], [4.0]]) * x, np.ones((2, 1)), steps=2).round(6).T
    array([[0.5 , 0.25]])
    """
    xp = library(targets)
    dot = partial(xp.einsum, "ij,ij->j")
    solution, residual, direction = xp.zeros_like(targets), 1 * targets, 1 * targets
    error = dot(residual, residual)
    for _ in range(steps):
        image = system(direction)
        length = error / (dot(direction, image) + _TINY)
        solution += length * direction
        residual -= length * image
        error, previous = dot(residual, residual), error
        direction *= error / (previous + _TINY)
        direction += residual
    return solution


def times(matrix: sparse.csr_array, columns: Array) -> Array:
    """A sparse matrix times a dense one, in float32, on the kernels of the latter's device."""
    kernels = kernels_of(columns)
    return kernels.by_panels(
        kernels.multiplier(matrix, np.float32), as_type(columns, "float32"), matrix.shape[0]
    )


class SparseRidge:
    """A ridge regression on genes-by-features profiles, solved in the dual, where the unknowns are genes.

    It learns from `profiles` and estimates for `queries`, on the device of `kernels`.
    """

    def __init__(
        self, profiles: sparse.csr_array, queries: sparse.csr_array, penalty: float, steps: int, kernels: Any
    ) -> None:
        holders = np.bincount(profiles.indices, minlength=profiles.shape[1])
        # A feature of one gene only adds to the system's diagonal, so the steps need not pass through it.
        shared, alone = profiles[:, holders > 1], profiles[:, holders == 1]
        diagonal = kernels.put((penalty + alone.power(2).sum(axis=1)).astype(np.float32)[:, None])
        used = (holders > 0) & (np.bincount(queries.indices, minlength=len(holders)) > 0)
        forward, backward, to_features, to_queries = (
            kernels.multiplier(sparse.csr_array(matrix), np.float32)
            for matrix in (shared, shared.T, profiles[:, used].T, queries[:, used])
        )

        def system(dual: Array) -> Array:
            image = forward(backward(dual))
            image += diagonal * dual
            return image

        self._solve = lambda panel: to_queries(to_features(conjugate_gradients(system, panel, steps)))
        self._kernels, self._queries = kernels, queries.shape[0]

    def estimates(self, targets: Array) -> Array:
        """Queries by terms, from genes by terms."""
        return self._kernels.by_panels(self._solve, as_type(targets, "float32"), self._queries)


def logistic_regression(
    design: np.ndarray,
    truth: np.ndarray,
    offsets: np.ndarray | float,
    penalty: float,
    weights: np.ndarray | float = 1.0,
) -> np.ndarray:
    """The coefficients of a few columns, by Newton's method with an L2 penalty.

    `offsets` are added to the log-odds, which scikit-learn's regression has no way to do.
    """

    def loss(coefficients: np.ndarray) -> float:
        log_odds = offsets + design @ coefficients
        errors = weights * (np.logaddexp(0, log_odds) - truth * log_odds)
        return errors.sum() + penalty / 2 * coefficients @ coefficients

    coefficients = np.zeros(design.shape[1])
    best = loss(coefficients)
    for _ in range(_NEWTON_STEPS):
        expected = expit(offsets + design @ coefficients)
        variances = weights * expected * (1 - expected)
        curvature = design.T * variances @ design + penalty * np.eye(len(coefficients))
        step = np.linalg.solve(curvature, (weights * (truth - expected)) @ design - penalty * coefficients)
        while (reached := loss(coefficients + step)) > best + _SETTLED:
            step /= 2
        coefficients += step
        if best - reached < _SETTLED:
            break
        best = reached
    return coefficients
