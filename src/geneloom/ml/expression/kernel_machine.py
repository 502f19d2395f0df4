"""A robust kernel regression with a sparse linear term and an output curve for each target.

    target = curve(kernel(landmarks, training samples) @ dual + landmarks @ direct)

The kernel carries what genes share, such as tissue and pathways. `direct` picks the few landmarks that
tell of one target alone, such as those in its copy-number segment. The curve bends for genes that switch off.
Leave-one-out predictions, which are exact and cheap for a kernel, drive the robust loss and the curves.
Constants were chosen on TCGA's validation samples unless they say otherwise.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from geneloom.ml.expression.dataset import LandmarkTask, at_most
from geneloom.ml.expression.gaussian import stable_inverse
from geneloom.ml.expression.learned_kernel import TINY, SampleMap, learn_kernel
from geneloom.ml.expression.training import seeded
from geneloom.progress import track

MOST_CENTRES = 5000
"""Time is cubic in the samples that the kernel holds: this many take minutes on two cores."""
PROBE_TARGETS = 200
PROBE_SAMPLES = 1000
"""Choices are scored on at most so many targets and validation samples, which is enough to order them."""
TARGETS_AT_A_TIME = 256
"""So that a block's arrays stay in the processor's cache."""
FIRST_NOISE = 0.02
NOISE_FACTORS = (1.0, 4.0, 16.0)
"""Multiples of the learned noise variance, among which validation samples choose."""
LEAST_NOISINESS = 0.3
ROBUST_ROUNDS = 4
LASSO_STEPS = 6
LASSO_SIGMAS = 2.3
"""A landmark enters a target's direct term from about this z-statistic."""
KNOTS = (-1.2, -0.6, 0.0, 0.6, 1.2)
"""The z-scores at which a curve can bend. Stored models depend on them."""
CURVE_ROUNDS = 5
CURVE_PENALTY = 10.0
"""The ridge penalty on a curve's bends, in samples."""


class KernelMachine(nn.Module):
    """From samples by landmarks to samples by targets, both z-scores. `fit_kernel_machine` fills it."""

    def __init__(self, landmarks: int, targets: int, samples: int) -> None:
        super().__init__()
        centres = min(samples, MOST_CENTRES)
        self.map = SampleMap(landmarks)
        self.centres = nn.Parameter(torch.zeros(centres, landmarks))
        self.dual = nn.Parameter(torch.zeros(centres, targets))
        self.direct = nn.Parameter(torch.zeros(landmarks, targets))
        self.curve = nn.Parameter(torch.zeros(targets, len(KNOTS) + 2))
        self.requires_grad_(False)

    def forward(self, landmarks: Tensor, shift: Tensor | float = 0.0) -> Tensor:
        """`shift` is added before the curve."""
        denoised = self.map.denoised(landmarks)
        straight = self.map(denoised).kernel(self.centres) @ self.dual + denoised @ self.direct
        return _bent(straight + shift, self.curve)


@torch.no_grad()
def fit_kernel_machine(machine: KernelMachine, task: LandmarkTask, seed: int, device: str) -> None:
    """Fit to the training samples, or to `MOST_CENTRES` of them; validation samples choose the smoothness."""
    inputs, outputs = task.read(at_most(len(machine.centres), task.data.split.train, seed), device)
    probe = torch.from_numpy(at_most(PROBE_TARGETS, np.arange(len(task.targets)), seed))
    held_inputs, held_outputs = task.read(at_most(PROBE_SAMPLES, task.data.split.valid, seed), device)
    inputs = machine.map.start(inputs, outputs)
    held_inputs, held_outputs = machine.map.denoised(held_inputs), held_outputs[:, probe]
    parts = [slice(at, at + TARGETS_AT_A_TIME) for at in range(0, len(task.targets), TARGETS_AT_A_TIME)]

    # The kernel is learned on what a first fit's direct terms leave, so that it need not stand in for them.
    points = machine.map(inputs)
    kernel = points.covariance(points)
    noisiness = _noisiness(kernel, outputs[:, probe])
    first = _Solver.of(kernel, FIRST_NOISE, noisiness, inputs)
    shared = outputs.new_empty(outputs.T.shape)
    for part in parts:
        dual, machine.direct[:, part], left_out = first.solve(outputs[:, part].contiguous(), rounds=1)
        shared[part] = (left_out + dual / first.leverage - inputs @ machine.direct[:, part]).T
    held = held_inputs, held_outputs - held_inputs @ machine.direct[:, probe], probe
    with seeded(seed, device):
        noise = learn_kernel(machine.map, (inputs, shared), held, noisiness)
    del shared

    points = machine.map(inputs)
    kernel, held_kernel = points.covariance(points), machine.map(held_inputs).covariance(points)

    def validation_error(solver: _Solver) -> float:
        dual, direct, left_out = solver.solve(outputs[:, probe])
        inferred = _bent(held_kernel @ dual + held_inputs @ direct, _curves(left_out, outputs[:, probe]))
        return float((inferred - held_outputs).abs().mean())

    solvers = (_Solver.of(kernel, noise * factor, noisiness, inputs) for factor in NOISE_FACTORS)
    chosen = min(solvers, key=validation_error)
    machine.centres.copy_(points.places)
    for part in track(parts, "  kernel machine"):
        truth = outputs[:, part].contiguous()
        dual, machine.direct[:, part], left_out = chosen.solve(truth)
        machine.dual[:, part], machine.curve[part] = dual * points.amplitudes, _curves(left_out, truth)


def _inverse(kernel: Tensor, noise: Tensor) -> Tensor:
    return stable_inverse(kernel.double() + torch.diag(noise))


def _noisiness(kernel: Tensor, outputs: Tensor) -> Tensor:
    """How hard each sample is to predict from the others, as a column with a mean near one."""
    inverse = _inverse(kernel, kernel.new_full((len(kernel),), FIRST_NOISE))
    error = (inverse @ outputs).abs().mean(1) / inverse.diagonal() + TINY
    return (error / error.mean()).clamp(min=LEAST_NOISINESS)[:, None]


@dataclass(frozen=True)
class _Solver:
    """What all targets share. With the kernel's part solved for, the direct term is a lasso in `gram`."""

    inverse: Tensor
    whitened: Tensor
    gram: Tensor
    norms: Tensor
    step: float
    noisiness: Tensor

    @classmethod
    def of(cls, kernel: Tensor, noise: float, noisiness: Tensor, inputs: Tensor) -> _Solver:
        inverse = _inverse(kernel, noise * noisiness[:, 0])
        whitened = inverse @ inputs
        gram = inputs.T @ whitened
        norms = gram.diagonal().clamp(min=TINY).sqrt()
        gram = gram / norms / norms[:, None]
        step = 1 / max(float(torch.linalg.eigvalsh(gram)[-1]), 1.0)
        return cls(inverse, whitened / norms, gram, norms[:, None], step, noisiness)

    @property
    def leverage(self) -> Tensor:
        """A column that turns dual weights into leave-one-out residuals."""
        return self.inverse.diagonal()[:, None]

    def solve(self, truth: Tensor, rounds: int = ROBUST_ROUNDS) -> tuple[Tensor, Tensor, Tensor]:
        """Dual weights, direct weights and leave-one-out predictions before the curve; a column a target."""
        direct = truth.new_zeros(len(self.gram), truth.shape[1])
        dual = self.inverse @ truth
        left_out = truth - dual / self.leverage
        for number in range(rounds):
            response = self._working_response(truth, left_out, curved=number > 0)
            dual = self.inverse @ response
            sigma = (dual * response).mean(0).clamp(min=0).sqrt()
            direct = self._lasso(self.whitened.T @ response, LASSO_SIGMAS * sigma, direct)
            dual -= self.whitened @ direct
            left_out = response - dual / self.leverage
        return dual, direct / self.norms, left_out

    def _working_response(self, truth: Tensor, left_out: Tensor, curved: bool) -> Tensor:
        """The values to fit next, as in a generalised linear model (McCullagh and Nelder 1989).

        Pulling outliers towards their prediction moves the fit to the median, as an L1 loss would. A residual
        counts for less where the curve is flat, and where values of that level are noisy.
        """
        residual, weight, of_sample = truth - left_out, torch.ones_like(truth), self.noisiness.sqrt()
        if curved:
            shapes, curves = _stacked_shapes(left_out), _curves(left_out, truth, rounds=3)
            residual = residual - (curves[:, None] @ shapes)[:, 0].T
        usual = (residual.abs() / of_sample).mean(0) * of_sample + TINY
        if curved:
            excess = ((residual.abs() / usual).clamp(max=5) - 1).T.contiguous()[:, None]
            of_level = (1 + (_ridge(shapes, shapes, excess).mT @ shapes)[:, 0].T).clamp(0.3, 3)
            slope = 1 + curves[:, 1] + ((curves[:, None, 2:] * 1.5) @ (1 - shapes[:, 2:] ** 2))[:, 0].T
            usual, weight = usual * of_level, slope.clamp(0.2, 2) / of_level
        return left_out + weight * usual * torch.asinh(residual / usual)

    def _lasso(self, correlation: Tensor, penalty: Tensor, weights: Tensor) -> Tensor:
        """Accelerated proximal steps (FISTA, Beck and Teboulle 2009) from the last round's weights."""
        cut, ahead = penalty * self.step, weights
        for step in range(LASSO_STEPS):
            moved = ahead + self.step * (correlation - self.gram @ ahead)
            shrunk = moved - moved.clamp(-cut, cut)
            ahead, weights = shrunk + step / (step + 3) * (shrunk - weights), shrunk
        return weights


def _shapes(straight: Tensor) -> list[Tensor]:
    """The functions whose weighted sum bends a prediction."""
    return [torch.ones_like(straight), straight, *(torch.tanh(1.5 * (straight - knot)) for knot in KNOTS)]


def _stacked_shapes(straight: Tensor) -> Tensor:
    """Targets by shapes by samples."""
    return torch.stack(_shapes(straight.T.contiguous()), dim=1)


def _bent(straight: Tensor, curves: Tensor) -> Tensor:
    return straight + sum(shape * weight for shape, weight in zip(_shapes(straight), curves.T, strict=True))


def _ridge(weighted: Tensor, shapes: Tensor, wanted: Tensor) -> Tensor:
    penalty = CURVE_PENALTY * torch.eye(shapes.shape[1], device=shapes.device)
    return torch.linalg.solve(weighted @ shapes.mT + penalty, weighted @ wanted.mT)


def _curves(left_out: Tensor, truth: Tensor, rounds: int = CURVE_ROUNDS) -> Tensor:
    """Targets by shapes: the least absolute error, by reweighted least squares that favours no bend."""
    shapes = _stacked_shapes(left_out)
    wanted = (truth - left_out).T.contiguous()[:, None]
    usual = wanted.abs().mean(2, keepdim=True) + TINY
    residual = wanted
    for _ in range(rounds):
        curves = _ridge(shapes / (residual.abs() / usual).clamp(min=0.2), shapes, wanted)
        residual = wanted - curves.mT @ shapes
    return curves[:, :, 0]
