"""How wrong the inference of a sample is likely to be, told from its measured genes.

Each measured gene is predicted from the others. A sample whose measured genes fit the training samples badly
has unmeasured genes that fit as badly, so the mean absolute residual, its misfit, predicts its error.
Held-out samples give the scale, as in normalised split conformal prediction (Lei et al. 2018).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from geneloom.ml.expression.fitting import correlation_from, moment_sums
from geneloom.ml.expression.gaussian import ridge_for
from geneloom.ml.expression.trained import TrainedModel

COVERAGE = 0.9
PRIOR_GENES = 5
"""A sample's misfit is averaged with this many usual residuals, which steadies it for a small panel."""
UNINFORMATIVE = 0.95
"""From this `Misfit.ratio`, a sample is inferred no better than by the genes' means.
TCGA's tumours reach 0.84, in unseen tissues too, and shuffled ones start at 1.06."""
HELD_OUT_MARGIN = 1.1
"""The ratio must also lie this far beyond held-out ones: a panel's genes may tell little of each other."""
UNUSUAL_MISFIT = 1.5
"""A lone sample's misfit must be this many times the usual one too. A sample near the genes' means has a high
ratio with an ordinary error."""
FEWEST_IN_BATCH = 5
"""From this many samples, their median ratio is steady enough to condemn a batch."""
LEAST_GAIN = 0.02
"""A panel that lowers the held-out error of the genes' means by less than this share infers nothing."""
TINY = 1e-6


@dataclass(frozen=True)
class Misfit:
    """For each sample, means over its measured genes, in z-scores."""

    residual: np.ndarray
    ratio: np.ndarray
    """The residual over that which the genes' means would leave."""
    count: np.ndarray

    @classmethod
    def of(cls, scores: Tensor, residuals: Tensor) -> Misfit:
        """From samples by genes, NaN where a gene was not measured."""
        size, residual = (part.abs().nanmean(1).numpy() for part in (scores, residuals))
        return cls(residual, residual / (size + TINY), (~scores.isnan()).sum(1).numpy())


@dataclass(frozen=True)
class ErrorModel:
    """How one panel does on held-out samples, and how that changes with a sample's misfit."""

    by_gene: np.ndarray
    """The MAE of each of the model's genes."""
    correlation: np.ndarray
    usual_error: float
    usual_misfit: float
    ratios: np.ndarray
    """The median, the 90th percentile and the highest of held-out samples' `Misfit.ratio`."""
    beats_means: bool
    half_widths: np.ndarray
    """Of each gene's interval in a usual sample."""
    mean_factor: float = 1.0

    @classmethod
    def of(cls, inferred: Tensor, truth: Tensor, misfit: Misfit, scored: np.ndarray) -> ErrorModel:
        """From held-out samples by all genes; `scored` are the columns that are left to infer."""
        errors = (inferred - truth).abs().numpy()
        usual = float(errors[:, scored].mean()) + TINY
        ratios = np.quantile(misfit.ratio, [0.5, 0.9, 1])
        beats_means = usual < (1 - LEAST_GAIN) * float(truth[:, scored].abs().mean())
        correlation = correlation_from(moment_sums(inferred, truth).numpy() / len(truth))
        by_gene, usual_misfit = errors.mean(0), float(misfit.residual.mean()) + TINY
        model = cls(by_gene, correlation, usual, usual_misfit, ratios, beats_means, by_gene)
        model = replace(model, mean_factor=float(model.factors(misfit).mean()))

        # Each error is set against its gene's in the other samples, as a new sample's will be. One usual
        # error joins them, so that a gene that was right by chance in a few samples gets no empty interval.
        relative = errors / model.factors(misfit)[:, None]
        totals = relative.sum(0) + usual
        width = np.quantile((relative * len(errors) / (totals - relative))[:, scored], COVERAGE)
        return replace(model, half_widths=width * totals / (len(errors) + 1))

    @classmethod
    def approximate(cls, model: TrainedModel) -> ErrorModel:
        """For a model that kept no samples: from its test errors and its landmarks' precision matrix."""
        precision = model.reference.precision.astype(np.float64)
        samples = min(model.samples, 5000)  # Release 0.2.0 took the precision from at most so many.
        ridge, diagonal = ridge_for(samples, len(precision)), precision.diagonal()
        fitted = np.sqrt((diagonal - ridge * np.square(precision).sum(0)).clip(0)) / diagonal
        # Generalised cross-validation turns residuals in training into held-out ones.
        freedom = len(precision) - ridge * diagonal.sum()
        # On TCGA an absolute residual is 0.75 standard deviations on average, and 90% are within 2.1 means.
        landmarks = 0.75 * fitted / (1 - freedom / samples)
        by_gene = np.concatenate([landmarks, model.about.error])
        correlation = np.concatenate(
            [np.sqrt((1 - (landmarks / 0.75) ** 2).clip(0)), model.about.correlation]
        )
        usual, misfit = float(model.about.error.mean()) + TINY, float(landmarks.mean()) + TINY
        # Z-scores have a mean size of 0.8, and on TCGA the ratios spread to twice their median.
        ratios = misfit / 0.8 * np.array([1, 1.4, 2])
        return cls(by_gene, correlation, usual, misfit, ratios, True, 2.1 * by_gene)

    def factors(self, misfit: Misfit) -> np.ndarray:
        """Each sample's expected error as a multiple of the usual one.

        It is proportional to the misfit. But where targets are noisier than measured genes, their own noise
        does not grow with it, and only the misfit's excess variance is added.
        """
        steadied = (misfit.residual * misfit.count + self.usual_misfit * PRIOR_GENES) / (
            misfit.count + PRIOR_GENES
        )
        excess = (steadied**2 - self.usual_misfit**2) / max(self.usual_error, self.usual_misfit) ** 2
        return np.sqrt(1 + excess) / self.mean_factor

    def informative(self, misfit: Misfit) -> np.ndarray:
        """Whether each sample is inferred better than by the genes' means."""
        median, high, highest = self.ratios
        # A mean over n genes is off by about 1 / √n of itself.
        useless = misfit.ratio >= max(UNINFORMATIVE, HELD_OUT_MARGIN * highest) * (1 + misfit.count**-0.5)
        useless &= misfit.residual >= UNUSUAL_MISFIT * self.usual_misfit
        # A few genes cannot convict one sample, but a batch that is shuffled shows it in its median.
        batch = np.median(misfit.ratio) if len(useless) >= FEWEST_IN_BATCH else 0
        if batch >= max(1, HELD_OUT_MARGIN * median, high):
            useless |= misfit.ratio > high
        return ~useless & self.beats_means
