"""The small neural network, shared by all terms, that turns features into the log-odds of an annotation.

The gradient is written out in numpy, and a test holds it to torch's. With autograd a fit took 0.66 s in place
of 0.38 s, after 2.3 s of imports, which doubles the evaluation of a small study.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from geneloom.ml.arrays import Array, library, like
from geneloom.ml.function.loom.features import Features

# An ensemble of narrow networks trains side by side, and their mean is one wide network. The sizes and the
# schedule were chosen by cross-validation on the potato and yeast examples.
MEMBERS, WIDTH = 6, 10
_BATCH, _EPOCHS, _STEP_LIMITS = 512, 40, (300, 1500)
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 1.0
# Adam's usual values (Kingma and Ba 2015), with a shorter memory in the second moment for so few steps.
_BETA1, _BETA2, _EPSILON = 0.9, 0.99, 1e-8
# A feature that hardly varies in training is not blown up to unit variance.
_MIN_DEVIATION = 0.1
_MEMBER_OF_UNIT = np.eye(MEMBERS, dtype=np.float32).repeat(WIDTH, axis=0)


@dataclass(frozen=True)
class Examples:
    """Gene-term pairs to learn from: all the true ones, and a sample of the false ones.

    Attributes:
        inputs: Pairs by features.
        truth: Whether each pair is true.
        sampling_rates: How likely each pair was to be sampled, had it been false.
        importance: In proportion to how often each pair is to be drawn.
    """

    inputs: np.ndarray
    truth: np.ndarray
    sampling_rates: np.ndarray
    importance: np.ndarray


@dataclass(frozen=True)
class Stacker:
    """`relu(inputs @ weights + bias) @ output + intercept`."""

    weights: np.ndarray
    bias: np.ndarray
    output: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, examples: Examples, rng: np.random.Generator) -> Stacker:
        """Minimise the log loss by AdamW. An offset undoes the sampling (Fithian and Hastie 2014)."""
        truth, offsets = examples.truth[:, None], -np.log(examples.sampling_rates)[:, None]
        mean, deviation = examples.inputs.mean(axis=0), examples.inputs.std(axis=0).clip(_MIN_DEVIATION)
        inputs = np.ones((len(truth), len(mean) + 1), np.float32)
        inputs[:, :-1] = (examples.inputs - mean) / deviation

        parameters = np.zeros((inputs.shape[1] + 2, MEMBERS * WIDTH), np.float32)
        hidden, output, intercepts = named_parts(parameters)
        hidden[:-1] = rng.normal(0, 0.5 / np.sqrt(len(hidden)), hidden[:-1].shape)
        output[:] = rng.normal(0, 1 / np.sqrt(WIDTH), len(output))
        intercepts[:] = np.log((truth.sum() + 1) / (np.exp(offsets[~truth]).sum() + 1))

        first_moment, second_moment = np.zeros((2, *parameters.shape), np.float32)
        batches = _batches(examples.importance, rng)
        for step, batch in enumerate(batches, 1):
            gradient = loss_gradient(parameters, inputs[batch], truth[batch], offsets[batch])
            first_moment += (1 - _BETA1) * (gradient - first_moment)
            second_moment += (1 - _BETA2) * (gradient**2 - second_moment)
            rate = _LEARNING_RATE * (1 - step / len(batches))
            hidden[:-1] *= 1 - rate * _WEIGHT_DECAY
            scale = np.sqrt(second_moment / (1 - _BETA2**step)) + _EPSILON
            parameters -= rate / (1 - _BETA1**step) * first_moment / scale
        weights = hidden[:-1] / deviation[:, None]
        # Evidence that no example had keeps its random weights, and must not move a score.
        weights[np.ptp(examples.inputs, axis=0) == 0] = 0
        return cls(weights, hidden[-1] - mean @ weights, output / MEMBERS, float(intercepts.mean()))

    def log_odds(self, features: Features) -> tuple[Array, Array]:
        """Genes by terms of log-odds, and pair features by genes by terms of what each added to them.

        The additions are integrated gradients (Sundararajan et al. 2017), which are exact for this
        network: they sum to the change from the log-odds with all pair features at 0.
        """
        xp = library(features.frequencies)
        pairs = xp.stack(features.pairs).reshape(len(features.pairs), -1)
        parts = np.split(self.weights, [len(pairs), -len(features.frequencies)])
        for_pairs, for_genes, for_terms, bias, output = (
            like(part, pairs) for part in (*parts, self.bias, self.output)
        )
        by_gene = xp.stack(features.genes).T @ for_genes
        by_term = xp.log(features.frequencies).T @ for_terms + bias
        shape = (len(by_gene), len(by_term))
        baseline = (by_gene[:, None] + by_term).reshape(-1, len(bias))
        push = pairs.T @ for_pairs
        active = push + baseline
        # What rounding left of the push, so that a unit which is active at both ends has a slope of 1.
        xp.subtract(active, baseline, out=push)
        push += 1e-20
        xp.clip(active, 0, None, out=active)
        slope = xp.subtract(active, xp.clip(baseline, 0, None, out=baseline), out=baseline)
        slope /= push
        added = (for_pairs * output) @ slope.T
        added *= pairs
        return (active @ output + self.intercept).reshape(shape), added.reshape(-1, *shape)


def named_parts(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Views of the one array of parameters: hidden weights (bias last), output weights and intercepts."""
    return parameters[:-2], parameters[-2], parameters[-1, :MEMBERS]


def loss_gradient(
    parameters: np.ndarray, inputs: np.ndarray, truth: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """The gradient of the members' summed mean log loss, in the layout of `parameters`.

    Args:
        inputs: Examples by features, with a last column of ones.
        truth, offsets: Examples by 1.
    """
    hidden, output, intercepts = named_parts(parameters)
    heads = _MEMBER_OF_UNIT * output[:, None]
    activations = np.maximum(inputs @ hidden, 0)
    error = (expit(activations @ heads + intercepts + offsets) - truth) / len(inputs)

    gradient = np.zeros_like(parameters)
    of_hidden, of_output, of_intercepts = named_parts(gradient)
    of_hidden[:] = inputs.T @ (error @ heads.T * (activations > 0))
    of_output[:] = (activations.T @ error * _MEMBER_OF_UNIT).sum(axis=1)
    of_intercepts[:] = error.sum(axis=0)
    return gradient


def _batches(importance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Steps by `_BATCH` positions of examples."""
    steps = int(np.clip(_EPOCHS * len(importance) // _BATCH, *_STEP_LIMITS))
    draws = rng.multinomial(steps * _BATCH, importance / importance.sum())
    return rng.permutation(np.arange(len(importance)).repeat(draws)).reshape(steps, _BATCH)
