"""Inference from any set of measured genes, and its error.

Landmarks that were not measured are regressed on the genes that were, and the model then runs as usual.
Measured genes that are not landmarks correct its result. The kept validation samples, cut down to the same
genes, set the size of that correction and tell the error.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from geneloom.ml.expression.dataset import at_most, input_scores
from geneloom.ml.expression.gaussian import conditioned
from geneloom.ml.expression.kernel_machine import PROBE_TARGETS
from geneloom.ml.expression.learned_kernel import LEAST_SQUARED_RADIUS, Points
from geneloom.ml.expression.trained import KeptSamples, TrainedModel
from geneloom.ml.expression.uncertainty import ErrorModel, Misfit

SHARPNESS = 0.8
"""About what the learned kernel settles at on TCGA."""
NOISES = (0.01, 0.1, 1.0)
"""Noise variances among which validation samples choose: hundreds of genes want the first, a few the last."""


class _Regression:
    """Kernel ridge regression of all genes on some, fitted to the kept samples."""

    def __init__(self, kept: KeptSamples, columns: np.ndarray) -> None:
        self._samples, held = kept.learned, torch.from_numpy(kept.validation).float()
        self._points = self._points_of(self._samples[:, columns])
        kernel = self._points.covariance(self._points).double()
        held_kernel = self._points_of(held[:, columns]).covariance(self._points).double()
        probe = at_most(PROBE_TARGETS, np.setdiff1d(np.arange(held.shape[1]), columns), seed=0)

        def validation_error(factor: Tensor) -> float:
            inferred = held_kernel @ torch.cholesky_solve(self._samples[:, probe].double(), factor)
            return float((inferred - held[:, probe]).abs().sum())

        factors = (torch.linalg.cholesky(kernel + noise * torch.eye(len(kernel))) for noise in NOISES)
        self._factor = min(factors, key=validation_error)

    @staticmethod
    def _points_of(scores: Tensor) -> Points:
        radius = (scores.square().mean(1, keepdim=True) + LEAST_SQUARED_RADIUS).sqrt()
        return Points(scores * (SHARPNESS / scores.shape[1] ** 0.5 / radius), radius)

    def __call__(self, scores: Tensor) -> Tensor:
        kernel = self._points.covariance(self._points_of(scores)).double()
        return torch.cholesky_solve(kernel, self._factor).float().T @ self._samples


class Panel:
    """A model set up for some measured genes.

    Args:
        columns: The genes' places in `model.genes`, in order.
        gaps: Samples by those genes: where the samples that are to be inferred have no value.

    Attributes:
        reference: The genes' statistics in training.
        errors: How held-out samples do with these genes and such gaps.
    """

    def __init__(self, model: TrainedModel, columns: np.ndarray, gaps: np.ndarray) -> None:
        self._model, self._columns, self._landmarks = model, columns, len(model.landmarks)
        self._regressions: list[_Regression] = []
        self._shares = torch.zeros(0)
        is_whole = np.array_equal(columns, np.arange(self._landmarks))
        self.reference = model.reference if is_whole else model.reference_of(columns)
        if model.kept is None:
            self.errors = ErrorModel.approximate(model)
            return
        if not is_whole:
            self._regressions.append(_Regression(model.kept, columns))
        if columns[-1] >= self._landmarks:
            # The difference between the two regressions is what the further genes add.
            self._regressions.append(_Regression(model.kept, np.arange(self._landmarks)))
        self.errors = self._replay(torch.from_numpy(model.kept.validation).float(), gaps)

    def filled(self, values: np.ndarray) -> tuple[Tensor, Misfit]:
        """From values with gaps to z-scores without, and how well each sample's genes fit each other."""
        scores = input_scores(values, self.reference.mean, self.reference.deviation)
        filled, residuals = conditioned(scores, torch.from_numpy(self.reference.precision))
        return filled, Misfit.of(scores, residuals)

    def scores(self, filled: Tensor) -> Tensor:
        """From z-scores of samples by the panel's genes to those of samples by all genes."""
        return self._combined(filled, *self._estimates(filled))

    def _estimates(self, filled: Tensor) -> tuple[Tensor, list[Tensor]]:
        """All genes by the model, and how far each regression's targets are from the model's."""
        count = self._landmarks
        if not self._regressions:
            return torch.cat([filled, self._model.target_scores(filled)], dim=1), []
        regressed = self._regressions[0](filled)
        scores = regressed.clone()
        scores[:, self._columns] = filled
        landmarks = scores[:, :count] * torch.from_numpy(self._model.reference.deviation > 0)
        scores[:, count:] = self._model.target_scores(landmarks)
        others = [regressed, *(regression(landmarks) for regression in self._regressions[1:])]
        return scores, [(other - scores)[:, count:] for other in others]

    def _combined(self, filled: Tensor, scores: Tensor, differences: list[Tensor]) -> Tensor:
        for share, difference in zip(self._shares, differences, strict=True):
            scores[:, self._landmarks :] += share * difference
        scores[:, self._columns] = filled
        model = self._model
        return scores.clamp(min=torch.from_numpy((model.floor - model.mean) / model.unit))

    def _replay(self, truth: Tensor, gaps: np.ndarray) -> ErrorModel:
        """Infer the held-out samples, each with the gaps of one of the user's samples."""
        columns, count = self._columns, self._landmarks
        masks = torch.from_numpy(gaps[np.linspace(0, len(gaps) - 1, len(truth)).round().astype(int)])
        given = truth[:, columns].masked_fill(masks, torch.nan)
        filled, residuals = conditioned(given, torch.from_numpy(self.reference.precision))
        scores, differences = self._estimates(filled)
        unmeasured = np.setdiff1d(np.arange(count, truth.shape[1]), columns)
        if differences:
            features = torch.stack([part[:, unmeasured - count].flatten() for part in differences]).double()
            wanted = (truth - scores)[:, unmeasured].flatten().double()
            self._shares = (torch.linalg.pinv(features @ features.T) @ (features @ wanted)).float()
        inferred = self._combined(filled, scores, differences)
        # A gene of the panel is inferred only where it is a gap, and then about as well as its residual says.
        inferred[:, columns] = filled - residuals.nan_to_num()
        return ErrorModel.of(
            inferred, truth, Misfit.of(given, residuals), unmeasured if unmeasured.size else columns
        )
