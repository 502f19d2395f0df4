"""Checks on a matrix that a caller gives as a graph's adjacency."""

from typing import Any

import numpy as np
from scipy import sparse

from geneloom.errors import InputError


def square_matrix(adjacency: Any) -> sparse.csr_array:
    """A sparse or dense matrix as float64 CSR, if it is square and its entries can be weights."""
    try:
        matrix = sparse.csr_array(adjacency, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"An adjacency must be a sparse or dense matrix of numbers, not {type(adjacency).__name__}."
        ) from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"An adjacency must be square, but this one's shape is {matrix.shape}.")
    require_weights([matrix])
    return matrix


def require_weights(factors: list[sparse.csr_array]) -> None:
    """Refuse negative, infinite and missing entries."""
    if not all(np.isfinite(factor.data).all() and (factor.data >= 0).all() for factor in factors):
        raise InputError("A random walk needs finite weights of 0 or more. Drop the other edges first.")


def is_symmetric(matrix: sparse.csr_array) -> bool:
    """Whether it equals its transpose but for rounding, which a random vector shows without transposing."""
    probe = np.random.default_rng(0).random(matrix.shape[0])
    return np.allclose(matrix @ probe, probe @ matrix, rtol=1e-6, atol=0)
