"""Annotations that the other evidence contradicts."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.ml.function.inputs import Labels
from geneloom.ml.function.listing import most_specific
from geneloom.ml.kernels.compiled import spans

MIN_DOUBT = 1.0
"""An annotation is listed if the evidence makes it at least ten times less likely than for any gene."""

_PLANTED_SHARE, _INSPECTED = 0.02, 100
_GENES_AT_ONCE = 2048


def doubted(scores: np.ndarray, labels: Labels, parents: sparse.csr_array, terms: np.ndarray) -> pd.DataFrame:
    """gene, term, score and doubt of the doubted annotations, with the `rival` term that scores best instead.

    Args:
        scores: Genes by terms of probabilities that ignore each gene's own annotations.
        terms: Positions of the terms that may be doubted, or be a rival.
    """
    genes, places = most_specific(labels.matrix, parents)[:, terms].nonzero()
    table = pd.DataFrame({"gene": genes, "term": terms[places], "score": scores[genes, terms[places]]})
    table["doubt"] = _doubt(scores, labels, genes, terms[places])
    table = table[table["doubt"] >= MIN_DOUBT].sort_values("doubt", ascending=False, kind="stable")

    genes, rivals = table["gene"].to_numpy(), np.zeros(len(table), int)
    for span in spans(len(genes), _GENES_AT_ONCE):
        lacking = ~labels.matrix[genes[span]][:, terms].toarray()
        rivals[span] = terms[(scores[genes[span]][:, terms] * lacking).argmax(axis=1)]
    return table.assign(rival=rivals, rival_score=scores[genes, rivals])


def planted_test(
    scores: np.ndarray, labels: Labels, parents: sparse.csr_array, terms: np.ndarray, seed: int
) -> dict[str, Any]:
    """Give some known genes a term at random, and count those among the most doubted annotations."""
    rng = np.random.default_rng(seed)
    chosen = np.flatnonzero(labels.known & (rng.random(len(scores)) < _PLANTED_SHARE))
    given = rng.choice(terms, len(chosen))
    false = ~labels.matrix[chosen].toarray()[np.arange(len(chosen)), given]
    genes, places = most_specific(labels.matrix, parents)[:, terms].nonzero()
    doubts = _doubt(scores, labels, np.r_[genes, chosen[false]], np.r_[terms[places], given[false]])
    inspected = np.argsort(-doubts, kind="stable")[: min(_INSPECTED, false.sum())]
    return {
        "planted": int(false.sum()),
        "inspected": len(inspected),
        "found": int((inspected >= len(genes)).sum()),
    }


def _doubt(scores: np.ndarray, labels: Labels, genes: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The base-10 logarithm of how many times lower a score is than its term's share of the known genes."""
    shares = labels.matrix.sum(axis=0) / labels.known.sum()
    return np.log10(shares[terms] / np.maximum(scores[genes, terms], np.finfo(np.float32).tiny))
