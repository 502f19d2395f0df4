"""What genes tell of each other under a Gaussian model, read from its precision matrix.

With precision P, the residual of gene j given all others is (P x)[j] / P[j, j] (Rue and Held 2005,
theorem 2.3). One product therefore gives every gene's ridge regression on the rest.
"""

import torch
from torch import Tensor

LEAST_RIDGE = 0.02
RIDGE_PER_GENE = 0.2
"""The ridge is LEAST_RIDGE + this x genes / samples; both were chosen on TCGA's validation samples."""


def ridge_for(samples: int, genes: int) -> float:
    """The variance that is added to each gene's, on the scale of z-scores."""
    return LEAST_RIDGE + RIDGE_PER_GENE * genes / samples


def precision_of(scores: Tensor, ridge: float | None = None) -> Tensor:
    """The inverse of the shrunken covariance of z-scores, which are samples by genes."""
    covariance = scores.T @ scores / len(scores)
    covariance.diagonal().add_(ridge or ridge_for(*scores.shape))
    return stable_inverse(covariance)


def stable_inverse(matrix: Tensor) -> Tensor:
    """The inverse of a positive definite matrix; near-duplicate rows need float64 to stay so."""
    return torch.cholesky_inverse(torch.linalg.cholesky(matrix.double())).float()


def residuals(scores: Tensor, precision: Tensor) -> Tensor:
    """Each value less its regression on the sample's other values."""
    return scores @ precision / precision.diagonal()


def left_out_residuals(scores: Tensor, precision: Tensor) -> Tensor:
    """`residuals` of the samples that gave the precision, each as if left out of it (Sherman-Morrison)."""
    product = scores @ precision
    leverage = (product * scores).sum(1, keepdim=True) / len(scores)
    return product / ((1 - leverage) * precision.diagonal() + product**2 / len(scores))


def conditioned(scores: Tensor, precision: Tensor) -> tuple[Tensor, Tensor]:
    """Each NaN replaced by its expectation, and each measured value's residual given those measured with it.

    The residual of a gap is NaN.
    """
    filled, diagonals = scores.nan_to_num(), precision.diagonal().repeat(len(scores), 1)
    patterns, pattern_of = torch.unique(scores.isnan(), dim=0, return_inverse=True)
    for number, gaps in enumerate(patterns):
        if gaps.any():
            rows = (pattern_of == number).nonzero()
            slopes = torch.linalg.solve(precision[gaps][:, gaps], precision[gaps])
            filled[rows, gaps.nonzero().T] = -filled[rows[:, 0]] @ slopes.T
            # The measured genes' own precision is the Schur complement of the gaps'.
            diagonals[rows[:, 0]] -= (slopes * precision[gaps]).sum(0)
    return filled, (filled @ precision / diagonals).masked_fill(scores.isnan(), torch.nan)
