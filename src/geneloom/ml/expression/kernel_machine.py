"""A robust kernel regression with a sparse linear term and an output curve for each target.

    target = curve(kernel(landmarks, training samples) @ dual + landmarks @ direct)

The kernel carries what genes share, such as tissue and pathways. `direct` picks the few landmarks that
tell of one target alone, such as those in its copy-number segment. The curve bends for genes that switch off.
Leave-one-out predictions, which are exact and cheap for a kernel, drive the robust loss and the curves.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from geneloom.ml.expression.dataset import LandmarkTask, at_most
from geneloom.progress import track

MOST_CENTRES = 5000
PROBE_TARGETS = 200
PROBE_SAMPLES = 1000
TARGETS_AT_A_TIME = 256
NOISES = (0.02, 0.005, 0.08, 0.3, 1.2)
SHARPNESSES = (1.5, 0.4, 5.0)
ROBUST_ROUNDS = 3
LASSO_STEPS = 6
LASSO_SIGMAS = 2.0
KNOTS = (-1.2, -0.6, 0.0, 0.6, 1.2)
CURVE_ROUNDS = 5
CURVE_STIFFNESS = 10.0
TINY = 1e-6


class KernelMachine(nn.Module):
    """From samples by landmarks to samples by targets, both z-scores. `fit_kernel_machine` fills it."""

    def __init__(self, landmarks: int, targets: int, samples: int) -> None:
        super().__init__()

        def fixed(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.zeros(shape), requires_grad=False)

        centres = min(samples, MOST_CENTRES)
        self.metric = fixed(landmarks, landmarks)
        self.centres = fixed(centres, landmarks)
        self.dual = fixed(centres, targets)
        self.direct = fixed(landmarks, targets)
        self.curve = fixed(targets, len(KNOTS) + 2)

    def forward(self, landmarks: Tensor) -> Tensor:
        similarity = _matern(torch.cdist(_softened(landmarks) @ self.metric, self.centres))
        straight = similarity @ self.dual + landmarks @ self.direct
        return straight + sum(
            shape * weight for shape, weight in zip(_shapes(straight), self.curve.T, strict=True)
        )


@torch.no_grad()
def fit_kernel_machine(machine: KernelMachine, task: LandmarkTask, seed: int, device: str) -> None:
    """Fit to the training samples, or to `MOST_CENTRES` of them; validation samples choose the smoothness."""
    inputs, outputs = task.read(at_most(len(machine.centres), task.data.split.train, seed), device)
    metric = _metric(inputs, outputs)
    centres = _softened(inputs) @ metric
    distances = torch.cdist(centres, centres).fill_diagonal_(0)

    probe = torch.from_numpy(at_most(PROBE_TARGETS, np.arange(len(task.targets)), seed))
    probed = outputs[:, probe]
    held_inputs, held_outputs = task.read(at_most(PROBE_SAMPLES, task.data.split.valid, seed), device)
    held_distances = torch.cdist(_softened(held_inputs) @ metric, centres)
    roughness = _roughness(_matern(distances * SHARPNESSES[0] ** 0.5), probed)

    def solver(sharpness: float, noise: float) -> _Solver:
        return _Solver.of(_matern(distances * sharpness**0.5), noise, roughness, inputs)

    def error(sharpness: float, noise: float) -> float:
        dual, direct, _ = solver(sharpness, noise).solve(probed)
        inferred = _matern(held_distances * sharpness**0.5) @ dual + held_inputs @ direct
        return float((inferred - held_outputs[:, probe]).abs().mean())

    errors = {(SHARPNESSES[0], noise): error(SHARPNESSES[0], noise) for noise in NOISES}
    _, noise = min(errors, key=errors.__getitem__)
    errors |= {(sharpness, noise): error(sharpness, noise) for sharpness in SHARPNESSES[1:]}
    sharpness, noise = min(errors, key=errors.__getitem__)

    machine.metric.copy_(metric * sharpness**0.5)
    machine.centres.copy_(centres * sharpness**0.5)
    chosen = solver(sharpness, noise)
    for start in track(range(0, len(task.targets), TARGETS_AT_A_TIME), "kernel machine"):
        part = slice(start, start + TARGETS_AT_A_TIME)
        truth = outputs[:, part].contiguous()
        machine.dual[:, part], machine.direct[:, part], left_out = chosen.solve(truth)
        machine.curve[part] = _curves(left_out, truth)


def _softened(landmarks: Tensor) -> Tensor:
    """One wild landmark should not make a sample unlike all others."""
    return 3 * torch.asinh(landmarks / 3)


def _matern(distances: Tensor) -> Tensor:
    return (1 + distances) * torch.exp(-distances)


def _metric(inputs: Tensor, outputs: Tensor) -> Tensor:
    """Stretch the directions that ridge regression finds useful; mean squared distance becomes one."""
    gram = inputs.T @ inputs
    gram.diagonal().add_(0.3 * len(gram))
    slopes = torch.linalg.solve(gram, inputs.T @ outputs)
    strengths, directions = torch.linalg.eigh((slopes @ slopes.T).double())
    # Few targets give a poor estimate of what is useful, so then all directions stay nearly alike.
    strengths += 10 * strengths.mean() * inputs.shape[1] / outputs.shape[1] + TINY
    metric = (directions * strengths**0.25).float()
    return metric / (2 * (_softened(inputs) @ metric).var(0).sum() + TINY).sqrt()


def _inverse(kernel: Tensor, noise: Tensor | float) -> Tensor:
    # Float64, because a kernel of near-duplicate samples is not positive definite in float32.
    noisy = kernel.double()
    noisy.diagonal().add_(noise)
    return torch.cholesky_inverse(torch.linalg.cholesky(noisy)).float()


def _roughness(kernel: Tensor, outputs: Tensor) -> Tensor:
    """How hard each sample is to predict from the others, as a column with a mean near one."""
    inverse = _inverse(kernel, NOISES[0])
    error = (inverse @ outputs).abs().mean(1) / inverse.diagonal() + TINY
    return (error / error.mean()).clamp(min=0.3)[:, None]


@dataclass(frozen=True)
class _Solver:
    """What all targets share. With the kernel's part solved for, the direct term is a lasso in `gram`."""

    inverse: Tensor
    whitened: Tensor
    gram: Tensor
    norms: Tensor
    step: float
    roughness: Tensor

    @classmethod
    def of(cls, kernel: Tensor, noise: float, roughness: Tensor, inputs: Tensor) -> _Solver:
        inverse = _inverse(kernel, noise * roughness[:, 0])
        whitened = inverse @ inputs
        gram = inputs.T @ whitened
        norms = gram.diagonal().clamp(min=TINY).sqrt()
        gram = gram / norms / norms[:, None]
        step = 1 / max(float(torch.linalg.eigvalsh(gram)[-1]), 1.0)
        return cls(inverse, whitened / norms, gram, norms[:, None], step, roughness)

    def solve(self, truth: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Dual weights, direct weights and leave-one-out predictions, each with a column per target."""
        leverage = self.inverse.diagonal()[:, None]
        direct = truth.new_zeros(len(self.gram), truth.shape[1])
        dual = self.inverse @ truth
        left_out = truth - dual / leverage
        for _ in range(ROBUST_ROUNDS):
            # Pulling outliers towards their prediction moves the fit to the median, as L1 would.
            residual = truth - left_out
            usual = residual.abs().mean(0) * self.roughness.sqrt() + TINY
            tamed = left_out + usual * torch.asinh(residual / usual)
            dual = self.inverse @ tamed
            sigma = (dual * tamed).mean(0).clamp(min=0).sqrt()
            direct = self._lasso(self.whitened.T @ tamed, LASSO_SIGMAS * sigma, direct)
            dual -= self.whitened @ direct
            left_out = tamed - dual / leverage
        return dual, direct / self.norms, left_out

    def _lasso(self, correlation: Tensor, penalty: Tensor, weights: Tensor) -> Tensor:
        """Accelerated proximal steps (FISTA) from the last round's weights."""
        cut, ahead = penalty * self.step, weights
        for step in range(LASSO_STEPS):
            moved = ahead + self.step * (correlation - self.gram @ ahead)
            shrunk = moved - moved.clamp(-cut, cut)
            ahead, weights = shrunk + step / (step + 3) * (shrunk - weights), shrunk
        return weights


def _shapes(straight: Tensor) -> list[Tensor]:
    """The functions whose weighted sum bends a prediction."""
    return [torch.ones_like(straight), straight, *(torch.tanh(1.5 * (straight - knot)) for knot in KNOTS)]


def _curves(left_out: Tensor, truth: Tensor) -> Tensor:
    """Targets by shapes: the least absolute error, by reweighted least squares that favours no bend."""
    shapes = torch.stack(_shapes(left_out.T.contiguous()), dim=1)
    wanted = (truth - left_out).T.contiguous()[:, None]
    usual = wanted.abs().mean(2, keepdim=True) + TINY
    stiffness = CURVE_STIFFNESS * torch.eye(shapes.shape[1], device=shapes.device)
    residual = wanted
    for _ in range(CURVE_ROUNDS):
        weighted = shapes / (residual.abs() / usual).clamp(min=0.2)
        curves = torch.linalg.solve(weighted @ shapes.mT + stiffness, weighted @ wanted.mT)
        residual = wanted - curves.mT @ shapes
    return curves[:, :, 0]
