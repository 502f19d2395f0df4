"""From the annotations of reference species to proteins that have none; docs/methods/sequences.md has more.

A protein's score is a weighted mean of a kernel ridge estimate from its embedding and of its homologs' votes.
A homolog votes by its own annotations, and by those of its neighbours in its species' networks and articles.
The constants were chosen on transfer from yeast to Arabidopsis and to E. coli.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from geneloom.ml.function.contributions import STEP
from geneloom.ml.function.hierarchy import under_ancestors
from geneloom.ml.function.inputs import Labels, Scored
from geneloom.ml.function.loom.corrections import RelatedTerms
from geneloom.ml.function.loom.fusion import fuse
from geneloom.ml.function.pair_regression import log_odds
from geneloom.ml.function.solve import times
from geneloom.ml.function.transfer.species import Queries, References
from geneloom.ml.function.views import View, build_views, inverse, per_voter
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.sequence.kernel_ridge import KernelRidge

_TERMS_AT_ONCE, _GENES_AT_ONCE = 128, 1024
# Hits are weighted by their squared bit scores. One hit of this score gives half confidence.
_HALF_CONFIDENCE_BITS = 80
# The weight of confident hits against the embedding: this at no identity, rising to 1 at full identity.
_MIN_HOMOLOG_WEIGHT = 0.8
# The weight of a homolog's networks against its own annotations: this at no identity, falling to 0.
_MAX_NETWORK_WEIGHT = 0.35
# No score falls below this share of the term's frequency.
_FLOOR = 0.1
# A protein whose scores sum to n times the average has them divided by n to this power.
_EXCESS_POWER = 0.3


class TransferModel:
    """Scores proteins from the `References`.

    Args:
        labels: The references' annotations, by which their networks are weighed.
        parents: Terms by terms, true where the column is an ancestor of the row.
    """

    def __init__(self, references: References, labels: Labels, parents: sparse.csr_array) -> None:
        self._references, self._parents = references, parents
        views = build_views(references.networks)
        terms = np.arange(parents.shape[0])[:: -(-parents.shape[0] // _TERMS_AT_ONCE)]
        half = np.random.default_rng(0).random(len(labels.known)) < 0.5
        strengths = fuse(views, labels, terms, half).strengths if views else {}
        self._views = [(views[position], np.float32(strength**2)) for position, strength in strengths.items()]
        self.sources = [*np.unique(references.species).tolist(), *references.networks]
        if references.features is not None:
            self.sources.append(references.embedding)

    def score(self, labels: Labels, queries: Queries) -> Scored:
        """The queries' scores from these annotations of the references, and what each source added."""
        votes = _HomologVotes(self._references.species, self._views, labels.known, queries)
        frequencies = ((labels.matrix.sum(axis=0) + 0.5) / (labels.known.sum() + 1)).astype(np.float32)
        weight, ridge = votes.confidence[:, None], None
        if self._references.features is not None and queries.features is not None:
            ridge = _SelfTrainedRidge(
                self._references.features, labels.known, queries.features, votes.confidence
            )
            weight = weight * (_MIN_HOMOLOG_WEIGHT + (1 - _MIN_HOMOLOG_WEIGHT) * votes.identity[:, None])

        scores = np.empty((queries.count, len(frequencies)), np.float32)
        steps = np.empty((queries.count, len(self.sources), len(frequencies)), np.int8)
        for terms in spans(len(frequencies), _TERMS_AT_ONCE):
            prior = frequencies[terms]
            centred = (labels.matrix[:, terms].toarray() - prior) * labels.known[:, None]
            parts = np.zeros((len(self.sources), queries.count, len(prior)), np.float32)
            for source, part in votes.parts(centred):
                parts[source] += part
            by_homologs = parts.sum(axis=0)
            parts *= weight
            if ridge:
                parts[-1] = ridge.estimates(centred, by_homologs) * (1 - weight)
            scores[:, terms] = np.clip(prior + parts.sum(axis=0), _FLOOR * prior, 1)
            steps[:, :, terms] = _as_steps(parts, scores[:, terms], prior).swapaxes(0, 1)

        # The homolog of a much-studied gene has not so many more functions than other proteins have.
        scores /= np.maximum(scores.sum(axis=1, keepdims=True) / frequencies.sum(), 1) ** _EXCESS_POWER
        related = RelatedTerms(labels)
        for genes in spans(queries.count, _GENES_AT_ONCE):
            scores[genes] = related.applied(scores[genes])
        return Scored(under_ancestors(scores, self._parents), steps, self.sources)


class _HomologVotes:
    """What the queries' homologs say.

    Attributes:
        confidence: For each query, from 0 with no hit towards 1 with strong ones.
        identity: The mean identity of its hits, by their weights.
    """

    def __init__(
        self,
        species: np.ndarray,
        views: Sequence[tuple[View, np.float32]],
        known: np.ndarray,
        queries: Queries,
    ) -> None:
        self._species, self._views = [species == name for name in np.unique(species)], views
        degrees = sum((strength * (view.votes @ known) for view, strength in views), np.zeros(len(known)))
        self._per_vote = per_voter(degrees)
        hits = queries.hits
        subject, identity, strength = (
            hits["subject"].to_numpy(),
            hits["identity"].to_numpy(),
            hits["bits"].to_numpy() ** 2,
        )
        by_network = _MAX_NETWORK_WEIGHT * (1 - identity) * (degrees * self._per_vote)[subject]
        by_annotation = (1 - by_network) * known[subject]
        weights = strength * (by_network + by_annotation)
        totals = queries.summed(weights)
        self.confidence = totals / (totals + _HALF_CONFIDENCE_BITS**2)
        self.identity = queries.summed(weights * identity) * inverse(totals)
        shares = strength * inverse(totals)[hits["query"]]
        self._to_annotations = queries.links(shares * by_annotation, len(known))
        self._to_networks = queries.links(shares * by_network, len(known))

    def parts(self, centred: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Sources' positions, each with queries by terms; they sum to the homologs' mean of `centred`."""
        for source, members in enumerate(self._species):
            yield source, times(self._to_annotations, centred * members[:, None])
        for view, strength in self._views:
            votes = (view.votes @ centred) * (strength * self._per_vote[:, None])
            yield len(self._species) + view.source, times(self._to_networks, votes)


class _SelfTrainedRidge:
    """A kernel ridge that learns from the references, and from the queries as their homologs label them.

    The second kind of example shows where each function lies among the new organism's own embeddings.
    """

    def __init__(
        self, references: np.ndarray, known: np.ndarray, queries: np.ndarray, confidence: np.ndarray
    ) -> None:
        self._queries, self._known, self._labelled = queries, known, confidence > 0
        count = int(known.sum())
        examples = np.vstack([references[known], queries[self._labelled]])
        self._ridge = KernelRidge(examples, np.r_[np.ones(count), confidence[self._labelled]])
        self._leverages = np.zeros((len(queries), 1), np.float32)
        self._leverages[self._labelled, 0] = self._ridge.leverages(slice(count, None))

    def estimates(self, centred: np.ndarray, by_homologs: np.ndarray) -> np.ndarray:
        """Queries by terms, each as if the query itself were no example, so that its hits count once."""
        targets = np.vstack([centred[self._known], by_homologs[self._labelled]])
        fitted = self._queries @ self._ridge.coefficients(targets)
        return (fitted - self._leverages * by_homologs) / (1 - self._leverages)


def _as_steps(parts: np.ndarray, scores: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Sources by queries by terms: the change in log-odds from the prior, split as the parts split it."""
    # A ridge estimate can pass 1, where the log-odds would be huge and mean nothing.
    scores = np.minimum(scores, 0.99)
    change = scores - prior
    slope = np.broadcast_to(1 / (prior * (1 - prior)), scores.shape).copy()
    np.divide(log_odds(scores) - log_odds(prior), change, out=slope, where=np.abs(change) > 1e-6)
    return np.rint(parts * (slope / STEP)).clip(-127, 127).astype(np.int8)
