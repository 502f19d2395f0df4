"""The paper's rank aggregation of an SVM, a GBM and a DNN (DDeMON, section 4.4.2)."""

from typing import Any

import numpy as np

from geneloom.ml.function.ddemon.classifier import scored_by
from geneloom.ml.function.ddemon.dnn import Dnn
from geneloom.ml.function.ddemon.gbm import LIGHTGBM_PAPER, Gbm
from geneloom.ml.function.ddemon.svm import Svm
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.models import Description

# Rank 1 is the best, so the minimum rank is the greatest share of genes outranked.
_AGGREGATES: dict[str, Any] = {"average": np.mean, "min": np.max, "max": np.min}


class Ddemon:
    """A score is the average, minimum or maximum of the three ranks, as a share of genes outranked.

    Ranks are taken among the training genes. Among the genes asked for, the best unknown gene would come
    first however weak its evidence, and its score could not be read against held-out ones.
    """

    def __init__(self, evidence: Evidence, *, seed: int, device: str, aggregate: str = "average") -> None:
        self.members = [member(evidence, seed=seed, device=device) for member in (Svm, Gbm, Dnn)]
        self.aggregate = _AGGREGATES[aggregate]

    @staticmethod
    def describe(aggregate: str = "average") -> Description:
        """As `models.Model` asks."""
        rank = {"min": "minimum", "max": "maximum"}.get(aggregate, aggregate)
        members = (
            "a support vector machine, gradient-boosted trees (Ke et al. 2017) and a deep neural network"
        )
        return scored_by(f"the {rank} rank from {members}", references=(LIGHTGBM_PAPER,))

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """As `models.Model.score`."""
        known = np.flatnonzero(labels.known)
        needed = np.union1d(known, genes)
        asked, reference = np.searchsorted(needed, genes), np.searchsorted(needed, known)
        shares = np.zeros((len(self.members), len(genes), labels.matrix.shape[1]), np.float32)
        learnable = np.flatnonzero(labels.matrix[known].sum(axis=0))
        for share, member in zip(shares, self.members, strict=True):
            scores = member.score(labels, needed)
            for term in learnable:
                share[:, term] = outranked(scores[asked, term], scores[reference, term])
        return self.aggregate(shares, axis=0)


def outranked(scores: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The share of `reference` below each score, ties counting half; linear in between, to keep the order.

    >>> outranked(np.array([0, 1, 3, 9]), np.array([0, 0, 2, 4])).tolist()
    [0.25, 0.4375, 0.75, 0.875]
    """
    values, counts = np.unique(reference, return_counts=True)
    return np.interp(scores, values, (np.cumsum(counts) - counts / 2) / len(reference))
