"""What loom's network cannot see in one gene-term pair: rival terms, related terms and obscure genes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.solve import logistic_regression
from geneloom.ml.function.views import View, inverse, positive_mean, rescaled

_PENALTY = 10.0
# Terms are related if the squared cosine of their gene sets is at least this.
_MIN_RELATION = 0.02
_RELATED_WEIGHT, _STUDY_BIAS_WEIGHT = 0.5, 2.0


@dataclass(frozen=True)
class TermCompetition:
    """How far a gene's other likely terms lower a term's odds, as they do where terms are exclusive."""

    coefficients: np.ndarray

    @classmethod
    def fit(cls, held_out: Sequence[tuple[np.ndarray, np.ndarray]]) -> TermCompetition:
        """From pairs of genes-by-terms log-odds and truths."""
        design = np.vstack([cls._design(log_odds).reshape(-1, 2) for log_odds, _ in held_out])
        log_odds, truth = (np.concatenate(arrays, axis=None) for arrays in zip(*held_out, strict=True))
        return cls(logistic_regression(design, truth, log_odds, _PENALTY))

    def applied(self, log_odds: np.ndarray) -> np.ndarray:
        """Corrected genes-by-terms log-odds."""
        return log_odds + self._design(log_odds) @ self.coefficients

    @staticmethod
    def _design(log_odds: np.ndarray) -> np.ndarray:
        likely = expit(log_odds)
        others = np.log(likely.sum(axis=1, keepdims=True) - likely + 0.05)
        return np.stack([others, np.ones_like(others)], axis=-1)


class Background:
    """Orders the pairs of which the layers say little; its effect fades as a score nears 1.

    Such a pair is likelier if the gene scores well for terms that share genes with this one. It is less
    likely if the gene's links look like those of genes that nobody has annotated: the network learns from
    known genes alone, and so takes every gene to have its share of annotations.
    """

    def __init__(self, evidence: Evidence, views: Sequence[View], labels: Labels) -> None:
        self._study_bias = _study_bias(evidence, views, labels.known)
        members = labels.matrix.astype(np.float32)
        sizes = members.sum(axis=0)
        relations = sparse.csr_array(members.T @ members).power(2)
        relations = rescaled(relations, inverse(sizes), inverse(sizes))
        relations = sparse.csr_array(sparse.triu(relations.multiply(relations >= _MIN_RELATION), 1))
        relations = relations + relations.T
        total = relations.sum(axis=1)
        self._related = rescaled(relations, sizes * inverse(total), inverse(sizes))
        self._pull = (_RELATED_WEIGHT * total / (total + 1)).astype(np.float32)

    def applied(self, scores: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """Corrected probabilities, for `genes` by all terms."""
        scores = np.maximum(scores, 1e-12)
        related = np.clip((self._related @ scores.T).T, 1e-12, 1)
        shift = self._pull * np.log(related / scores) - _STUDY_BIAS_WEIGHT * self._study_bias[genes, None]
        return scores * np.exp((1 - np.sqrt(scores)) * shift)


def _study_bias(evidence: Evidence, views: Sequence[View], known: np.ndarray) -> np.ndarray:
    """The log of how much less likely a gene is to be known, by its links, than 3 in 4 known genes are."""
    columns = [transfer.sum(axis=1) > 0 for transfer in evidence.transfers.values()]
    for view in views:
        degree, links = view.votes.degree, np.diff(view.layer.factors[0].indptr)
        columns += [degree > 0, np.log1p(links), np.log1p(4 * np.maximum(degree, 0) / positive_mean(degree))]
    design = np.array([*columns, np.ones(len(known))]).T
    design[:, :-1] -= design[:, :-1].mean(axis=0)
    surprise = np.logaddexp(0, -design @ logistic_regression(design, known, 0, _PENALTY))
    return np.maximum(surprise - np.quantile(surprise[known], 0.75), 0).astype(np.float32)
