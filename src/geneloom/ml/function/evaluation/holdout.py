"""The test of time: how annotations that were made later rank in scores learnt from the earlier ones."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from geneloom.ml.function.inputs import Labels


def new_annotations(labels: Labels, later: sparse.csr_array) -> sparse.csr_array:
    """Terms by genes: the annotations of `later` that `labels` lacks."""
    return sparse.csr_array((later > labels.matrix).T)


def holdout_summary(
    scores: np.ndarray,
    extended: np.ndarray,
    degree: np.ndarray,
    labels: Labels,
    new: sparse.csr_array,
    stated: sparse.csr_array,
) -> dict[str, Any]:
    """Percentiles of the new annotations, each among the genes that did not have its term.

    Args:
        scores: Genes by terms.
        extended: The scores that also use each gene's own earlier annotations.
        degree: For each gene. Well-studied genes gain annotations sooner, so this is the score to beat.
        labels: The earlier annotations.
        new: What `new_annotations` gave.
        stated: Genes by terms, true for the annotations as they were made, without their ancestors.
    """
    earlier = sparse.csr_array(labels.matrix.T)
    terms = np.flatnonzero(np.diff(new.indptr)).tolist()

    def percentiles(column: np.ndarray, term: int) -> np.ndarray:
        rivals = np.sort(np.delete(column, earlier.indices[earlier.indptr[term] : earlier.indptr[term + 1]]))
        found = column[new.indices[new.indptr[term] : new.indptr[term + 1]]]
        return 50 * (np.searchsorted(rivals, found) + np.searchsorted(rivals, found, "right")) / len(rivals)

    by_model, by_extension = (
        np.concatenate([percentiles(table[:, term].copy(), term) for term in terms])
        for table in (scores, extended)
    )
    of_known = by_extension[labels.known[new.indices]]
    direct = by_model[stated.T.tocsr()[new.nonzero()]]
    return {
        "annotations": int(new.nnz),
        "genes": len(np.unique(new.indices)),
        "terms": len(terms),
        "mean_percentile": float(by_model.mean()),
        "direct_annotations": len(direct),
        "direct_percentile": float(direct.mean()) if len(direct) else None,
        "median_percentile": float(np.median(by_model)),
        "top_tenth": float(np.mean(by_model >= 90)),
        "extension_percentile": float(of_known.mean()) if len(of_known) else None,
        "degree_percentile": float(np.concatenate([percentiles(degree, term) for term in terms]).mean()),
    }
