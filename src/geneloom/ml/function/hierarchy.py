"""Scores that agree with the ontology."""

import numpy as np
from scipy import sparse

from geneloom.ml.kernels.score_tables import between_bounds


def under_ancestors(scores: np.ndarray, parents: sparse.csr_array) -> np.ndarray:
    """Genes-by-terms scores in which no term is above any of its ancestors.

    A term's score goes halfway down to its lowest ancestor's and halfway up to its highest descendant's.
    Each of those two is consistent, so their mean is, and scores that were consistent stay as they are.

    >>> under_ancestors(np.array([[0.25, 0.75, 0.125]]), sparse.csr_array([[0, 0, 0], [1, 0, 0], [1, 0, 0]]))
    array([[0.5  , 0.5  , 0.125]])
    """
    return between_bounds(scores, *parents.nonzero()) if parents.nnz else scores
