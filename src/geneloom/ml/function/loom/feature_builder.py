"""loom's features: neighbour votes, random walks and ridge regression from the known genes' annotations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from geneloom.ml.arrays import Array, as_type, library, row_max, to_numpy
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.loom.features import Features
from geneloom.ml.function.loom.fusion import Fusion
from geneloom.ml.function.loom.votes import VoteCounter, Votes
from geneloom.ml.function.solve import SparseRidge, times
from geneloom.ml.function.views import View, inverse, per_voter, positive_mean
from geneloom.ml.sequence.kernel_ridge import KernelRidge

# Profiles have unit length, so a penalty of 1 weighs like one gene. The solver stops early, for speed.
_RIDGE_PENALTY, _RIDGE_STEPS = 1.0, 8
# The next five only scale features to about 1 for the network; they come from the features' usual sizes.
# A ridge estimate counts linearly up to about this size, and by its logarithm beyond.
_RIDGE_SCALE, _EMBEDDING_SCALE = 0.05, 0.02
_WALK_SCALE, _DEGREE_SCALE, _BEST_ESTIMATE_FLOOR = 0.02, 4, 0.4


class FeatureBuilder:
    """Builds features for the genes at the positions `genes` from `labels`, in which they are unknown.

    They are built on the device of `kernels`.
    """

    def __init__(
        self,
        evidence: Evidence,
        views: Sequence[View],
        fusion: Fusion,
        labels: Labels,
        genes: np.ndarray,
        kernels: Any,
    ) -> None:
        put = kernels.put
        self._evidence, self._views, self._fusion, self._labels = evidence, views, fusion, labels
        self._genes, self._put = genes, put
        self._mates = _GroupMates(evidence.groups, genes, put)
        self._known = put(np.flatnonzero(labels.known))
        self._counter = VoteCounter(views, fusion.strengths, self._mates.genes, kernels)
        known_in_group = labels.known_in_group(evidence.groups)
        # Copies are not independent, so each known gene in a group of n is weighted by 1/√n.
        self._sample_weights = labels.known * inverse(known_in_group, 0.5)
        # The weight of all the voters is needed for every gene, as its mean smooths each gene's own.
        everyone = VoteCounter(views, fusion.strengths, np.arange(len(labels.known)), kernels)
        voters = everyone.count(put(self._sample_weights[:, None]))
        known_degrees = [to_numpy(degree)[:, 0] for degree in voters.direct]
        self._per_voter = [put(per_voter(degree)[self._mates.genes, None]) for degree in known_degrees]

        context = [np.log1p(self._mates.counts)]
        context += [
            np.log1p(_DEGREE_SCALE * known_degree[genes] / positive_mean(known_degree))
            for known_degree in known_degrees
        ]
        context += [transfer.sum(axis=1)[genes] > 0 for transfer in evidence.transfers.values()]
        self._context = put(np.array(context, np.float32))
        self._embeddings = [
            (source, KernelRidge(evidence.features[name][labels.known]), evidence.features[name][genes])
            for source, name in enumerate(evidence.layers)
            if name in evidence.features
        ]
        if fusion.strengths:
            known_profiles = sparse.hstack([p[labels.known] for p in fusion.profiles], format="csr")
            by_view = sparse.block_diag([p[self._mates.genes] for p in fusion.profiles], format="csr")
            self._ridge = SparseRidge(known_profiles, by_view, _RIDGE_PENALTY, _RIDGE_STEPS, kernels)
            self._per_walker = [
                put(per_voter(to_numpy(walkers))[self._mates.genes])
                for walkers in (sum(voters.two_links), voters.three_links)
            ]

    def build(self, terms: np.ndarray) -> Features:
        """The features for the terms at these positions."""
        put, matrix = self._put, self._labels.matrix[:, terms]
        frequencies = [
            (matrix.sum(axis=0) + 0.5) / (self._labels.known.sum() + 1),
            (self._sample_weights @ matrix + 0.5) / (self._sample_weights.sum() + 1),
        ]
        features = Features(put(np.array(frequencies, np.float32)), list(self._context))
        truth = put(matrix.toarray())
        targets = as_type(truth[self._known], "float32") - features.frequencies[0]

        votes = self._counter.count(truth * put(self._sample_weights[:, None]))
        for position, view in enumerate(self._views):
            shares = votes.direct[position] * self._per_voter[position]
            own = _add_shares(features, view.source, self._mates.own(shares))
            if self._mates.exist:
                features.add(view.source, _root(self._mates.mean_of_mates(shares)))
            if position in self._fusion.strengths:
                features.genes.append(row_max(own))
        if self._fusion.strengths:
            self._add_walks(features, votes)
            self._add_ridge(features, targets)
        for source, ridge, own in self._embeddings:
            estimates = put(np.arcsinh(own @ ridge.coefficients(to_numpy(targets)) / _EMBEDDING_SCALE))
            features.add(source, estimates)
            features.genes.append(row_max(estimates))
        for source, transfer in enumerate(self._evidence.transfers.values(), len(self._evidence.layers)):
            _add_shares(features, source, put(transfer[self._genes][:, terms].astype(np.float32).toarray()))
        return features

    def _add_walks(self, features: Features, votes: Votes) -> None:
        """The votes from two and three links away, as lifts over the term's frequency."""
        scales = [per_walker * (_WALK_SCALE / features.frequencies[0]) for per_walker in self._per_walker]
        parts = [
            features.add(self._views[position].source, _root(self._mates.own(part * scales[0])))
            for position, part in zip(self._fusion.strengths, votes.two_links, strict=True)
        ]
        for walked, scale in zip((sum(votes.two_links), votes.three_links), scales, strict=True):
            lifts = walked * scale
            own = _root(self._mates.own(lifts))
            features.add_combined(parts, own)
            features.genes.append(row_max(own))
            if self._mates.exist:
                features.add_combined(parts, _root(self._mates.mean_of_mates(lifts)))

    def _add_ridge(self, features: Features, targets: Array) -> None:
        """A ridge regression on the joint profiles, which counts redundant evidence once."""
        xp, strong = library(targets), self._fusion.strengths
        by_view = self._ridge.estimates(targets).reshape(len(strong), -1, targets.shape[1]) / _RIDGE_SCALE
        parts = [
            features.add(self._views[position].source, xp.arcsinh(self._mates.own(part)))
            for position, part in zip(strong, by_view, strict=True)
        ]
        estimates = by_view.sum(axis=0)
        own = self._mates.own(estimates)
        positive = own.clip(0)
        best = row_max(positive)
        features.add_combined(parts, xp.arcsinh(own), positive / (best[:, None] + _BEST_ESTIMATE_FLOOR))
        positive[np.arange(len(own)), positive.argmax(axis=1)] = 0
        features.genes += [xp.arcsinh(best), xp.arcsinh(row_max(positive))]
        if self._mates.exist:
            features.add_combined(parts, xp.arcsinh(self._mates.mean_of_mates(estimates)))


class _GroupMates:
    """Some genes together with their group-mates, whose mean features are features of theirs too.

    Attributes:
        genes: Positions of the chosen genes and of their mates. The methods take a row for each of these,
            and give a row for each chosen gene.
        counts: How many mates each chosen gene has.
        exist: Whether any gene of the study has a mate.
    """

    def __init__(self, groups: np.ndarray, chosen: np.ndarray, put: Callable[[np.ndarray], Array]) -> None:
        sizes = np.bincount(groups)
        self.genes = np.flatnonzero(np.isin(groups, groups[chosen]))
        self.counts = sizes[groups[chosen]] - 1
        self.exist = bool(sizes.max() > 1)
        rows = np.searchsorted(self.genes, chosen)
        group_of = np.unique(groups[self.genes], return_inverse=True)[1]
        self._members = sparse.csr_array(
            (np.ones(len(group_of), np.float32), (group_of, np.arange(len(group_of))))
        )
        self._chosen, self._chosen_groups = put(rows), put(group_of[rows])
        self._per_mate = put(inverse(self.counts)[:, None])

    def own(self, values: Array) -> Array:
        return values[self._chosen]

    def mean_of_mates(self, values: Array) -> Array:
        sums = times(self._members, values)[self._chosen_groups]
        return (sums - self.own(values)) * self._per_mate


def _add_shares(features: Features, source: int, shares: Array) -> Array:
    """Add shares of votes, as they are and against the term's frequency; give the first of the two."""
    features.add(source, library(shares).log1p(shares.clip(0) / features.frequencies[0]))
    return features.pairs[features.add(source, _root(shares))]


def _root(values: Array) -> Array:
    """Rounding can leave a difference of sums just below 0."""
    return library(values).sqrt(values.clip(0))
