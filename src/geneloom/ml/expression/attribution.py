"""How much each landmark bears on one target: gradient times input (Shrikumar et al. 2017)."""

from __future__ import annotations

import numpy as np
import torch

from geneloom.ml.expression.fitting import correlation_from, moment_sums
from geneloom.ml.expression.trained import KEPT_VALIDATION, TrainedModel


def attribute(model: TrainedModel, target: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each landmark: the target's mean slope, its share of all effects, and its correlation in training.

    The slopes are taken at the kept validation samples. A model without those draws samples from its
    landmarks' covariance, and has NaN for the correlations.
    """
    count, varies = len(model.landmarks), torch.from_numpy(model.reference.deviation > 0)
    if model.kept is None:
        covariance = np.linalg.inv(model.reference.precision.astype(float))
        drawn = np.random.default_rng(0).standard_normal((KEPT_VALIDATION, count))
        inputs = torch.from_numpy(drawn @ np.linalg.cholesky(covariance).T).float() * varies
        correlations = np.full(count, np.nan)
    else:
        inputs, training = torch.from_numpy(model.kept.validation[:, :count]).float(), model.kept.learned
        sums = moment_sums(training[:, :count], training[:, [count + target]].expand(-1, count))
        correlations = correlation_from(sums.numpy() / len(training))
    [slopes] = torch.autograd.grad(model.module(inputs.requires_grad_())[:, target].sum(), inputs)
    slopes = slopes * float(model.about.deviation[target] > 0)
    effects = (slopes * inputs.detach()).abs().mean(0).numpy()
    return slopes.mean(0).numpy(), effects / (effects.sum() or 1), correlations
