"""Solvers: conjugate gradients for many right-hand sides, ridge regression and logistic regression."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from geneloom.ml.kernels.compiled import spans
from geneloom.ml.kernels.lanes import LANES
from geneloom.ml.kernels.walk_cpu import CpuKernels

Product = Callable[[np.ndarray], np.ndarray]
_TINY = np.float32(1e-20)
# A gain in log-likelihood of under 0.1 is far below what chance gives one coefficient, which is 0.5.
_NEWTON_STEPS, _SETTLED = 30, 0.1


def conjugate_gradients(system: Product, targets: np.ndarray, steps: int) -> np.ndarray:
    """Approach the `x` with `system(x) = targets`, column by column, for a positive definite system.

    The number of steps is fixed: it bounds the time, and stopping early only regularises a little more.

    >>> conjugate_gradients(lambda x: np.array([[2.0], [4.0]]) * x, np.ones((2, 1)), steps=2).round(6).T
    array([[0.5 , 0.25]])
    """
    dot = partial(np.einsum, "ij,ij->j")
    solution, residual, direction = np.zeros_like(targets), targets.copy(), targets.copy()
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


def times(matrix: sparse.csr_array, columns: np.ndarray) -> np.ndarray:
    """A sparse matrix times a dense one, in float32, on the compiled kernel."""
    product = np.empty((matrix.shape[0], columns.shape[1]), np.float32)
    multiply = CpuKernels().multiplier(matrix, np.float32)
    for span in spans(columns.shape[1], LANES):
        product[:, span] = multiply(as_panel(columns[:, span]))[:, : span.stop - span.start]
    return product


def ridge_weights(profiles: sparse.csr_array, targets: np.ndarray, penalty: float, steps: int) -> np.ndarray:
    """Features by terms: the ridge regression of genes-by-terms targets on genes-by-features profiles.

    It is solved in the dual, where the unknowns are genes.
    """
    forward, backward = (CpuKernels().multiplier(matrix, np.float32) for matrix in (profiles, profiles.T))

    def system(dual: np.ndarray) -> np.ndarray:
        image = forward(backward(dual))
        image += penalty * dual
        return image

    weights = np.empty((profiles.shape[1], targets.shape[1]), np.float32)
    for span in spans(targets.shape[1], LANES):
        dual = conjugate_gradients(system, as_panel(targets[:, span]), steps)
        weights[:, span] = backward(dual)[:, : span.stop - span.start]
    return weights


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


def as_panel(columns: np.ndarray) -> np.ndarray:
    """Up to `LANES` columns, in the shape that the compiled kernels take."""
    panel = CpuKernels().panel(len(columns), columns.shape[1], np.float32)
    panel[:, : columns.shape[1]] = columns
    return panel
