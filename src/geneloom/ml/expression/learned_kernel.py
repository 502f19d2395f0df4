"""A kernel between samples that is learned from all the targets together.

Thousands of targets tell much about which samples are alike. Gradient descent on the leave-one-out error of
kernel regression (Rasmussen and Williams 2006, section 5.4.2) fits a warp of each landmark and a linear map.
Constants were chosen on TCGA's validation samples unless they say otherwise.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from geneloom.ml.expression.gaussian import left_out_residuals, precision_of
from geneloom.ml.expression.training import has_bfloat16
from geneloom.progress import track

STEPS = 72
STEPS_PER_CHECK = 12
"""How often validation samples score the kernel. The best is kept, so few targets cannot overfit it."""
PATIENCE = 2
"""Checks without a gain after which learning stops."""
SAMPLES_PER_STEP = 800
TARGETS_PER_STEP = 500
RATE = 0.04
METRIC_RATE = 0.01
"""Adam's step for the map's entries, as a share of their root mean square."""
FIRST_NOISE = 0.005
LEAST_NOISE = 5e-4
"""Below this, the inverse of a kernel matrix in float32 is mostly rounding error."""
OUTLIER_RESIDUALS = 2.5
"""A landmark is pulled in from about this many times its usual distance from what the others predict."""
WARP_KNOTS = (-1.5, 0.0, 1.5)
SPECTRUM_BANDS = 8
LEAST_SQUARED_RADIUS = 0.01
"""Gives a sample at the training mean a direction; the mean squared radius starts at one."""
TINY = 1e-6


@dataclass(frozen=True)
class Points:
    """Samples as the kernel sees them."""

    places: Tensor
    """Samples by dimensions."""
    amplitudes: Tensor
    """A column."""

    def kernel(self, places: Tensor) -> Tensor:
        """The Matérn 3/2 kernel with other places, times these samples' amplitudes."""
        squares = self.places.square().sum(1, keepdim=True) + places.square().sum(1)
        distances = torch.addmm(squares, self.places, places.T, alpha=-2).clamp(min=TINY).sqrt()
        return self.amplitudes * (1 + distances) * torch.exp(-distances)

    def covariance(self, other: Points) -> Tensor:
        """These samples by the others."""
        return self.kernel(other.places) * other.amplitudes.T


class SampleMap(nn.Module):
    """From landmarks' z-scores to `Points`.

    A sample's direction from the mean gives its place, and its distance from the mean gives its amplitude,
    as in the arc-cosine kernel (Cho and Saul 2009). A more extreme sample then gets a more extreme result.
    """

    to_residuals: Tensor
    usual_residuals: Tensor

    def __init__(self, landmarks: int) -> None:
        super().__init__()
        self.register_buffer("to_residuals", torch.zeros(landmarks, landmarks))
        self.register_buffer("usual_residuals", torch.ones(landmarks))
        self.warp = nn.Parameter(torch.zeros(1 + len(WARP_KNOTS), landmarks))
        self.metric = nn.Parameter(torch.zeros(landmarks, landmarks))
        self.log_sharpness = nn.Parameter(torch.tensor(0.0))
        self.powers = nn.Parameter(torch.tensor([1.0, 0.9]))
        """Of a sample's radius: the one that divides its place, and the one that is its amplitude."""

    def denoised(self, landmarks: Tensor, residuals: Tensor | None = None) -> Tensor:
        """Pull in a landmark that is far from what the others predict, as an amplified gene is."""
        residuals = landmarks @ self.to_residuals if residuals is None else residuals
        of_sample = (residuals.abs() / self.usual_residuals).mean(1, keepdim=True) + TINY
        limit = OUTLIER_RESIDUALS * self.usual_residuals * of_sample
        return landmarks - residuals + limit * torch.asinh(residuals / limit)

    def forward(self, denoised: Tensor, bends: Tensor | None = None) -> Points:
        warped = denoised + ((_bends(denoised) if bends is None else bends) * self.warp).sum(1)
        mapped = (warped @ self.metric).float()
        radius = (mapped.square().sum(1, keepdim=True) + LEAST_SQUARED_RADIUS).sqrt()
        return Points(
            mapped * (self.log_sharpness.exp() / radius ** self.powers[0]), radius ** self.powers[1]
        )

    @torch.no_grad()
    def start(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Set a first map from training samples, and give their denoised landmarks."""
        precision = precision_of(inputs, ridge=0.2)
        residuals = left_out_residuals(inputs, precision)
        self.to_residuals.copy_(precision / precision.diagonal())
        self.usual_residuals.copy_(residuals.abs().mean(0) + 1e-3)
        denoised = self.denoised(inputs, residuals)
        # A landmark that the others predict well has little noise of its own, so it counts for more.
        weights = self.usual_residuals.clamp(min=0.05) ** -0.4
        metric = weights[:, None] * _useful_directions(inputs, outputs)
        variances, axes = torch.linalg.eigh((denoised @ metric).T.cov().reshape(len(metric), -1).double())
        self.metric.copy_(metric @ axes.flip(1).float() / (variances.sum() + TINY).sqrt())
        return denoised


def _bends(denoised: Tensor) -> Tensor:
    """Samples by shapes by landmarks: the functions whose weighted sum warps a landmark."""
    steps = ((torch.tanh(denoised - knot) + 0.7 * math.tanh(knot)) / 2 for knot in WARP_KNOTS)
    return torch.stack([3 * torch.asinh(denoised / 3) - denoised, *steps], dim=1)


def _useful_directions(inputs: Tensor, outputs: Tensor) -> Tensor:
    """A map that stretches the directions in which ridge regression's slopes are large."""
    gram = inputs.T @ inputs
    gram.diagonal().add_(0.3 * len(gram))
    slopes = torch.linalg.solve(gram, inputs.T @ outputs)
    strengths, directions = torch.linalg.eigh((slopes @ slopes.T).double())
    # Few targets give a poor estimate of what is useful, so then all directions stay nearly alike.
    strengths += 10 * strengths.mean() * inputs.shape[1] / outputs.shape[1] + TINY
    return (directions * strengths**0.25).float()


class _Rescaling(nn.Module):
    """The map as it is learned: a factor for each row, smooth factors over the columns, and a change."""

    bands: Tensor

    def __init__(self, metric: Tensor) -> None:
        super().__init__()
        self.size = float(metric.square().mean().sqrt())
        self.rows = nn.Parameter(metric.new_zeros(len(metric), 1))
        self.spectrum = nn.Parameter(metric.new_zeros(SPECTRUM_BANDS))
        self.change = nn.Parameter(torch.zeros_like(metric))
        # Columns are in order of variance, and each band covers an equal stretch of their log rank.
        ranks = torch.arange(1, len(metric) + 1).log() / math.log(len(metric) + 1) * (SPECTRUM_BANDS - 1)
        bands = (1 - (ranks[:, None] - torch.arange(SPECTRUM_BANDS)).abs()).clamp(min=0)
        self.register_buffer("bands", bands.to(metric))

    def forward(self, metric: Tensor) -> Tensor:
        return (metric + self.size * self.change) * self.rows.exp() * (self.bands @ self.spectrum).exp()


def learn_kernel(
    sample_map: SampleMap,
    training: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor, Tensor],
    noisiness: Tensor,
) -> float:
    """Improve a started map, and give the noise variance that was learned with it.

    Args:
        training: Denoised landmarks, and the values to explain, which are targets by samples.
        validation: Denoised landmarks and values of held-out samples, and those values' rows in `training`.
        noisiness: Each training sample's share of the noise, as a column.
    """
    (inputs, outputs), (held_inputs, held_outputs, probe) = training, validation
    device, bends = inputs.device.type, _bends(inputs)
    rescaling = _Rescaling(sample_map.metric.detach())
    parametrize.register_parametrization(sample_map.requires_grad_(), "metric", rescaling)
    log_noise = torch.tensor(math.log(FIRST_NOISE), device=inputs.device, requires_grad=True)
    small = [sample_map.warp, sample_map.log_sharpness, sample_map.powers, rescaling.rows, rescaling.spectrum]
    optimiser = torch.optim.Adam([*small, log_noise], RATE)
    optimiser.add_param_group({"params": [rescaling.change], "lr": METRIC_RATE})
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, STEPS)

    def covariance(points: Points, rows: Tensor | slice) -> Tensor:
        return points.covariance(points) + torch.diag((LEAST_NOISE + log_noise.exp()) * noisiness[rows, 0])

    @torch.no_grad()
    def validation_error() -> float:
        points = sample_map(inputs, bends)
        dual = torch.linalg.solve(covariance(points, slice(None)), outputs[probe].T)
        return float((sample_map(held_inputs).covariance(points) @ dual - held_outputs).abs().mean())

    least, best, waited = math.inf, {}, 0
    for step in track(range(STEPS + 1), "  learning the kernel"):
        if step % STEPS_PER_CHECK == 0:
            error, waited = validation_error(), waited + 1
            if error < least:
                least, waited, noise = error, 0, LEAST_NOISE + math.exp(log_noise.item())
                best = {name: value.clone() for name, value in sample_map.state_dict().items()}
            if waited == PATIENCE or step == STEPS:
                break
        rows, targets = torch.randperm(len(inputs))[:SAMPLES_PER_STEP], torch.randperm(len(outputs))
        with torch.enable_grad():
            with torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device)):
                points = sample_map(inputs[rows], bends[rows])
            inverse = torch.linalg.inv(covariance(points, rows))
            duals = outputs[targets[:TARGETS_PER_STEP]][:, rows] @ inverse
            optimiser.zero_grad()
            (duals.abs().mean(0) / inverse.diagonal()).mean().backward()
        optimiser.step()
        schedule.step()
    sample_map.load_state_dict(best)
    parametrize.remove_parametrizations(sample_map, "metric")
    sample_map.requires_grad_(False).zero_grad()
    return noise
