"""Further terms for known genes, with their own annotations as evidence.

A third of the annotations are hidden in turn, and a regression learns to find them again from the gene's
held-out score and from the terms that it still has.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from geneloom.ml.function.evaluation.calibration import Calibration
from geneloom.ml.function.evaluation.metrics import mean_ap
from geneloom.ml.function.hierarchy import under_ancestors
from geneloom.ml.function.inputs import Evidence, Labels, OwnAnnotations
from geneloom.ml.function.pair_regression import PairRegression, log_odds, sample_pairs, term_log_odds
from geneloom.ml.function.views import inverse, rescaled
from geneloom.ml.kernels.compiled import spans

_FOLDS = 3
_TRAINING_GENES, _TEST_GENES, _GENES_AT_ONCE = 1500, 3000, 1024
# The share of a term's genes that have another term is smoothed as if this many more lacked it.
_PSEUDO_GENES = 2
# The regression sees the log of a share plus this, which is about one gene of a genome.
_FLOOR = np.float32(1e-4)


@dataclass(frozen=True)
class Extension:
    """Genes-by-terms `scores`, their `calibration` on hidden annotations, and the `test` on those.

    For a term that a gene has, the score is that from its other annotations.
    """

    scores: np.ndarray
    calibration: Calibration | None
    test: dict[str, Any] | None

    def precision(self, scores: np.ndarray) -> np.ndarray:
        """The share of like scores that were hidden annotations; 0 if none could be hidden."""
        return self.calibration.precision(scores, np.zeros(len(scores))) if self.calibration else 0 * scores


def extend(
    scores: np.ndarray,
    evidence: Evidence,
    labels: Labels,
    own: OwnAnnotations,
    unknown_ratio: float,
    seed: int,
) -> Extension:
    """From `scores` that ignore each gene's own annotations, the chance that a term is missing from them.

    That a gene has no annotation is evidence too: `unknown_ratio` is how common strong evidence is among
    such genes, against the known ones.
    """
    rng = np.random.default_rng(seed)
    fold_of = rng.integers(_FOLDS, size=own.direct.nnz)
    thinned = [_Profiles(own, _only(own.direct, fold_of != fold), labels) for fold in range(_FOLDS)]

    def some_genes(profiles: _Profiles, count: int) -> np.ndarray:
        return np.sort(rng.permutation(np.flatnonzero(labels.known & profiles.annotated))[:count])

    samples = []
    for profiles in thinned[1:]:
        genes = some_genes(profiles, _TRAINING_GENES)
        truth = labels.matrix[genes].toarray()
        rows, terms, weights = sample_pairs(scores[genes], truth, rng)
        weights[profiles.visible[genes].toarray()[rows, terms]] = 0
        samples.append((profiles.columns(scores, genes, rows, terms), truth[rows, terms], weights))
    regression = PairRegression.fit(samples)

    def adjusted(profiles: _Profiles, genes: np.ndarray) -> np.ndarray:
        every_pair = np.arange(len(genes))[:, None], slice(None)
        return regression.predict(profiles.columns(scores, genes, *every_pair))

    extended, whole = scores / np.float32(_FOLDS), _Profiles(own, own.direct, labels)
    annotated = np.flatnonzero(whole.annotated)
    for span in spans(len(annotated), _GENES_AT_ONCE):
        genes = annotated[span]
        block, has = adjusted(whole, genes), labels.matrix[genes]
        # A term that other annotations imply in every fold is certain.
        block[has.nonzero()] = 1
        for profiles in thinned:
            rows, terms = (has > profiles.visible[genes]).nonzero()
            found = regression.predict(profiles.columns(scores, genes, rows, terms))
            block[rows, terms] = np.where(profiles.annotated[genes[rows]], found, scores[genes[rows], terms])
        extended[genes] = under_ancestors(block, evidence.parents)

    extended[~labels.known] *= min(unknown_ratio, 1)

    genes = some_genes(thinned[0], _TEST_GENES)
    hidden = sparse.csr_array(labels.matrix[genes] > thinned[0].visible[genes])
    if not hidden.nnz:
        return Extension(extended, None, None)
    lacking = ~thinned[0].visible[genes].toarray()
    found = under_ancestors(adjusted(thinned[0], genes), evidence.parents) * lacking
    test = {
        "annotations": int(hidden.nnz),
        "ap": mean_ap(found, hidden),
        "ap_without_own_annotations": mean_ap(scores[genes] * lacking, hidden),
    }
    same = np.zeros(len(genes), int)
    return Extension(extended, Calibration.count(found, hidden, same, same), test)


class _Profiles:
    """What some annotations of each gene say of the scored terms that it lacks.

    Attributes:
        visible: Genes by scored terms, true where those annotations give the term.
        annotated: For each gene, whether it has any of them.
    """

    def __init__(self, own: OwnAnnotations, direct: sparse.csr_array, labels: Labels) -> None:
        closure = sparse.csr_array(direct @ own.lineage, dtype=np.float32)
        self.visible = sparse.csr_array(closure[:, own.scored], dtype=bool)
        self._counts = np.diff(direct.indptr)
        self.annotated = self._counts > 0
        self._frequencies = term_log_odds(labels.matrix, labels.known)

        used = np.flatnonzero(closure.sum(axis=0) > 1)
        closure, targets = sparse.csr_array(closure[:, used]), self.visible.astype(np.float32)
        sizes = closure.sum(axis=0)
        self._direct = rescaled(sparse.csr_array(direct[:, used], dtype=np.float32), inverse(self._counts), 1)
        self._conditional = rescaled(sparse.csr_array(closure.T @ targets), inverse(sizes + _PSEUDO_GENES), 1)
        self._squared = self._conditional.power(2)

        # Genes vote for each other's terms by the cosine of their annotations, weighted by rarity (tf-idf).
        weighted = rescaled(closure, 1, np.log((self.annotated.sum() + 1) / sizes) ** 2)
        unit = rescaled(weighted, inverse(weighted.power(2).sum(axis=1), 0.5), 1)
        self._votes = (unit.T @ targets).toarray()
        self._voters = rescaled(unit, inverse(unit @ unit.sum(axis=0)), 1)

    def columns(self, scores: np.ndarray, genes: np.ndarray, rows: np.ndarray, terms: Any) -> list[Any]:
        """The regression's columns for pairs, given as positions in `genes` and terms, or all terms."""
        pairs = (rows[:, 0], terms) if isinstance(terms, slice) else (rows, terms)
        direct = self._direct[genes]
        mean, mean_square = (
            (direct @ shares).toarray()[pairs] for shares in (self._conditional, self._squared)
        )
        own, counts = log_odds(scores[genes][pairs]), self._counts[genes[rows]]
        return [
            own,
            np.log(mean + _FLOOR),
            np.log(np.sqrt(mean_square) + _FLOOR),
            np.log((self._voters[genes] @ self._votes)[pairs] + _FLOOR),
            self._frequencies[terms],
            np.log(np.maximum(counts, 1)),
            counts == 1,
            np.log(scores[genes].sum(axis=1) + _FLOOR)[rows],
            1,
        ]


def _only(matrix: sparse.csr_array, kept: np.ndarray) -> sparse.csr_array:
    """The matrix with those of its stored entries that the mask `kept` chooses."""
    result = sparse.csr_array((kept, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    result.eliminate_zeros()
    return result
