"""A trained model with all that it needs to infer expression and to state its error."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from geneloom.ml.expression.architectures import Design
from geneloom.ml.expression.dataset import LandmarkTask, at_most, in_blocks
from geneloom.ml.expression.fitting import Outcome
from geneloom.ml.expression.reference import Reference

KEPT_TRAINING = 2500
KEPT_VALIDATION = 300
"""With these, the kept samples of 10,000 genes take 56 MB, and a new panel is set up in a second or two."""


@dataclass(frozen=True)
class TargetStatistics:
    """For each inferred gene: its scaling in training, and its test error and correlation."""

    mean: np.ndarray
    deviation: np.ndarray
    error: np.ndarray
    correlation: np.ndarray

    @classmethod
    def of(cls, task: LandmarkTask, outcome: Outcome) -> TargetStatistics:
        data = task.data
        return cls(
            data.mean[task.targets], data.deviation[task.targets], outcome.by_gene, outcome.correlation
        )

    def table(self, genes: list[str]) -> pd.DataFrame:
        """The MAE as z-scores and in the training data's units, and the correlation."""
        errors = {"mae": self.error, "mae_in_units": self.error * self.deviation}
        return pd.DataFrame({"gene": genes, **errors, "correlation": self.correlation})


@dataclass(frozen=True)
class KeptSamples:
    """Z-scores of samples by a model's landmarks and then its targets."""

    training: np.ndarray
    """They tell how any genes bear on the others."""
    validation: np.ndarray
    """They tell how well a panel infers."""
    added: np.ndarray
    """Those to which the model was adapted."""

    @classmethod
    def of(cls, task: LandmarkTask, seed: int) -> KeptSamples:
        def kept(count: int, rows: np.ndarray) -> np.ndarray:
            limit = torch.finfo(torch.float16).max
            blocks = (torch.cat(task.read(block), dim=1) for block in in_blocks(at_most(count, rows, seed)))
            return torch.cat([block.clamp(-limit, limit).half() for block in blocks]).numpy()

        training = kept(KEPT_TRAINING, task.data.split.train)
        return cls(training, kept(KEPT_VALIDATION, task.data.split.valid), training[:0].astype(np.float32))

    @cached_property
    def learned(self) -> Tensor:
        """The training samples, then the added ones."""
        return torch.cat([torch.from_numpy(self.training).float(), torch.from_numpy(self.added)])


@dataclass(frozen=True)
class Correction:
    """What adaptation adds to each target: landmarks @ directions @ weights."""

    directions: np.ndarray
    """Landmarks by added samples."""
    weights: np.ndarray
    """Added samples by targets."""
    before_curve: np.ndarray
    """Whether it is added before a blend's output curves, or to the result."""


@dataclass(frozen=True)
class TrainedModel:
    """A module, and what is known of its genes. `imputation.infer` uses it, and `model_folder` stores it."""

    design: Design
    module: nn.Module
    landmarks: list[str]
    targets: list[str]
    passed: list[str]
    """Landmarks that were also asked for as targets."""
    samples: int
    floor: float
    reference: Reference
    """Of the landmarks."""
    about: TargetStatistics
    kept: KeptSamples | None = None
    """None in a model of release 0.2.0."""
    correction: Correction | None = None
    scale: str = "log"
    """What the training matrix held before it was put on a log scale: "counts", "linear" or "log"."""
    aliases: dict[str, list[str]] = field(default_factory=dict)
    """The other names of each gene that has any."""

    @classmethod
    def of(
        cls, task: LandmarkTask, design: Design, module: nn.Module, outcome: Outcome, passed: list[str]
    ) -> TrainedModel:
        """Bundle a trained module with its training samples' statistics."""
        data, inputs, kept = task.data, task.landmarks, KeptSamples.of(task, design.seed)
        mean, deviation = data.mean[inputs], data.deviation[inputs]
        reference = Reference.of(mean + deviation * kept.training[:, : len(inputs)], mean, deviation)
        genes = data.genes[inputs].tolist(), data.genes[task.targets].tolist(), passed
        about = TargetStatistics.of(task, outcome)
        samples = len(data.split.train)
        return cls(design, module, *genes, samples, data.floor, reference, about, kept, scale=data.scale)

    @cached_property
    def genes(self) -> list[str]:
        """The landmarks, then the targets: the order of every array over all genes."""
        return self.landmarks + self.targets

    @cached_property
    def outputs(self) -> np.ndarray:
        """The places in `genes` of those that a result holds."""
        return pd.Index(self.genes).get_indexer(self.targets + self.passed)

    @cached_property
    def mean(self) -> np.ndarray:
        return np.concatenate([self.reference.mean, self.about.mean])

    @cached_property
    def deviation(self) -> np.ndarray:
        return np.concatenate([self.reference.deviation, self.about.deviation])

    @cached_property
    def unit(self) -> np.ndarray:
        """The size of one z-score of each gene; one that was constant is only centred."""
        return np.where(self.deviation > 0, self.deviation, 1)

    def reference_of(self, columns: np.ndarray) -> Reference:
        """The statistics of some of `genes` in the kept samples."""
        assert self.kept is not None
        values = self.mean[columns] + self.unit[columns] * self.kept.learned[:, columns].numpy()
        return Reference.of(values, self.mean[columns], self.deviation[columns], len(self.kept.added))

    def target_scores(self, landmarks: Tensor) -> Tensor:
        """From z-scores of samples by landmarks to those of samples by targets."""
        if self.correction is None:
            return self.shifted_scores(landmarks, torch.zeros(1), before_curve=False)
        directions, weights = map(torch.from_numpy, (self.correction.directions, self.correction.weights))
        return self.shifted_scores(
            landmarks, landmarks @ directions @ weights, bool(self.correction.before_curve)
        )

    @torch.no_grad()
    def shifted_scores(self, landmarks: Tensor, shift: Tensor, before_curve: bool) -> Tensor:
        """The module's result with a shift. A gene that was constant in training has the shift alone."""
        device = next(self.module.parameters()).device
        if before_curve:
            scores = self.module(landmarks.to(device), shift.to(device)).cpu()
        else:
            scores = self.module(landmarks.to(device)).cpu() + shift
        return torch.where(torch.from_numpy(self.about.deviation > 0), scores, shift)
