"""From a design to a trained model and its held-out errors."""

from __future__ import annotations

import time
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from geneloom.ml.expression.architectures import Blend, Design, HalfNetworks, build
from geneloom.ml.expression.dataset import LandmarkTask, at_most
from geneloom.ml.expression.graphs import candidate_thresholds
from geneloom.ml.expression.hyperparameters import GRAPH_MODELS
from geneloom.ml.expression.kernel_machine import PROBE_SAMPLES, PROBE_TARGETS, fit_kernel_machine
from geneloom.ml.expression.tensors import cached_tensors, write_tensors
from geneloom.ml.expression.training import MomentumTrainer, Schedule, Trainer, seeded
from geneloom.progress import say

SHARE_PENALTY = 16
"""How strongly a gene's share is held to the share that suits all genes, in samples' worth of error."""
BLEND_RATE = 2e-3
"""This, the share's penalty and the blend's weight decay were chosen on TCGA's validation samples."""
RIDGES = np.logspace(-5, 1, 19)
"""Penalties for each training sample, three to a decade, among which validation samples choose."""


@dataclass(frozen=True)
class Outcome:
    """How a trained model did. Errors are mean absolute errors of z-scores."""

    valid: float
    by_gene: np.ndarray
    """The test error of each target."""
    by_sample: np.ndarray
    """The error of each test sample."""
    correlation: np.ndarray
    """Pearson's r of each target over the test samples; NaN if either side is constant."""
    history: np.ndarray
    """The network's validation error before training, and after each epoch."""
    parameters: int
    seconds: float

    @property
    def test(self) -> float:
        """The test error over all targets."""
        return float(self.by_gene.mean())


def bounded(scores: Tensor, mean: np.ndarray, deviation: np.ndarray, floor: float) -> Tensor:
    """Inferred z-scores, raised to the floor of the training data; a constant gene stays constant."""
    varies = deviation > 0
    lowest = (floor - mean) / np.where(varies, deviation, 1)
    return scores.clamp(min=torch.from_numpy(lowest).to(scores)) * torch.from_numpy(varies).to(scores)


def moment_sums(x: Tensor, y: Tensor) -> Tensor:
    """The five sums over samples from which each gene's correlation follows."""
    x, y = x.double(), y.double()
    return torch.stack([x.sum(0), y.sum(0), (x * x).sum(0), (y * y).sum(0), (x * y).sum(0)])


def correlation_from(moments: np.ndarray) -> np.ndarray:
    """Pearson's r from `moment_sums` over their count; NaN if either side is constant."""
    x, y, xx, yy, xy = moments
    variances = np.stack([xx - x**2, yy - y**2])
    return (xy - x * y) / np.sqrt(np.where(variances > 1e-12, variances, np.nan).prod(0))


@dataclass(frozen=True)
class Fitter:
    """Trains designs on one task."""

    task: LandmarkTask
    device: str = "cpu"
    scratch: Path | None = None
    """Where checkpoints and finished trials wait for a rerun; it must belong to this task alone."""

    def fit(self, design: Design) -> tuple[nn.Module, Outcome]:
        """Train a design whose threshold is a number."""
        start, task = time.perf_counter(), self.task
        samples = len(task.data.split.train)
        with seeded(design.seed, self.device):
            module = build(design, len(task.landmarks), len(task.targets), samples).to(self.device)
        network, schedule = module, Schedule(design.settings.learning_rate)
        if isinstance(module, Blend):
            network, schedule = module.network, Schedule(BLEND_RATE, min(1, 2000 / samples), annealed=True)
        elif isinstance(module, nn.Linear):
            self._start_at_ridge(module, design.seed)
        checkpoint = self.scratch and self.scratch / f"{design.key}.checkpoint.safetensors"
        trainer = MomentumTrainer if isinstance(module, HalfNetworks) else Trainer
        history = trainer(network, schedule, self.device).train(
            task, design.settings, design.seed, checkpoint
        )
        module.eval().zero_grad()
        if isinstance(module, Blend):
            fit_kernel_machine(module.kernel, task, design.seed, self.device)
            self._choose_share(module)
        valid = float(self.errors(module, task.data.split.valid)[0].mean())
        by_gene, by_sample, correlation = self.errors(module, task.data.split.test)
        parameters = sum(parameter.numel() for parameter in module.parameters())
        if checkpoint:
            checkpoint.unlink(missing_ok=True)
        seconds = time.perf_counter() - start
        return module, Outcome(valid, by_gene, by_sample, correlation, np.array(history), parameters, seconds)

    def trial(self, design: Design) -> Outcome:
        """How a design does; the outcome is kept, and the model is not."""
        path = self.scratch and self.scratch / f"{design.key}.outcome.safetensors"
        if path and (kept := cached_tensors(path)):
            facts: dict[str, Any] = {
                name: item.numpy() if item.ndim else item.item() for name, item in kept.items()
            }
            return Outcome(**facts)
        _, outcome = self.fit(design)
        if path:
            facts = {field.name: np.asarray(getattr(outcome, field.name)) for field in fields(outcome)}
            write_tensors(path, {name: torch.from_numpy(fact) for name, fact in facts.items()})
        return outcome

    def settled(self, design: Design) -> tuple[Design, dict[float, float]]:
        """The design with its threshold chosen, and the validation error of each threshold that was tried."""
        if design.settings.threshold != "search":
            return design, {}
        everything = design.changed(threshold=0.0)
        if design.settings.model not in GRAPH_MODELS:
            return everything, {}
        errors = {}
        for threshold in candidate_thresholds(everything.edges):
            errors[threshold] = self.trial(design.changed(threshold=threshold)).valid
            say(f"  edges above {threshold:g}: validation MAE {errors[threshold]:.4f}")
        return design.changed(threshold=min(errors, key=errors.__getitem__)), errors

    @torch.no_grad()
    def errors(self, module: nn.Module, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """On some samples: each target's error, each sample's error, and each target's correlation."""
        sums = torch.zeros(6, len(self.task.targets), dtype=torch.float64, device=self.device)
        by_sample = []
        for inputs, truth in self.task.blocks(rows, self.device):
            inferred, truth = self._bounded(module(inputs)).double(), truth.double()
            error = (inferred - truth).abs()
            by_sample.append(error.mean(1))
            sums += torch.cat([error.sum(0, keepdim=True), moment_sums(inferred, truth)])
        means = (sums / len(rows)).cpu().numpy()
        return means[0], torch.cat(by_sample).cpu().numpy(), correlation_from(means[1:])

    def _bounded(self, scores: Tensor) -> Tensor:
        data, targets = self.task.data, self.task.targets
        return bounded(scores, data.mean[targets], data.deviation[targets], data.floor)

    @torch.no_grad()
    def _choose_share(self, blend: Blend) -> None:
        rows, shares = self.task.data.split.valid, torch.linspace(0, 1, 21, device=self.device)
        errors = shares.new_zeros(len(shares), len(self.task.targets))
        for inputs, truth in self.task.blocks(rows, self.device):
            kernel, network = blend.kernel(inputs), blend.network(inputs)
            for share, total in zip(shares, errors, strict=True):
                total += (self._bounded(kernel.lerp(network, share)) - truth).abs().sum(0)
        departure = (shares - shares[errors.sum(1).argmin()])[:, None] ** 2
        errors += SHARE_PENALTY * departure * errors.amin(0) / len(rows)
        blend.share.copy_(shares[errors.argmin(0)])

    @torch.no_grad()
    def _start_at_ridge(self, line: nn.Linear, seed: int) -> None:
        gram = line.weight.new_zeros(line.in_features, line.in_features, dtype=torch.float64)
        cross = line.weight.new_zeros(line.in_features, line.out_features, dtype=torch.float64)
        for inputs, outputs in self.task.blocks(self.task.data.split.train, self.device):
            gram += inputs.T @ inputs
            cross += inputs.T @ outputs
        split = self.task.data.split
        variances, axes = torch.linalg.eigh(gram)
        inputs, truth = self.task.read(at_most(PROBE_SAMPLES, split.valid, seed), self.device)
        probe = at_most(PROBE_TARGETS, np.arange(line.out_features), seed)

        def slopes(ridge: float, targets: np.ndarray | slice) -> Tensor:
            shrunk = axes.T @ cross[:, targets] / (variances[:, None] + ridge * len(split.train))
            return (axes @ shrunk).float()

        best = min(RIDGES, key=lambda ridge: (inputs @ slopes(ridge, probe) - truth[:, probe]).abs().mean())
        line.weight.copy_(slopes(best, slice(None)).T)
        line.bias.zero_()
