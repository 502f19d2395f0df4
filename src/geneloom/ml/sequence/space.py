"""The embeddings of one or more species in one small space, where distance reflects function."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

DIMENSIONS = 256
# A species' mean and spread borrow this many proteins from all species, which steadies a short file.
_BORROWED_PROTEINS = 100


def common_space(embeddings: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each species' proteins by dimensions, vectors of unit length.

    Each species is standardised on its own, or its proteins would be nearest to each other whatever they
    do. The principal components are then half whitened, so that the few largest do not decide alone.
    """
    joined = np.vstack(embeddings, dtype=np.float32)
    overall_mean, overall_variance = joined.mean(axis=0), joined.var(axis=0)
    borders = np.cumsum([len(species) for species in embeddings[:-1]], dtype=int)
    for species in np.split(joined, borders):
        own = np.float32(len(species) / (len(species) + _BORROWED_PROTEINS))
        variance = own * species.var(axis=0) + (1 - own) * overall_variance
        species -= own * species.mean(axis=0) + (1 - own) * overall_mean
        species /= np.sqrt(variance) + np.float32(1e-4)
    normalize(joined, copy=False)
    components, sizes, _ = randomized_svd(joined, min(DIMENSIONS, *joined.shape), n_iter=2, random_state=0)
    return np.split(normalize(components * np.sqrt(sizes)), borders)


def nearest_proteins(
    queries: np.ndarray, subjects: np.ndarray | None, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and cosines, each queries by at most `k`, of the nearest subjects or else other queries."""
    k = min(k, len(queries) - 1 if subjects is None else len(subjects))
    if not k:
        return np.empty((len(queries), 0), np.int64), np.empty((len(queries), 0))
    index = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(queries if subjects is None else subjects)
    distances, positions = index.kneighbors(None if subjects is None else queries)
    return positions, 1 - distances.astype(np.float64) ** 2 / 2
