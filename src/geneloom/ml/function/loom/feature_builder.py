"""loom's features: neighbour votes, random walks and ridge regression from the known genes' annotations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from geneloom.ml.arrays import Array, as_type, library, row_max, to_numpy
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.loom.features import Features
from geneloom.ml.function.loom.fusion import Fusion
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

    They are built on the device to which `put` takes an array.
    """

    def __init__(
        self,
        evidence: Evidence,
        views: Sequence[View],
        fusion: Fusion,
        labels: Labels,
        genes: np.ndarray,
        put: Callable[[np.ndarray], Array],
    ) -> None:
        self._evidence, self._views, self._fusion, self._labels = evidence, views, fusion, labels
        self._genes, self._put = genes, put
        self._mates = _GroupMates(evidence.groups, genes, put)
        self._known, self._with_mates = put(np.flatnonzero(labels.known)), put(self._mates.genes)
        known_in_group = labels.known_in_group(evidence.groups)
        # Copies are not independent, so each known gene in a group of n is weighted by 1/√n.
        self._sample_weights = labels.known * inverse(known_in_group, 0.5)
        self._known_degrees = [to_numpy(view.votes @ put(self._sample_weights)) for view in views]
        self._per_voter = [put(per_voter(degree)[self._mates.genes, None]) for degree in self._known_degrees]

        context = [np.log1p(self._mates.counts)]
        context += [
            np.log1p(_DEGREE_SCALE * known_degree[genes] / positive_mean(known_degree))
            for known_degree in self._known_degrees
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
            self._ridge = SparseRidge(known_profiles, _RIDGE_PENALTY, _RIDGE_STEPS)
            self._profiles = [p[self._mates.genes] for p in fusion.profiles]

    def build(self, terms: np.ndarray) -> Features:
        """The features for the terms at these positions."""
        put, matrix = self._put, self._labels.matrix[:, terms]
        frequencies = [
            (matrix.sum(axis=0) + 0.5) / (self._labels.known.sum() + 1),
            (self._sample_weights @ matrix + 0.5) / (self._sample_weights.sum() + 1),
        ]
        features = Features(put(np.array(frequencies, np.float32)), list(self._context))
        truth = put(matrix.toarray())
        weighted_labels = truth * put(self._sample_weights[:, None])
        targets = as_type(truth[self._known], "float32") - features.frequencies[0]

        fused_votes = library(truth).zeros_like(weighted_labels)
        for position, view in enumerate(self._views):
            votes = view.votes @ weighted_labels
            shares = votes[self._with_mates] * self._per_voter[position]
            own = _add_shares(features, view.source, self._mates.own(shares))
            if self._mates.exist:
                features.add(view.source, _root(self._mates.mean_of_mates(shares)))
            if position in self._fusion.strengths:
                features.genes.append(row_max(own))
                votes *= self._fusion.strengths[position]
                fused_votes += votes
        if self._fusion.strengths:
            self._add_walks(features, fused_votes)
            self._add_ridge(features, targets)
        for source, ridge, own in self._embeddings:
            estimates = put(np.arcsinh(own @ ridge.coefficients(to_numpy(targets)) / _EMBEDDING_SCALE))
            features.add(source, estimates)
            features.genes.append(row_max(estimates))
        for source, transfer in enumerate(self._evidence.transfers.values(), len(self._evidence.layers)):
            _add_shares(features, source, put(transfer[self._genes][:, terms].astype(np.float32).toarray()))
        return features

    def _add_walks(self, features: Features, votes: Array) -> None:
        """Votes from two and three links away, along any strong views and through unknown genes too."""
        xp, put = library(votes), self._put
        strong = [(self._views[position], strength) for position, strength in self._fusion.strengths.items()]
        known_degree = np.sum(
            [self._known_degrees[p] * strength for p, strength in self._fusion.strengths.items()], axis=0
        )
        per_link = inverse(np.sum([view.votes.degree * strength for view, strength in strong], axis=0))
        walked, genes = xp.column_stack([votes, put(known_degree)]), put(self._genes)
        parts: list[int] = []
        for links in (2, 3):
            walked *= put(per_link[:, None])
            arriving, walked = walked, xp.zeros_like(walked)
            by_view = []
            for view, strength in strong:
                step = view.votes @ arriving
                step *= strength
                walked += step
                if links == 2:
                    by_view.append(step[genes, :-1])
            # The lift over the term's frequency.
            scale = put(per_voter(to_numpy(walked[:, -1]))[self._mates.genes, None]) * (
                _WALK_SCALE / features.frequencies[0]
            )
            if links == 2:
                own_scale = self._mates.own(scale)
                parts = [
                    features.add(v.source, _root(part * own_scale))
                    for (v, _), part in zip(strong, by_view, strict=True)
                ]
            lifts = walked[self._with_mates, :-1] * scale
            own = _root(self._mates.own(lifts))
            features.add_combined(parts, own)
            features.genes.append(row_max(own))
            if self._mates.exist:
                features.add_combined(parts, _root(self._mates.mean_of_mates(lifts)))

    def _add_ridge(self, features: Features, targets: Array) -> None:
        """A ridge regression on the joint profiles, which counts redundant evidence once."""
        xp, weights = library(targets), self._ridge.coefficients(targets)
        estimates: Array = 0
        parts, first = [], 0
        for position, profiles in zip(self._fusion.strengths, self._profiles, strict=True):
            part = times(profiles, weights[first : first + profiles.shape[1]]) / _RIDGE_SCALE
            first += profiles.shape[1]
            estimates += part
            parts.append(features.add(self._views[position].source, xp.arcsinh(self._mates.own(part))))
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
