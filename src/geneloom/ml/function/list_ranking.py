"""Rank the genome by its likeness to a list of genes, quickly enough to wait for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from geneloom.errors import InputError
from geneloom.ml.function.evaluation.folds import assign_folds
from geneloom.ml.function.evaluation.metrics import Ranked
from geneloom.ml.function.views import build_views, per_voter
from geneloom.ml.layer import Layer

_FOLDS = 5
_PENALTY, _SWEEPS = 0.1, 50
# Every signal keeps this share of the largest weight: a short list cannot show that a layer is useless.
_MIN_WEIGHT = 0.02


@dataclass(frozen=True)
class Ranking:
    """What `rank_genes` found.

    Attributes:
        scores: For each gene; higher is likelier. The list's own genes carry held-out scores.
        auc: How well held-out genes of the list rank among all other genes.
        ap: Likewise, the average precision.
        baseline_ap: The average precision of a random order.
        shares: By layer, its part of the held-out scores of the list's genes, largest first.
    """

    scores: np.ndarray
    auc: float
    ap: float
    baseline_ap: float
    shares: dict[str, float]


def rank_genes(
    layers: Mapping[str, Layer], groups: np.ndarray, members: np.ndarray, *, seed: int = 0
) -> Ranking:
    """Score genes by the list's votes from one and two links away, with weights learnt by layer.

    Args:
        layers: By name.
        groups: Each gene's homolog group. Folds keep groups whole, unless the list lies within one.
        members: A mask of the list's genes.
        seed: For the folds.
    """
    if not 2 <= members.sum() < len(members):
        raise InputError(
            f"A list needs at least 2 of the study's genes, and not all; this one has {members.sum()}."
        )
    views = build_views(layers)
    if not views:
        raise InputError("No layer links any genes, so there is nothing to rank by.")
    fold_of = _folds(groups, members, seed)
    in_fold = fold_of[:, None] == np.arange(_FOLDS)

    # Votes add up, so those of each fold's members give every fold's signals, inner and outer.
    ballots = np.column_stack([in_fold & members[:, None], np.ones(len(members))]).astype(np.float32)
    by_fold = []
    for view in views:
        walked = ballots
        for _ in range(2):
            walked = view.votes @ walked
            walked *= per_voter(walked[:, -1])[:, None]
            by_fold.append(walked[:, :-1].T)
    votes = np.stack(by_fold, axis=1)  # Folds by signals by genes.
    from_other_folds = votes * ~in_fold.T[:, None]
    held_out_votes = from_other_folds.sum(axis=0)

    added = np.zeros_like(held_out_votes)
    for fold, tested in enumerate(in_fold.T):
        weights = _weights((held_out_votes - from_other_folds[fold])[:, ~tested], members[~tested])
        added[:, tested] = weights[:, None] * held_out_votes[:, tested]
    held_out = added.sum(axis=0)
    scores = np.where(members, held_out, _weights(held_out_votes, members) @ votes.sum(axis=0))

    support = np.bincount(
        [view.source for view in views for _ in range(2)], added[:, members].sum(axis=1), len(layers)
    )
    shares = zip(layers, (support / (support.sum() or 1)).tolist(), strict=True)
    ranked = Ranked.of(held_out, members)
    return Ranking(
        scores,
        ranked.auc(),
        ranked.ap(),
        float(members.mean()),
        dict(sorted(shares, key=lambda pair: -pair[1])),
    )


def _folds(groups: np.ndarray, members: np.ndarray, seed: int) -> np.ndarray:
    """Fold numbers in which the list's groups are spread evenly."""
    if len(np.unique(groups[members])) < 2:
        groups = np.arange(len(groups))
    fold_of = assign_folds(groups, _FOLDS, seed)
    listed = np.random.default_rng(seed).permutation(np.unique(groups[members]))
    dealt = np.full(groups.max() + 1, -1)
    dealt[listed] = np.arange(len(listed)) % _FOLDS
    return np.where(dealt[groups] < 0, fold_of, dealt[groups])


def _weights(signals: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Positive weights for signals by genes, by ridge regression on membership; the largest is about 1."""
    centred = signals - signals.mean(axis=1, keepdims=True)
    overlaps = (centred @ centred.T).astype(float)
    overlaps += _PENALTY * np.diag(overlaps.diagonal() + 1)
    agreement = centred[:, members].sum(axis=1)
    # Coordinate descent, as importing scipy.optimize would take longer than the whole ranking.
    weights = np.zeros(len(signals))
    for signal in list(range(len(signals))) * _SWEEPS:
        shortfall = agreement[signal] - overlaps[signal] @ weights
        weights[signal] = max(weights[signal] + shortfall / overlaps[signal, signal], 0)
    return (weights / (weights.max() or 1) + _MIN_WEIGHT).astype(np.float32)
