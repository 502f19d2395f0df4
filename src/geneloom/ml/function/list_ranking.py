"""Rank the genome by its likeness to a list of genes, and test whether the list holds together at all."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import matmul

import numpy as np
from scipy.optimize import nnls

from geneloom.errors import InputError
from geneloom.ml.function.evaluation.folds import assign_folds
from geneloom.ml.function.list_signal import Signal, degree_features, measure_signal, ridge_system
from geneloom.ml.function.views import View, build_views, inverse, per_voter
from geneloom.ml.layer import Layer

_FOLDS = 5
_STEPS = 2
_LINKS_PER_GENE = 2
# Every feature keeps this share of the largest weight: a short list cannot show that a layer is useless.
_MIN_WEIGHT = 0.02


@dataclass(frozen=True)
class Ranking:
    """What `ListRanker.rank` found.

    Attributes:
        scores: For each gene; higher is likelier. The list's own genes carry held-out scores.
        signal: How well the list finds its held-out genes, beside random lists of like degree.
        shares: By layer, its part of the held-out scores of the list's genes, largest first.
    """

    scores: np.ndarray
    signal: Signal
    shares: dict[str, float]


class ListRanker:
    """Scores genes by a list's votes from one and two links away, with a learnt weight for each layer.

    The weights come from non-negative ridge regression on membership, as in GeneMANIA (Mostafavi et al.
    2008). One ranker serves any number of lists, from any thread.

    Args:
        layers: By name.
        groups: Each gene's homolog group. Folds keep groups whole, unless the list lies within one.
        levels: For each expression source, each gene's percentile of mean expression. The random lists
            that a list is compared with are as highly expressed as it is.
        seed: For the folds and the random lists.
    """

    def __init__(
        self,
        layers: Mapping[str, Layer],
        groups: np.ndarray,
        *,
        levels: Sequence[np.ndarray] = (),
        seed: int = 0,
    ) -> None:
        self.layers = layers
        self._groups, self._seed = groups, seed
        self._views = build_views(layers)
        self._degrees = [degree_features(view) for view in self._views]
        # With the square, since detection is no straight line in the level.
        self._levels = [np.array([level, level**2], np.float32) for level in levels]

    def rank(
        self, members: np.ndarray, units: np.ndarray | None = None, without: Collection[str] = ()
    ) -> Ranking:
        """Rank every gene by a list.

        Args:
            members: A mask of the list's genes.
            units: A number for each gene. Genes with the same number, such as the homologs of one name, count
                as one. Those with -1 could not have been on the list. By default each gene stands alone.
            without: Layers to leave out.
        """
        units = np.arange(len(members)) if units is None else units
        eligible = units >= 0
        if not 2 <= members.sum() < eligible.sum():
            raise InputError(
                f"A list needs at least 2 of the study's genes, and not all; this one has {members.sum()}."
            )
        names = list(self.layers)
        used = [place for place, view in enumerate(self._views) if names[view.source] not in without]
        views = [self._views[place] for place in used]
        if not views:
            raise InputError("No layer that links any genes is left, so there is nothing to rank by.")
        groups = next(
            each
            for each in (self._groups, units + 1, np.arange(len(units)))
            if len(np.unique(each[members])) > 1
        )
        fold_of = _folds(groups, members, self._seed)
        gene_weights = eligible / np.bincount(units + 1)[units + 1]
        votes = _votes(views, fold_of, members, gene_weights)
        all_votes = votes.sum(axis=0)
        held_out_votes = np.einsum("fsg,fg->sg", votes, np.arange(_FOLDS)[:, None] != fold_of)

        counted = _one_of_each(units, self._seed)
        added = np.zeros_like(all_votes)
        for fold in range(_FOLDS):
            tested, training = fold_of == fold, counted[fold_of[counted] != fold]
            # Votes add up, so taking off this fold's gives the inner folds' features without a new walk.
            weights = _weights((held_out_votes - votes[fold])[:, training], members[training])
            added += weights[:, None] * held_out_votes * tested
        held_out: np.ndarray = added.sum(axis=0)
        scores = np.where(
            members, held_out, _weights(held_out_votes[:, counted], members[counted]) @ all_votes
        )

        sources = np.repeat([view.source for view in views], _STEPS)
        support = np.bincount(sources, added[:, members] @ gene_weights[members], len(names))
        shares = {
            names[i]: float(support[i] / (support.sum() or 1)) for i in np.argsort(-support, kind="stable")
        }
        traits = np.concatenate([*(self._degrees[place] for place in used), *self._levels])[:, counted]
        signal = measure_signal(held_out[counted], members[counted], traits, groups[counted], self._seed)
        return Ranking(scores, signal, {name: share for name, share in shares.items() if name not in without})

    def links(
        self, listed: np.ndarray, others: np.ndarray, shares: Mapping[str, float]
    ) -> list[tuple[int, int, str, float]]:
        """Each gene's strongest few links to the `listed` ones: two genes, the main layer and the weight.

        A layer counts by its share in the ranking, and a link by the inverse roots of its genes' degrees.
        """
        genes = np.r_[listed, others]
        names = list(self.layers)
        by_layer = np.zeros((len(names), len(genes), len(genes)))
        for view in self._views:
            if names[view.source] in shares:
                first, *rest = view.votes.factors
                among = reduce(matmul, rest, first[genes])[:, genes].toarray()
                roots = inverse(view.votes.degree[genes] + view.votes.T.degree[genes], 0.5)
                scaled = among * np.outer(roots, roots) * (shares[names[view.source]] + _MIN_WEIGHT)
                by_layer[view.source] += scaled + scaled.T
        total = by_layer.sum(axis=0) * ~np.eye(len(genes), dtype=bool)
        total[:, len(listed) :] = 0
        kept = (np.argsort(np.argsort(-total, kind="stable")) < _LINKS_PER_GENE) & (total > 0)
        return [
            (
                int(genes[i]),
                int(genes[j]),
                names[by_layer[:, i, j].argmax()],
                float(max(total[i, j], total[j, i])),
            )
            for i, j in zip(*np.triu(kept | kept.T).nonzero(), strict=True)
        ]


def _votes(views: list[View], fold_of: np.ndarray, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Folds by features by genes: the share of a gene's neighbourhood that is listed and in that fold."""
    listed = (fold_of[:, None] == np.arange(_FOLDS)) & members[:, None]
    labels = (np.column_stack([listed, np.ones(len(members))]) * weights[:, None]).astype(np.float32)
    votes = np.empty((_FOLDS, _STEPS * len(views), len(members)), np.float32)
    for place, view in enumerate(views):
        walked = labels
        for step in range(_STEPS):
            walked = view.votes @ walked
            walked *= per_voter(walked[:, -1])[:, None]
            votes[:, _STEPS * place + step] = walked[:, :-1].T
    return votes


def _folds(groups: np.ndarray, members: np.ndarray, seed: int) -> np.ndarray:
    """Fold numbers in which the list's groups are spread evenly."""
    fold_of = assign_folds(groups, _FOLDS, seed)
    listed = np.random.default_rng(seed).permutation(np.unique(groups[members]))
    dealt = np.full(groups.max() + 1, -1)
    dealt[listed] = np.arange(len(listed)) % _FOLDS
    return np.where(dealt[groups] < 0, fold_of, dealt[groups])


def _one_of_each(units: np.ndarray, seed: int) -> np.ndarray:
    """The positions of one gene of each unit, drawn at random."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(units >= 0))
    return np.sort(order[np.unique(units[order], return_index=True)[1]])


def _weights(features: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Positive weights for features by genes, by ridge regression on membership; the largest is about 1."""
    gram, agreement = ridge_system(features, members)
    # With gram = L L', the least squares of L'w against inv(L) X'y has the same minimum, and few rows.
    lower = np.linalg.cholesky(gram)
    weights, _ = nnls(lower.T, np.linalg.solve(lower, agreement))
    return (weights / (weights.max() or 1) + _MIN_WEIGHT).astype(np.float32)
