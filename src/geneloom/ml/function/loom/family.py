"""Family transfer: what a gene's annotated group-mates add to the score that it gets without them.

The network always scores a gene with its whole homolog group hidden. Group-mates share their homologs, and
so their articles and partners; this way they count once, here.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from geneloom.ml.function.contributions import STEP
from geneloom.ml.function.evaluation.baselines import NeighbourVoting, NormalisedLayer
from geneloom.ml.function.hierarchy import under_ancestors
from geneloom.ml.function.inputs import Evidence, Labels, Scored
from geneloom.ml.function.pair_regression import PairRegression, log_odds, sample_pairs, term_log_odds
from geneloom.ml.kernels.compiled import spans

_GENES_AT_ONCE = 1024
# Each regression has under 20 coefficients, which this many genes of each fold settle.
_TRAINING_GENES = 600


def add_family_transfer(
    scored: Scored, evidence: Evidence, labels: Labels, hidden: Sequence[np.ndarray], seed: int
) -> None:
    """Change the scores of the genes that have annotated group-mates, in place.

    Args:
        scored: All genes, each scored with its group hidden.
        hidden: Masks that do not overlap. A mask's genes get the transfer from their mates outside it.
            Those of them that are known teach how far to believe mates.
    """
    networks = [NormalisedLayer(evidence.layers[name]) for name in evidence.homology]
    rng = np.random.default_rng(seed)
    shared, unshared = [], []
    for mask in hidden:
        mates = _Mates(evidence, labels.hiding(mask), networks)
        genes = np.sort(rng.permutation(np.flatnonzero(mask & labels.known & mates.exist))[:_TRAINING_GENES])
        votes, truth = _Votes(mates, genes, scored.scores[genes]), labels.matrix[genes].toarray()
        shared.append((votes.shared_columns(), truth[votes.shared], 1))
        rows, terms, weights = sample_pairs(votes.scores, truth, rng)
        weights[votes.counts[rows, terms] > 0] = 0
        unshared.append((votes.unshared_columns(rows, terms), truth[rows, terms], weights))
    if_shared, if_unshared = PairRegression.fit(shared), PairRegression.fit(unshared)

    every_term = np.arange(len(evidence.terms))
    for mask in hidden:
        mates = _Mates(evidence, labels.hiding(mask), networks)
        receivers = np.flatnonzero(mask & mates.exist)
        for span in spans(len(receivers), _GENES_AT_ONCE):
            genes = receivers[span]
            votes = _Votes(mates, genes, scored.scores[genes])
            scores = if_unshared.predict(votes.unshared_columns(np.arange(len(genes))[:, None], every_term))
            scores[votes.shared] = if_shared.predict(votes.shared_columns())
            scored.scores[genes] = under_ancestors(scores, evidence.parents)
            if networks:
                # The first layer of homology that links a gene gets the credit.
                first = np.argmax([network.degree[genes] > 0 for network in networks], axis=0)
                sources = np.array([scored.sources.index(name) for name in evidence.homology])[first]
                added = scored.steps[genes, sources] + (log_odds(scores) - votes.log_odds) / STEP
                scored.steps[genes, sources] = np.rint(added).clip(-127, 127)


class _Mates:
    """The annotations of each homolog group's known genes.

    Attributes:
        known: For each gene, how many genes of its group are known.
        counts: Groups by terms: how many of the known genes have the term.
        agreement: For each gene, the chance that a term of one known mate is also another's; 0 for one mate.
    """

    def __init__(self, evidence: Evidence, labels: Labels, networks: list[NormalisedLayer]) -> None:
        self.groups, self.labels, self.voting = evidence.groups, labels, NeighbourVoting(networks)
        self.counts = labels.by_group(self.groups)
        self.known = labels.known_in_group(self.groups)
        self.exist = self.known > 0
        self.sizes = np.bincount(self.groups)[self.groups]
        self.annotations = self.counts.sum(axis=1)[self.groups]
        repeats = self.counts.power(2).sum(axis=1)[self.groups] - self.annotations
        self.agreement = repeats / np.maximum(self.annotations * (self.known - 1), 1)
        self.frequencies = term_log_odds(labels.matrix, labels.known)


class _Votes:
    """What their known mates say of some genes, as the columns of two regressions.

    Attributes:
        shared: Rows and columns of the pairs whose term at least one mate has.
    """

    def __init__(self, mates: _Mates, genes: np.ndarray, scores: np.ndarray) -> None:
        self._mates, self._genes = mates, genes
        self.scores, self.log_odds = scores, log_odds(scores)
        counts = sparse.csr_array(mates.counts[mates.groups[genes]])
        self.counts, self.shared = counts.toarray(), counts.nonzero()
        self._best = self.log_odds.max(axis=1)
        # How well the gene's own evidence fits the terms of its mates.
        self._fit = np.sqrt((self.counts * scores).sum(axis=1) / np.maximum(mates.annotations[genes], 1))

    def shared_columns(self) -> list[Any]:
        mates, (rows, terms) = self._mates, self.shared
        genes = self._genes[rows]
        having, known = self.counts[rows, terms], mates.known[genes]
        return [
            *self._common_columns(rows, terms),
            having / known,
            np.log1p(having),
            np.log1p(known - having),
            np.log(mates.sizes[genes] / (known + 1)),
            np.log1p(mates.annotations[genes] / known),
            # In a group that pairs of homologs chain together, the nearest members matter most.
            mates.voting.score(mates.labels, self._genes)[rows, terms],
        ]

    def unshared_columns(self, rows: np.ndarray, terms: np.ndarray) -> list[Any]:
        columns = self._common_columns(rows, terms)
        own, _, log_known, agreement = columns[:4]
        return [*columns, own * agreement, own * log_known, agreement * log_known]

    def _common_columns(self, rows: np.ndarray, terms: np.ndarray) -> list[Any]:
        mates, genes = self._mates, self._genes[rows]
        return [
            self.log_odds[rows, terms],
            mates.frequencies[terms],
            np.log(mates.known[genes], dtype=np.float32),
            mates.agreement[genes].astype(np.float32),
            mates.known[genes] == 1,
            self._best[rows],
            self._fit[rows],
            1,
        ]
