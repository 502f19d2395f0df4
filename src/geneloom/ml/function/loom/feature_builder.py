"""How the known genes' annotations reach other genes: by votes, by walks and by ridge regression."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.loom.features import Signals
from geneloom.ml.function.loom.fusion import Fusion
from geneloom.ml.function.solve import ridge_weights, times
from geneloom.ml.function.views import View, inverse, per_voter, typical

_RIDGE_PENALTY, _RIDGE_STEPS = 1.0, 8
# A ridge estimate counts linearly up to about this size, and by its logarithm beyond.
_FAINT = 0.05


class Reader:
    """Reads signals for the genes at the positions `genes` from `labels`, in which they are unknown."""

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
        self._family = _Families(evidence.groups, genes)
        known_in_group = np.bincount(evidence.groups, labels.known)[evidence.groups]
        # Copies in one homolog group are not independent witnesses.
        self._voice = labels.known * inverse(known_in_group, 0.5)
        self._heard = [view.votes @ self._voice for view in views]

        known_mates = known_in_group[genes]
        self._context = [np.log1p(self._family.mates), np.log1p(known_mates), known_mates > 0]
        self._context += [np.log1p(4 * heard[genes] / typical(heard)) for heard in self._heard]
        self._context += [transfer.sum(axis=1)[genes] > 0 for transfer in evidence.transfers.values()]
        if fusion.strengths:
            self._known_profiles = sparse.hstack([p[labels.known] for p in fusion.profiles], format="csr")
            self._profiles = [p[self._family.genes] for p in fusion.profiles]

    def read(self, terms: np.ndarray) -> Signals:
        """The signals for the terms at these positions."""
        truth = self._labels.matrix[:, terms].astype(np.float32)
        ballots = truth.multiply(self._voice[:, None]).toarray()
        frequencies = [
            (truth.sum(axis=0) + 0.5) / (self._labels.known.sum() + 1),
            (ballots.sum(axis=0) + 0.5) / (self._voice.sum() + 1),
        ]
        signals = Signals(np.array(frequencies, np.float32), list(self._context))

        fused_votes = np.zeros_like(ballots)
        for position, (view, heard) in enumerate(zip(self._views, self._heard, strict=True)):
            votes = view.votes @ ballots
            shares = votes[self._family.genes] * per_voter(heard)[self._family.genes, None]
            own = _add_shares(signals, view.source, self._family.own(shares))
            if self._family.exist:
                signals.add(view.source, _root(self._family.mean_of_mates(shares)))
            if position in self._fusion.strengths:
                signals.genes.append(own.max(axis=1))
                votes *= self._fusion.strengths[position]
                fused_votes += votes
        if self._fusion.strengths:
            self._add_walks(signals, fused_votes)
            self._add_ridge(signals, truth)
        for source, transfer in enumerate(self._evidence.transfers.values(), len(self._evidence.layers)):
            _add_shares(signals, source, transfer[self._genes][:, terms].astype(np.float32).toarray())
        return signals

    def _add_walks(self, signals: Signals, votes: np.ndarray) -> None:
        """Votes from two and three links away, along any strong views and through unknown genes too."""
        strong = [(self._views[position], strength) for position, strength in self._fusion.strengths.items()]
        heard = np.sum([self._heard[p] * strength for p, strength in self._fusion.strengths.items()], axis=0)
        per_link = inverse(np.sum([view.votes.degree * strength for view, strength in strong], axis=0))
        walked = np.column_stack([votes, heard])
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
            # Divided by the term's frequency, and then brought near 1 in size.
            scale = per_voter(walked[:, -1])[self._family.genes, None] * (0.02 / signals.frequencies[0])
            if links == 2:
                own_scale = self._family.own(scale)
                parts = [
                    signals.add(v.source, _root(part * own_scale))
                    for (v, _), part in zip(strong, by_view, strict=True)
                ]
            lifts = walked[self._family.genes, :-1] * scale
            own = _root(self._family.own(lifts))
            signals.blend(parts, own)
            signals.genes.append(own.max(axis=1))
            if self._family.exist:
                signals.blend(parts, _root(self._family.mean_of_mates(lifts)))

    def _add_ridge(self, signals: Signals, truth: sparse.csr_array) -> None:
        """A ridge regression on the joint profiles, which counts redundant evidence once."""
        targets = truth[self._labels.known].toarray() - signals.frequencies[0]
        weights = ridge_weights(self._known_profiles, targets, _RIDGE_PENALTY, _RIDGE_STEPS)
        by_view = np.split(weights, np.cumsum([profiles.shape[1] for profiles in self._profiles[:-1]]))
        estimates = np.zeros((len(self._family.genes), truth.shape[1]), np.float32)
        parts = []
        for position, profiles, its_weights in zip(
            self._fusion.strengths, self._profiles, by_view, strict=True
        ):
            part = times(profiles, its_weights) / _FAINT
            estimates += part
            parts.append(signals.add(self._views[position].source, np.arcsinh(self._family.own(part))))
        own = self._family.own(estimates)
        rising = np.sort(np.maximum(own, 0), axis=1)
        best, second = rising[:, -1], rising[:, -min(2, rising.shape[1])]
        signals.blend(parts, np.arcsinh(own), np.maximum(own, 0) / (best[:, None] + 0.4))
        signals.genes += [np.arcsinh(best), np.arcsinh(second)]
        if self._family.exist:
            signals.blend(parts, np.arcsinh(self._family.mean_of_mates(estimates)))


class _Families:
    """Some genes together with their group-mates, whose evidence speaks for them too.

    Attributes:
        genes: Positions of the chosen genes and of their mates. The methods take a row for each of these,
            and give a row for each chosen gene.
        mates: How many each chosen gene has.
        exist: Whether any gene of the study has a mate.
    """

    def __init__(self, groups: np.ndarray, chosen: np.ndarray) -> None:
        sizes = np.bincount(groups)
        self.genes = np.flatnonzero(np.isin(groups, groups[chosen]))
        self.mates = sizes[groups[chosen]] - 1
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
        return (sums - self.own(values)) * inverse(self.mates)[:, None]


def _add_shares(signals: Signals, source: int, shares: np.ndarray) -> np.ndarray:
    """Add shares of votes, as they are and against the term's frequency; give the first of the two."""
    signals.add(source, np.log1p(np.maximum(shares, 0) / signals.frequencies[0]))
    return signals.pairs[signals.add(source, _root(shares))]


def _root(values: np.ndarray) -> np.ndarray:
    """Rounding can leave a difference of sums just below 0."""
    return np.sqrt(np.maximum(values, 0))
