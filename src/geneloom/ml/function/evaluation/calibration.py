"""From a score to the precision that held-out genes with like evidence reached at that score."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression

from geneloom.ml.function.evaluation.metrics import ranked_terms
from geneloom.ml.function.inputs import Evidence
from geneloom.ml.kernels.score_tables import histograms

CONFIDENT = 0.8
"""A prediction of at least this precision counts as confident."""

PAPER_PRECISION = 0.95
_MAX_STRATA = 4
_POSITIVES_PER_STRATUM = 1000
# The best scores share a bin of this many pairs, and each bin below holds a fixed share more.
_TOP_BIN, _BIN_GROWTH = 20, 1.3
# A stratum's bin borrows this many pairs from all strata together.
_BORROWED_PAIRS = 10
_STATED_BINS = 10


def evidence_amounts(evidence: Evidence, known: np.ndarray) -> np.ndarray:
    """For each gene, the sum over layers of the percentile of its degree among the genes that have links.

    It is 0 for a gene with no evidence: one that no known gene reaches within two links, and
    that has no annotated homolog in a reference species.
    """
    amounts = np.zeros(len(known))
    for layer in evidence.layers.values():
        degree = layer.degree + layer.T.degree
        linked = np.sort(degree[degree > 0])
        amounts += np.searchsorted(linked, degree, "right") / max(len(linked), 1)
    reached = known.copy()
    for _ in range(2):
        sources = reached.astype(np.float64)
        for layer in evidence.layers.values():
            reached |= (layer @ sources > 0) | (layer.T @ sources > 0)
    amounts *= reached
    for transfer in evidence.transfers.values():
        amounts += transfer.sum(axis=1) > 0
    return amounts


@dataclass(frozen=True)
class Calibration:
    """Counts of held-out gene-term pairs, by fold, by stratum of evidence and by bin of score.

    Attributes:
        borders: The amounts of evidence that divide the strata.
        centres: The mean score in each bin, rising.
        pairs: Folds by strata by bins.
        hits: How many of those pairs are true.
    """

    borders: np.ndarray
    centres: np.ndarray
    pairs: np.ndarray
    hits: np.ndarray

    @classmethod
    def count(
        cls, scores: np.ndarray, truth: sparse.csr_array, amounts: np.ndarray, fold_of: np.ndarray
    ) -> Calibration:
        """From the known genes' held-out scores and annotations, amounts of evidence and fold numbers."""
        true_pairs = truth.nonzero()
        strata = int(np.clip(truth.nnz // _POSITIVES_PER_STRATUM, 1, _MAX_STRATA))
        borders = np.quantile(amounts[true_pairs[0]], np.arange(1, strata) / strata)
        edges = _bin_edges(scores)
        counts, sums = histograms(scores, edges)
        centres = sums.sum(axis=0) / counts.sum(axis=0)
        stratum_of = np.searchsorted(borders, amounts)
        pairs, hits = np.zeros((2, fold_of.max() + 1, strata, len(centres)), int)
        np.add.at(pairs, (fold_of, stratum_of), counts)
        true_bins = np.searchsorted(edges, scores[true_pairs], "right")
        np.add.at(hits, (fold_of[true_pairs[0]], stratum_of[true_pairs[0]], true_bins), 1)
        return cls(borders, centres, pairs, hits)

    @cached_property
    def curves(self) -> np.ndarray:
        """Strata by bins of precision, from all folds."""
        return _curves(self.pairs.sum(axis=0), self.hits.sum(axis=0))

    def precision(self, scores: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """The expected precision of each score, for genes with these amounts of evidence (the first axis)."""
        stated = np.empty(scores.shape, np.float32)
        stratum_of = np.searchsorted(self.borders, amounts)
        for stratum, curve in enumerate(self.curves):
            chosen = stratum_of == stratum
            stated[chosen] = np.interp(scores[chosen], self.centres, curve)
        return stated

    def reliability(self) -> list[dict[str, float]]:
        """Stated against observed precision, with each fold's stated from the other folds alone."""
        all_pairs, all_hits = self.pairs.sum(axis=0), self.hits.sum(axis=0)
        stated = np.array(
            [_curves(all_pairs - p, all_hits - h) for p, h in zip(self.pairs, self.hits, strict=True)]
        )
        tenth = (stated * _STATED_BINS).astype(int)
        return [
            {
                "low": index / _STATED_BINS,
                "high": (index + 1) / _STATED_BINS,
                "pairs": int(self.pairs[tenth == index].sum()),
                "stated": float(np.average(stated[tenth == index], weights=self.pairs[tenth == index])),
                "observed": float(self.hits[tenth == index].sum() / self.pairs[tenth == index].sum()),
            }
            for index in np.unique(tenth[self.pairs > 0]).tolist()
        ]


def paper_cuts(scores: np.ndarray, truth: sparse.csr_array) -> np.ndarray:
    """For each term, the lowest held-out score above which 95% of the genes have it; inf if there is none."""
    return np.array(
        [
            term.positives[term.precisions() >= PAPER_PRECISION].min(initial=np.inf)
            for term in ranked_terms(scores, truth)
        ]
    )


def _bin_edges(scores: np.ndarray) -> np.ndarray:
    """Lower edges of all bins but the lowest. Each is a score, so no bin is empty."""
    rising = np.sort(scores, axis=None)
    from_top = np.cumsum(np.ceil(_TOP_BIN * _BIN_GROWTH ** np.arange(80)))
    edges = np.unique(rising[-from_top[from_top < len(rising)].astype(np.int64)])
    return edges[edges > rising[0]]


def _curves(pairs: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """Strata by bins: precision that never falls as the score rises, and never reaches 1."""
    overall_pairs = pairs.sum(axis=0) + 1
    overall = isotonic_regression(hits.sum(axis=0) / overall_pairs, weights=overall_pairs).x
    weights = pairs + _BORROWED_PAIRS
    rates = (hits + _BORROWED_PAIRS * overall) / weights
    return np.array([isotonic_regression(r, weights=w).x for r, w in zip(rates, weights, strict=True)])
