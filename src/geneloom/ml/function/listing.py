"""Which pairs are worth a row: each gene's most specific supported terms."""

from __future__ import annotations

from typing import Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.ml.function.inputs import Labels
from geneloom.ml.kernels.compiled import spans

LISTED = 0.1
"""Every pair of at least this precision is a candidate for the list."""

LISTED_PER_TERM = 25
TIERS = (LISTED, 0.3, 0.5, CONFIDENT)
"""An ancestor gets a row of its own only if it reaches one of these precisions that no descendant does."""

# A term's best genes by precision are sought among this many of its best by score.
_RANKED_PER_TERM = 100
_GENES_AT_ONCE = 2048
# "Cellular process" is such a heading, and "transmembrane transport", which is as common, is not.
_HEADING_SHARE, _HEADING_SPECIFIC_SHARE = 0.05, 0.1


class PrecisionEstimate(Protocol):
    """What `candidates` asks of `Precision`, and of its like for a new organism."""

    def held_out(self, genes: np.ndarray, scores: np.ndarray) -> np.ndarray: ...

    def expected(self, genes: np.ndarray, terms: np.ndarray, held_out: np.ndarray) -> np.ndarray: ...


def most_specific(matrix: sparse.csr_array, parents: sparse.csr_array) -> sparse.csr_array:
    """Genes by terms, without the terms of which the gene has a descendant."""
    return sparse.csr_array(matrix > matrix @ parents)


def headings(labels: Labels, parents: sparse.csr_array) -> np.ndarray:
    """For each term, whether it is only a heading: common, and hardly ever a gene's most specific term."""
    sizes = labels.matrix.sum(axis=0)
    specific = most_specific(labels.matrix, parents).sum(axis=0)
    return (sizes > _HEADING_SHARE * labels.known.sum()) & (specific < _HEADING_SPECIFIC_SHARE * sizes)


def candidates(
    scores: np.ndarray,
    precision: PrecisionEstimate,
    genes: np.ndarray,
    terms: np.ndarray,
    negated: sparse.csr_array,
) -> pd.DataFrame:
    """gene, term (as positions), score, precision, held_out_precision and rank of the pairs worth listing.

    Args:
        scores: All genes by all terms.
        genes, terms: Positions of the unknown genes and the terms to consider.
        negated: Genes by terms, true for the pairs to leave out.
    """
    cuts = np.full(len(terms), -np.inf)
    if len(genes) > _RANKED_PER_TERM:
        cuts = np.array([np.partition(scores[genes, t], -_RANKED_PER_TERM)[-_RANKED_PER_TERM] for t in terms])
    parts, tied = [], np.zeros(len(terms), int)
    for span in spans(len(genes), _GENES_AT_ONCE) or [slice(0)]:
        some = genes[span]
        own = scores[some][:, terms]
        held_out = precision.held_out(some, own)
        # A term may score thousands of genes alike, and a few of those are enough.
        ties = (own == cuts) & (tied < _RANKED_PER_TERM)
        tied += ties.sum(axis=0)
        chosen = ((held_out >= LISTED) | (own > cuts) | ties) & ~negated[some][:, terms].toarray()
        rows, columns = np.nonzero(chosen)
        pairs = {"gene": some[rows], "term": terms[columns], "score": own[chosen]}
        expected = precision.expected(some[rows], terms[columns], held_out[chosen])
        parts.append(pd.DataFrame(pairs | {"precision": expected, "held_out_precision": held_out[chosen]}))
    table = pd.concat(parts).astype({"held_out_precision": float})
    table[["precision", "held_out_precision"]] = table[["precision", "held_out_precision"]].round(4)
    table = table.sort_values(["precision", "score"], ascending=False, kind="stable")
    table["rank"] = table.groupby("term").cumcount() + 1
    return table[(table["precision"] >= LISTED) | (table["rank"] <= LISTED_PER_TERM)]


def without_implied(table: pd.DataFrame, parents: sparse.csr_array, column: str) -> pd.DataFrame:
    """The rows that no row of the same gene implies, with a descendant in as high a tier of `column`."""
    if table.empty or not parents.nnz:
        return table
    genes, terms = table["gene"].to_numpy(), table["term"].to_numpy()
    tiers = np.searchsorted(TIERS, table[column], "right")
    implied = np.zeros(len(table), bool)
    for tier in np.unique(tiers):
        listed = sparse.csr_array((tiers >= tier, (genes, terms)), (genes.max() + 1, parents.shape[0]))
        implied |= (tiers == tier) & (listed @ parents)[genes, terms]
    return table[~implied]
