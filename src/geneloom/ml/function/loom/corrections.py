"""What loom's network cannot see in one gene-term pair: competing terms, related terms and study bias."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import log_expit

from geneloom.ml.arrays import Array, expit, library, like
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.solve import logistic_regression, times
from geneloom.ml.function.views import View, inverse, positive_mean, rescaled

# Thousands of pairs settle the two coefficients; the penalty only matters in a tiny study.
_PENALTY = 10.0
# Keeps the logarithm finite for a gene with no other likely term.
_MIN_COMPETITION = 0.05
# Terms are related if the squared cosine of their gene sets is at least this, which keeps the matrix sparse.
_MIN_RELATION = 0.02
# These were chosen on the development half of the Arabidopsis test; benchmarks/ablation.py measures them.
_RELATED_WEIGHT = 0.5
_BIAS_WEIGHT, _BIAS_HALF_SCORE, _USUAL_QUANTILE = 3.0, 0.02, 0.25


@dataclass(frozen=True)
class TermCompetition:
    """How far a gene's other likely terms lower a term's odds, as they do where terms are exclusive."""

    coefficients: np.ndarray

    @classmethod
    def fit(cls, held_out: Sequence[tuple[np.ndarray, np.ndarray]]) -> TermCompetition:
        """From pairs of genes-by-terms log-odds and truths."""
        others = np.concatenate([cls._other_terms(log_odds) for log_odds, _ in held_out], axis=None)
        design = np.column_stack([others, np.ones_like(others)])
        log_odds, truth = (np.concatenate(arrays, axis=None) for arrays in zip(*held_out, strict=True))
        return cls(logistic_regression(design, truth, log_odds, _PENALTY))

    def applied(self, log_odds: Array) -> Array:
        """Corrected genes-by-terms log-odds."""
        slope, intercept = self.coefficients.tolist()
        return log_odds + slope * self._other_terms(log_odds) + intercept

    @staticmethod
    def _other_terms(log_odds: Array) -> Array:
        """The log of how many other terms the gene is expected to have."""
        likely = expit(log_odds)
        return library(likely).log(likely.sum(axis=1, keepdims=True) - likely + _MIN_COMPETITION)


class RelatedTerms:
    """Draws a low score towards the gene's scores for terms that share genes with this one.

    The effect fades as a score nears 1.
    """

    def __init__(self, labels: Labels) -> None:
        members = labels.matrix.astype(np.float32)
        sizes = members.sum(axis=0)
        relations = sparse.csr_array(members.T @ members).power(2)
        relations = rescaled(relations, inverse(sizes), inverse(sizes))
        relations = sparse.csr_array(sparse.triu(relations.multiply(relations >= _MIN_RELATION), 1))
        relations = relations + relations.T
        total = relations.sum(axis=1)
        self._related = rescaled(relations, sizes * inverse(total), inverse(sizes))
        self._weights = (_RELATED_WEIGHT * total / (total + 1)).astype(np.float32)

    def applied(self, scores: Array) -> Array:
        """Corrected probabilities, for genes by all terms."""
        xp, scores = library(scores), scores.clip(1e-12)
        related = times(self._related, scores.T).T.clip(1e-12, 1)
        return scores * xp.exp((1 - xp.sqrt(scores)) * like(self._weights, scores) * xp.log(related / scores))


class StudyBias:
    """Lowers the low scores of a gene whose links look like those of genes that nobody has annotated.

    The network learns from known genes alone, and so takes every gene to have its share of annotations.
    The effect is halved at a score of `_BIAS_HALF_SCORE`, and leaves real evidence as it is.
    """

    def __init__(self, evidence: Evidence, views: Sequence[View], known: np.ndarray) -> None:
        columns = [transfer.sum(axis=1) > 0 for transfer in evidence.transfers.values()]
        for view in views:
            degree, links = view.votes.degree, np.diff(view.layer.factors[0].indptr)
            columns += [
                degree > 0,
                np.log1p(links),
                np.log1p(4 * np.maximum(degree, 0) / positive_mean(degree)),
            ]
        design = np.array([*columns, np.ones(len(known))]).T
        design[:, :-1] -= design[:, :-1].mean(axis=0)
        log_known = log_expit(design @ logistic_regression(design, known, 0, _PENALTY))
        usual = np.quantile(log_known[known], _USUAL_QUANTILE)
        self._log_ratio = np.minimum(log_known - usual, 0).astype(np.float32)

    def applied(self, scores: Array, genes: np.ndarray) -> Array:
        """Corrected probabilities, for `genes` by terms."""
        fading = (1 - scores) * _BIAS_HALF_SCORE / (_BIAS_HALF_SCORE + scores)
        return scores * library(scores).exp(
            _BIAS_WEIGHT * like(self._log_ratio[genes, None], scores) * fading
        )
