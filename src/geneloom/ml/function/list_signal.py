"""Whether a gene list finds its own genes better than random lists of like degree do.

Well-connected genes are easy to find from any list, so an AUC far above 0.5 can come from degree alone
(Gillis and Pavlidis 2011). The random lists here are as well connected as the real one, layer by layer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from geneloom.ml.function.evaluation.metrics import Ranked
from geneloom.ml.function.views import View, positive_mean

Verdict = Literal["clear", "weak", "none", "untested"]

_RANDOM_LISTS = 100
_STRATA = 20
# The ridge penalty, as a share of each feature's own sum of squares. Not tuned.
_PENALTY = 0.1
# In standard deviations of the random lists. A link between two listed genes raises both their scores, so a
# list varies more than those do, and the usual 1.64 would pass too many.
_SIGNIFICANT = 2.5
# A random draw from the half of the genome that an experiment detects can reach twice the chance precision.
_CLEAR_ODDS = 2.0
# One for each fold.
_MIN_GROUPS = 5


@dataclass(frozen=True)
class Signal:
    """How well a list's held-out genes rank, and how well random genes of like degree do.

    Attributes:
        auc: The area under the ROC curve.
        ap: The average precision.
        chance_auc: The mean AUC of the random lists.
        chance_ap: Their mean AP.
        verdict: "clear"; "weak" if the list beats them, but by less than twice their odds of a hit; "none";
            or "untested" if it has too few unrelated genes.
    """

    auc: float
    ap: float
    chance_auc: float
    chance_ap: float
    verdict: Verdict


def degree_features(view: View) -> np.ndarray:
    """Two features by genes: whether the view links a gene, and the log of its relative degree."""
    degree = view.layer.degree
    return np.array([degree > 0, np.log1p(10 * degree / positive_mean(degree))], np.float32)


def ridge_system(features: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the right side of the normal equations that regress a mask on features by genes."""
    centred = features - features.mean(axis=1, keepdims=True)
    gram = (centred @ centred.T).astype(float)
    return gram + _PENALTY * np.diag(gram.diagonal() + 1), centred[:, members].sum(axis=1, dtype=float)


def measure_signal(
    scores: np.ndarray, members: np.ndarray, traits: np.ndarray, groups: np.ndarray, seed: int
) -> Signal:
    """Compare a list with random ones that are matched on the propensity score of their genes' traits.

    Args:
        scores: Each gene's held-out score.
        members: A mask of the list's genes.
        traits: Features by genes, such as those of `degree_features`.
        groups: Each gene's homolog group.
        seed: For the random lists.
    """
    random, everyone = np.random.default_rng(seed), np.sort(scores)
    propensity = np.linalg.solve(*ridge_system(traits, members)).astype(np.float32) @ traits
    shuffled = random.permutation(len(scores))
    strata = np.array_split(shuffled[np.argsort(propensity[shuffled], kind="stable")], _STRATA)
    quotas = [(scores[stratum], int(members[stratum].sum())) for stratum in strata if members[stratum].any()]

    def accuracy(parts: Sequence[np.ndarray]) -> tuple[float, float]:
        ranked = Ranked(np.sort(np.concatenate(parts)), everyone)
        return ranked.auc(), ranked.ap()

    auc, ap = accuracy([scores[members]])
    aucs, aps = np.transpose(
        [
            accuracy([random.choice(pool, count, replace=False) for pool, count in quotas])
            for _ in range(_RANDOM_LISTS)
        ]
    )
    # Group-mates stand or fall together, which widens the spread by Kish's design effect.
    sizes = np.unique(groups[members], return_counts=True)[1]
    z = (_z(auc, aucs) + _z(np.log(ap), np.log(aps))) / 2 / np.sqrt((sizes**2).sum() / sizes.sum())
    chance_ap = float(aps.mean())
    verdict: Verdict
    if len(sizes) < _MIN_GROUPS:
        verdict = "untested"
    elif z < _SIGNIFICANT:
        verdict = "none"
    else:
        verdict = "clear" if ap * (1 - chance_ap) >= _CLEAR_ODDS * chance_ap * (1 - ap) else "weak"
    return Signal(auc, ap, float(aucs.mean()), chance_ap, verdict)


def _z(value: float, others: np.ndarray) -> float:
    return float((value - others.mean()) / (others.std() + 1e-9))
