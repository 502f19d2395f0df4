"""loom's features: neighbour votes, random walks and ridge regression from the known genes' annotations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.loom.features import Features
from geneloom.ml.function.loom.fusion import Fusion
from geneloom.ml.function.solve import ridge_weights, times
from geneloom.ml.function.views import View, inverse, per_voter, positive_mean
from geneloom.ml.sequence.kernel_ridge import KernelRidge

# Profiles have unit length, so a penalty of 1 weighs like one gene. The solver stops early, for speed.
_RIDGE_PENALTY, _RIDGE_STEPS = 1.0, 8
# The next five only scale features to about 1 for the network; they come from the features' usual sizes.
# A ridge estimate counts linearly up to about this size, and by its logarithm beyond.
_RIDGE_SCALE, _EMBEDDING_SCALE = 0.05, 0.02
_WALK_SCALE, _DEGREE_SCALE, _BEST_ESTIMATE_FLOOR = 0.02, 4, 0.4


class FeatureBuilder:
    """Builds features for the genes at the positions `genes` from `labels`, in which they are unknown."""

    def __init__(
        self, evidence: Evidence, views: Sequence[View], fusion: Fusion, labels: Labels, genes: np.ndarray
    ) -> None:
        self._evidence, self._views, self._fusion, self._labels, self._genes = (
            evidence,
            views,
            fusion,
            labels,
            genes,
        )
        self._mates = _GroupMates(evidence.groups, genes)
        known_in_group = labels.known_in_group(evidence.groups)
        # Copies are not independent, so each known gene in a group of n is weighted by 1/√n.
        self._sample_weights = labels.known * inverse(known_in_group, 0.5)
        self._known_degrees = [view.votes @ self._sample_weights for view in views]

        self._context = [np.log1p(self._mates.counts)]
        self._context += [
            np.log1p(_DEGREE_SCALE * known_degree[genes] / positive_mean(known_degree))
            for known_degree in self._known_degrees
        ]
        self._context += [transfer.sum(axis=1)[genes] > 0 for transfer in evidence.transfers.values()]
        self._embeddings = [
            (source, KernelRidge(evidence.features[name][labels.known]), evidence.features[name][genes])
            for source, name in enumerate(evidence.layers)
            if name in evidence.features
        ]
        if fusion.strengths:
            self._known_profiles = sparse.hstack([p[labels.known] for p in fusion.profiles], format="csr")
            self._profiles = [p[self._mates.genes] for p in fusion.profiles]

    def build(self, terms: np.ndarray) -> Features:
        """The features for the terms at these positions."""
        truth = self._labels.matrix[:, terms].astype(np.float32)
        weighted_labels = truth.multiply(self._sample_weights[:, None]).toarray()
        frequencies = [
            (truth.sum(axis=0) + 0.5) / (self._labels.known.sum() + 1),
            (weighted_labels.sum(axis=0) + 0.5) / (self._sample_weights.sum() + 1),
        ]
        features = Features(np.array(frequencies, np.float32), list(self._context))

        fused_votes = np.zeros_like(weighted_labels)
        for position, (view, known_degree) in enumerate(zip(self._views, self._known_degrees, strict=True)):
            votes = view.votes @ weighted_labels
            shares = votes[self._mates.genes] * per_voter(known_degree)[self._mates.genes, None]
            own = _add_shares(features, view.source, self._mates.own(shares))
            if self._mates.exist:
                features.add(view.source, _root(self._mates.mean_of_mates(shares)))
            if position in self._fusion.strengths:
                features.genes.append(own.max(axis=1))
                votes *= self._fusion.strengths[position]
                fused_votes += votes
        if self._fusion.strengths:
            self._add_walks(features, fused_votes)
            self._add_ridge(features, truth)
        for source, ridge, own in self._embeddings:
            targets = truth[self._labels.known].toarray() - features.frequencies[0]
            estimates = np.arcsinh(own @ ridge.coefficients(targets) / _EMBEDDING_SCALE)
            features.add(source, estimates)
            features.genes.append(estimates.max(axis=1))
        for source, transfer in enumerate(self._evidence.transfers.values(), len(self._evidence.layers)):
            _add_shares(features, source, transfer[self._genes][:, terms].astype(np.float32).toarray())
        return features

    def _add_walks(self, features: Features, votes: np.ndarray) -> None:
        """Votes from two and three links away, along any strong views and through unknown genes too."""
        strong = [(self._views[position], strength) for position, strength in self._fusion.strengths.items()]
        known_degree = np.sum(
            [self._known_degrees[p] * strength for p, strength in self._fusion.strengths.items()], axis=0
        )
        per_link = inverse(np.sum([view.votes.degree * strength for view, strength in strong], axis=0))
        walked = np.column_stack([votes, known_degree])
        parts: list[int] = []
        for links in (2, 3):
            walked *= per_link[:, None]
            arriving, walked = walked, np.zeros_like(walked)
            by_view = []
            for view, strength in strong:
                step = view.votes @ arriving
                step *= strength
                walked += step
                by_view.append(step[self._genes, :-1])
            # The lift over the term's frequency.
            scale = per_voter(walked[:, -1])[self._mates.genes, None] * (
                _WALK_SCALE / features.frequencies[0]
            )
            if links == 2:
                own_scale = self._mates.own(scale)
                parts = [
                    features.add(v.source, _root(part * own_scale))
                    for (v, _), part in zip(strong, by_view, strict=True)
                ]
            lifts = walked[self._mates.genes, :-1] * scale
            own = _root(self._mates.own(lifts))
            features.add_combined(parts, own)
            features.genes.append(own.max(axis=1))
            if self._mates.exist:
                features.add_combined(parts, _root(self._mates.mean_of_mates(lifts)))

    def _add_ridge(self, features: Features, truth: sparse.csr_array) -> None:
        """A ridge regression on the joint profiles, which counts redundant evidence once."""
        targets = truth[self._labels.known].toarray() - features.frequencies[0]
        weights = ridge_weights(self._known_profiles, targets, _RIDGE_PENALTY, _RIDGE_STEPS)
        by_view = np.split(weights, np.cumsum([profiles.shape[1] for profiles in self._profiles[:-1]]))
        estimates = np.zeros((len(self._mates.genes), truth.shape[1]), np.float32)
        parts = []
        for position, profiles, its_weights in zip(
            self._fusion.strengths, self._profiles, by_view, strict=True
        ):
            part = times(profiles, its_weights) / _RIDGE_SCALE
            estimates += part
            parts.append(features.add(self._views[position].source, np.arcsinh(self._mates.own(part))))
        own = self._mates.own(estimates)
        rising = np.sort(np.maximum(own, 0), axis=1)
        best, second = rising[:, -1], rising[:, -min(2, rising.shape[1])]
        features.add_combined(
            parts, np.arcsinh(own), np.maximum(own, 0) / (best[:, None] + _BEST_ESTIMATE_FLOOR)
        )
        features.genes += [np.arcsinh(best), np.arcsinh(second)]
        if self._mates.exist:
            features.add_combined(parts, np.arcsinh(self._mates.mean_of_mates(estimates)))


class _GroupMates:
    """Some genes together with their group-mates, whose mean features are features of theirs too.

    Attributes:
        genes: Positions of the chosen genes and of their mates. The methods take a row for each of these,
            and give a row for each chosen gene.
        counts: How many mates each chosen gene has.
        exist: Whether any gene of the study has a mate.
    """

    def __init__(self, groups: np.ndarray, chosen: np.ndarray) -> None:
        sizes = np.bincount(groups)
        self.genes = np.flatnonzero(np.isin(groups, groups[chosen]))
        self.counts = sizes[groups[chosen]] - 1
        self.exist = bool(sizes.max() > 1)
        self._chosen = np.searchsorted(self.genes, chosen)
        group_of = np.unique(groups[self.genes], return_inverse=True)[1]
        self._members = sparse.csr_array(
            (np.ones(len(group_of), np.float32), (group_of, np.arange(len(group_of))))
        )
        self._chosen_groups = group_of[self._chosen]

    def own(self, values: np.ndarray) -> np.ndarray:
        return values[self._chosen]

    def mean_of_mates(self, values: np.ndarray) -> np.ndarray:
        sums = times(self._members, values)[self._chosen_groups]
        return (sums - self.own(values)) * inverse(self.counts)[:, None]


def _add_shares(features: Features, source: int, shares: np.ndarray) -> np.ndarray:
    """Add shares of votes, as they are and against the term's frequency; give the first of the two."""
    features.add(source, np.log1p(np.maximum(shares, 0) / features.frequencies[0]))
    return features.pairs[features.add(source, _root(shares))]


def _root(values: np.ndarray) -> np.ndarray:
    """Rounding can leave a difference of sums just below 0."""
    return np.sqrt(np.maximum(values, 0))
