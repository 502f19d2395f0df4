"""What a new organism's own expression and networks add, with no annotation to learn from.

Linked genes tend to share functions. How far that holds in a layer shows in the scores themselves: in how
well a gene's neighbours predict the score that its sequence gave it. Those scores are noisy, so the weights
err on the low side.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.special import expit

from geneloom.ml.function.contributions import STEP
from geneloom.ml.function.evaluation.folds import assign_folds
from geneloom.ml.function.hierarchy import under_ancestors
from geneloom.ml.function.inputs import Scored
from geneloom.ml.function.pair_regression import log_odds
from geneloom.ml.function.solve import logistic_regression
from geneloom.ml.function.views import View, build_views, per_voter
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.layer import Layer

_TERMS_AT_ONCE, _SAMPLED_PAIRS, _PENALTY = 128, 500_000, 1.0


def with_own_layers(
    scored: Scored, layers: Mapping[str, Layer], groups: np.ndarray, parents: sparse.csr_array, seed: int
) -> Scored:
    """The scores with each layer's log-odds added, and the layers after the sources."""
    if not layers:
        return scored
    views = build_views(layers)
    weights = _weights(scored.scores, views, groups, seed) if views else np.zeros(0)
    scores = np.empty_like(scored.scores)
    steps = np.zeros((len(scores), len(layers), scores.shape[1]), np.int8)
    everyone = np.ones(len(scores), bool)
    for terms in spans(scores.shape[1], _TERMS_AT_ONCE):
        own = scored.scores[:, terms]
        added = np.zeros((len(layers), *own.shape), np.float32)
        for view, weight in zip(views, weights, strict=True):
            added[view.source] += weight * _lifts(view, own, everyone)
        scores[:, terms] = expit(log_odds(own) + added.sum(axis=0))
        steps[:, :, terms] = np.rint(added / STEP).clip(-127, 127).swapaxes(0, 1)
    return Scored(
        under_ancestors(scores, parents),
        np.concatenate([scored.steps, steps], axis=1),
        [*scored.sources, *layers],
    )


def _weights(scores: np.ndarray, views: list[View], groups: np.ndarray, seed: int) -> np.ndarray:
    """One half of the families predicts the other: copies of a gene would agree whatever the layer says."""
    sample = np.ascontiguousarray(scores[:, :: -(-scores.shape[1] // _TERMS_AT_ONCE)])
    voters = assign_folds(groups, 2, seed) == 0
    rng = np.random.default_rng(seed)
    genes = rng.choice(np.flatnonzero(~voters), _SAMPLED_PAIRS)
    terms = rng.integers(sample.shape[1], size=_SAMPLED_PAIRS)
    lifts = [_lifts(view, sample, voters)[genes, terms] for view in views]
    design = np.column_stack([*lifts, np.ones(_SAMPLED_PAIRS)])
    offsets = log_odds(sample.mean(axis=0))[terms]
    return np.maximum(logistic_regression(design, sample[genes, terms], offsets, _PENALTY)[:-1], 0)


def _lifts(view: View, scores: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Genes by terms: the log of the neighbours' mean score over that of all genes; 0 with no neighbour."""
    means = scores.mean(axis=0)
    excess = (view.votes @ ((scores - means) * voters[:, None])) * per_voter(view.votes @ voters)[:, None]
    return np.log1p(np.maximum(excess / means, -0.99))
