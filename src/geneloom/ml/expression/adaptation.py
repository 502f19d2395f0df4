"""Updating a trained model with a few fully measured samples of a new tissue or platform.

The model's residuals on those samples are fitted by a Gaussian process whose kernel is the posterior
covariance of ridge regression on the training samples (Rasmussen and Williams 2006, section 2.1). That is
large only in directions that training left uncertain, so the old tissues' results hardly change.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from geneloom.errors import InputError
from geneloom.ml.expression.architectures import Blend
from geneloom.ml.expression.dataset import standardised
from geneloom.ml.expression.gaussian import precision_of, stable_inverse
from geneloom.ml.expression.panel import Panel
from geneloom.ml.expression.trained import Correction, TrainedModel
from geneloom.progress import say

FEWEST_SAMPLES = 3
"""Leaving one out must leave something to learn from."""
MOST_SAMPLES = 1000
"""Beyond this, training anew takes hardly longer and learns more."""
LEAST_MEASURED = 0.5
"""The share of the model's landmarks, and of its targets, that a sample must have."""
NOISES = (0.05, 0.15, 0.5, 2.0, 10.0)
"""Shares of a sample's own variance. The first two suited TCGA's validation samples; the others serve
samples that the model already infers well."""
ROBUST_ROUNDS = 3
INVERSION_STEPS = 8
INVERSION_RATE = 0.6
"""The output curves are inverted by fixed-point steps, which converge for slopes below 2 / this."""
LARGEST_BEND = 3.0
"""In z-scores. A flat part of a curve has no inverse, and must not ask for an endless shift."""
TINY = 1e-6


class Adapted(NamedTuple):
    """A model, and the MAE of z-scores on its added samples: without them, and with each left out in turn."""

    model: TrainedModel
    error_before: float
    error_after: float


def adapt(model: TrainedModel, values: np.ndarray) -> Adapted:
    """Learn from samples by `model.genes`, together with any that the model was adapted to before."""
    if model.kept is None:
        raise InputError("A model of release 0.2.0 cannot be adapted. Train it again, and adapt that one.")
    _check(model, values)
    added = torch.cat([torch.from_numpy(model.kept.added), _complete_scores(model, values)])
    if len(added) > MOST_SAMPLES:
        raise InputError(
            f"Adaptation takes at most {MOST_SAMPLES:,} samples in all, and these make {len(added):,}. "
            "Add them to the training matrix, and train again."
        )
    count = len(model.landmarks)
    inputs, truth = added[:, :count] * torch.from_numpy(model.reference.deviation > 0), added[:, count:]
    training = torch.from_numpy(model.kept.training[:, :count]).float()
    directions = precision_of(training) @ inputs.T / len(training)
    kernel = inputs @ directions
    floor = min(model.floor, float(np.nanmin(values)))
    lowest = torch.from_numpy((floor - model.mean) / model.unit)[count:]

    def error(shift: Tensor, before_curve: bool) -> float:
        return float(
            (model.shifted_scores(inputs, shift, before_curve).clamp(min=lowest) - truth).abs().mean()
        )

    # A tissue turns genes on and off along their curves, and a platform adds its offsets after them.
    fits = []
    for before_curve in (False, True) if isinstance(model.module, Blend) else (False,):
        shifts = _shifts(model, inputs, truth, before_curve)
        for noise in NOISES:
            weights, left_out = _robust_fit(kernel, noise, shifts)
            correction = Correction(directions.numpy(), weights.numpy(), np.array(before_curve))
            fits.append((error(left_out, before_curve), correction))
    after, correction = min(fits, key=lambda fit: fit[0])
    adapted = replace(
        model, kept=replace(model.kept, added=added.numpy()), correction=correction, floor=floor
    )
    adapted = replace(adapted, reference=adapted.reference_of(np.arange(count)))
    return Adapted(adapted, error(torch.zeros(1), False), after)


def _check(model: TrainedModel, values: np.ndarray) -> None:
    if len(values) < FEWEST_SAMPLES:
        raise InputError(f"Adaptation needs at least {FEWEST_SAMPLES} samples, and there are {len(values)}.")
    parts = np.split(~np.isnan(values), [len(model.landmarks)], axis=1)
    for kind, measured in zip(("landmarks", "targets"), parts, strict=True):
        if measured.mean(1).min() < LEAST_MEASURED:
            raise InputError(
                f"Adaptation needs fully measured samples, and one has only {measured.sum(1).min():,} of the "
                f"model's {measured.shape[1]:,} {kind}."
            )


def _complete_scores(model: TrainedModel, values: np.ndarray) -> Tensor:
    """Z-scores in which a gap is the gene's mean in the other new samples, or is inferred if none has it."""
    scores = standardised(values, model.mean, model.deviation)
    scores = torch.where(scores.isnan(), scores.nanmean(0), scores)
    absent = scores[0].isnan()
    if absent.any():
        say(f"The samples lack {int(absent.sum()):,} of the model's genes, which are not adapted")
        columns = np.flatnonzero(~absent[: len(model.landmarks)])
        panel = Panel(model, columns, np.zeros((1, len(columns)), bool))
        scores[:, absent] = panel.scores(scores[:, columns])[:, absent]
    return scores


def _shifts(model: TrainedModel, inputs: Tensor, truth: Tensor, before_curve: bool) -> Tensor:
    """What must be added for the model to give the truth."""
    residuals = truth - model.shifted_scores(inputs, torch.zeros(1), before_curve=False)
    shifts = residuals
    for _ in range(INVERSION_STEPS if before_curve else 0):
        shifts = shifts + INVERSION_RATE * (truth - model.shifted_scores(inputs, shifts, before_curve))
    return shifts.clamp(residuals - LARGEST_BEND, residuals + LARGEST_BEND)


def _robust_fit(kernel: Tensor, noise: float, shifts: Tensor) -> tuple[Tensor, Tensor]:
    """Dual weights and leave-one-out predictions, with outliers pulled in as an L1 loss would."""
    inverse = stable_inverse(kernel + torch.diag(noise * kernel.diagonal() + TINY))
    leverage, response = inverse.diagonal()[:, None], shifts
    for _ in range(ROBUST_ROUNDS):
        left_out = response - inverse @ response / leverage
        residuals = shifts - left_out
        sizes = residuals.abs() + TINY
        usual = sizes.mean(0) * sizes.mean(1, keepdim=True) / sizes.mean()
        response = left_out + usual * torch.asinh(residuals / usual)
    weights = inverse @ response
    return weights, response - weights / leverage
