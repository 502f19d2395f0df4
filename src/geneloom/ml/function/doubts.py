"""Annotations that the other evidence contradicts."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.ml.function.inputs import Labels
from geneloom.ml.function.listing import most_specific
from geneloom.ml.kernels.compiled import spans

MIN_DOUBT, MIN_RIVAL_SCORE = 1.0, 0.5
"""An annotation is listed if the evidence makes it ten times less likely than its base rate, and points to
another term instead. A gene with no evidence at all contradicts nothing."""

_PLANTED_SHARE, _INSPECTED = 0.02, 100
_GENES_AT_ONCE = 2048


def doubted(scores: np.ndarray, labels: Labels, parents: sparse.csr_array, terms: np.ndarray) -> pd.DataFrame:
    """gene, term, score and doubt of the doubted annotations, with the `rival` term that scores best instead.

    The doubt is the base-10 logarithm of a product: how many times lower the score is than the term's base
    rate, and the odds of the rival. A wrong annotation needs both a poor fit and a better one.

    Args:
        scores: Genes by terms of probabilities that ignore each gene's own annotations.
        terms: Positions of the terms that may be doubted, or be a rival.
    """
    genes, places = most_specific(labels.matrix, parents)[:, terms].nonzero()
    shares = labels.matrix.sum(axis=0)[terms[places]] / labels.known.sum()
    table = pd.DataFrame({"gene": genes, "term": terms[places], "score": scores[genes, terms[places]]})
    table["doubt"] = np.log10(shares / table["score"].clip(np.finfo(np.float32).tiny))
    table = table[table["doubt"] >= MIN_DOUBT]

    genes, rivals = table["gene"].to_numpy(), np.zeros(len(table), int)
    for span in spans(len(genes), _GENES_AT_ONCE):
        lacking = ~labels.matrix[genes[span]][:, terms].toarray()
        rivals[span] = terms[(scores[genes[span]][:, terms] * lacking).argmax(axis=1)]
    table = table.assign(rival=rivals, rival_score=scores[genes, rivals])
    table = table[table["rival_score"] >= MIN_RIVAL_SCORE]
    rival_odds = table["rival_score"] / (1 - table["rival_score"]).clip(np.finfo(np.float32).eps)
    table = table.assign(doubt=table["doubt"] + np.log10(rival_odds))
    return table.sort_values("doubt", ascending=False, kind="stable")


def planted_test(
    scores: np.ndarray, labels: Labels, parents: sparse.csr_array, terms: np.ndarray, seed: int
) -> dict[str, Any]:
    """Give some known genes a random term in place of their own, and count those among the most doubted."""
    rng = np.random.default_rng(seed)
    chosen = np.flatnonzero(labels.known & (rng.random(len(scores)) < _PLANTED_SHARE))
    given = rng.choice(terms, len(chosen))
    wrong = sparse.csr_array((np.ones(len(chosen), bool), (chosen, given)), scores.shape) > labels.matrix
    is_planted = wrong.sum(axis=1) > 0
    planted = Labels(labels.hiding(is_planted).matrix + wrong, labels.known)
    inspected = doubted(scores, planted, parents, terms)["gene"][: min(_INSPECTED, wrong.nnz)]
    return {"planted": int(wrong.nnz), "inspected": len(inspected), "found": int(is_planted[inspected].sum())}
