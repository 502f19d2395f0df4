"""The small neural network, shared by all terms, that turns signals into the log-odds of an annotation.

It is plain numpy: a fit takes about as long as importing torch, and folds share no random state.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from geneloom.ml.function.loom.features import Signals

# Several narrow networks train side by side, and their mean is one wide network.
_MEMBERS, _WIDTH = 6, 10
_BATCH, _EPOCHS, _STEP_LIMITS = 512, 40, (300, 1500)
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 1.0
# A signal that hardly varies in training is not blown up to unit variance.
_MIN_SPREAD = 0.1


@dataclass(frozen=True)
class Examples:
    """Gene-term pairs to learn from: all the true ones, and a sample of the false ones.

    Attributes:
        inputs: Pairs by signals.
        truth: Whether each pair is true.
        chances: How likely each pair was to be sampled, had it been false.
        importance: In proportion to how often each pair is to be drawn.
    """

    inputs: np.ndarray
    truth: np.ndarray
    chances: np.ndarray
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
        truth, offsets = examples.truth[:, None], -np.log(examples.chances)[:, None]
        centre, spread = examples.inputs.mean(axis=0), np.maximum(examples.inputs.std(axis=0), _MIN_SPREAD)
        inputs = np.ones((len(truth), len(centre) + 1), np.float32)
        inputs[:, :-1] = (examples.inputs - centre) / spread

        # One array holds all parameters: a row for each input, the bias, the output, and the intercepts.
        parameters = np.zeros((inputs.shape[1] + 2, _MEMBERS * _WIDTH), np.float32)
        first, output, intercepts = parameters[:-2], parameters[-2], parameters[-1, :_MEMBERS]
        first[:-1] = rng.normal(0, 0.5 / np.sqrt(len(first)), first[:-1].shape)
        output[:] = rng.normal(0, 1 / np.sqrt(_WIDTH), len(output))
        intercepts[:] = np.log((truth.sum() + 1) / (np.exp(offsets[~truth]).sum() + 1))
        member_of = np.eye(_MEMBERS, dtype=np.float32).repeat(_WIDTH, axis=0)
        gradient, momentum, energy = np.zeros((3, *parameters.shape), np.float32)

        batches = _batches(examples.importance, rng)
        for step, chosen in enumerate(batches, 1):
            batch, heads = inputs[chosen], member_of * output[:, None]
            active = np.maximum(batch @ first, 0)
            error = (expit(active @ heads + intercepts + offsets[chosen]) - truth[chosen]) / _BATCH
            gradient[:-2] = batch.T @ (error @ heads.T * (active > 0))
            gradient[-2] = (active.T @ error * member_of).sum(axis=1)
            gradient[-1, :_MEMBERS] = error.sum(axis=0)
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient**2 - energy)
            rate = _LEARNING_RATE * (1 - step / len(batches))
            first[:-1] *= 1 - rate * _WEIGHT_DECAY
            parameters -= rate / (1 - 0.9**step) * momentum / (np.sqrt(energy / (1 - 0.99**step)) + 1e-8)
        weights = first[:-1] / spread[:, None]
        return cls(weights, first[-1] - centre @ weights, output / _MEMBERS, float(intercepts.mean()))

    def log_odds(self, signals: Signals) -> tuple[np.ndarray, np.ndarray]:
        """Genes by terms of log-odds, and pair signals by genes by terms of what each added to them.

        The additions are integrated gradients (Sundararajan et al. 2017), which are exact for this
        network: they sum to the change from the log-odds with all pair signals at 0.
        """
        pairs = np.array(signals.pairs, np.float32).reshape(len(signals.pairs), -1)
        for_pairs, for_genes, for_terms = np.split(self.weights, [len(pairs), -len(signals.frequencies)])
        by_gene = np.array(signals.genes, np.float32).T @ for_genes
        by_term = np.log(signals.frequencies).T @ for_terms + self.bias
        shape = (len(by_gene), len(by_term))
        silent = (by_gene[:, None] + by_term).reshape(-1, len(self.bias))
        active = pairs.T @ for_pairs
        active += silent
        push = active - silent
        np.maximum(active, 0, out=active)
        slope = active - np.maximum(silent, 0, out=silent)
        slope /= push + np.float32(1e-20)
        added = (for_pairs * self.output) @ slope.T * pairs
        return (active @ self.output + self.intercept).reshape(shape), added.reshape(-1, *shape)


def _batches(importance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Steps by `_BATCH` positions of examples."""
    steps = int(np.clip(_EPOCHS * len(importance) // _BATCH, *_STEP_LIMITS))
    draws = rng.multinomial(steps * _BATCH, importance / importance.sum())
    return rng.permutation(np.arange(len(importance)).repeat(draws)).reshape(steps, _BATCH)
