"""Kernel ridge regression on protein embeddings."""

from __future__ import annotations

import numpy as np
from scipy import linalg

# The kernel is exp(_SHARPNESS * (cosine - 1)). Both were chosen on transfer from yeast to Arabidopsis.
_SHARPNESS, _PENALTY = 3.0, 2.0
_JITTER = 1e-2


def kernel_features(vectors: np.ndarray, landmarks: int) -> np.ndarray:
    """Genes by at most `landmarks` features whose products approximate a Gaussian kernel.

    This is the Nyström method (Williams and Seeger 2001).

    Args:
        vectors: Genes by dimensions. A row has unit length, or is 0 for a gene without a protein.
    """
    vectors, present = vectors.astype(np.float32), vectors.any(axis=1)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(present))[:landmarks]
    kernel = vectors @ vectors[chosen].T
    kernel -= 1
    kernel *= _SHARPNESS
    np.exp(kernel, out=kernel)
    kernel[~present] = 0
    root = _cholesky(kernel[chosen], _JITTER)
    return linalg.solve_triangular(root, kernel.T, lower=True, overwrite_b=True, check_finite=False).T


class KernelRidge:
    """A ridge regression on `kernel_features`, solved once for any number of targets.

    Args:
        features: The training genes'.
        weights: How much each training gene counts; by default 1.
    """

    def __init__(self, features: np.ndarray, weights: np.ndarray | None = None) -> None:
        self._roots = np.sqrt(np.ones(len(features)) if weights is None else weights, dtype=np.float32)[
            :, None
        ]
        self._features = features * self._roots
        self._root = _cholesky(self._features.T @ self._features, _PENALTY)

    def coefficients(self, targets: np.ndarray) -> np.ndarray:
        """Features by terms, from training genes by terms."""
        moments = self._features.T @ (targets * self._roots)
        return linalg.cho_solve((self._root, True), moments, check_finite=False)

    def leverages(self, rows: slice) -> np.ndarray:
        """For some training genes, the share of a gene's estimate that is its own target."""
        solved = linalg.solve_triangular(self._root, self._features[rows].T, lower=True, check_finite=False)
        return np.einsum("ij,ij->j", solved, solved)


def _cholesky(matrix: np.ndarray, ridge: float) -> np.ndarray:
    matrix[np.diag_indices(len(matrix))] += ridge
    return linalg.cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
