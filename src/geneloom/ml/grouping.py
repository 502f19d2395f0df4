"""Homolog groups for the folds: sets of genes that homology connects, but never most of a genome."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from geneloom.progress import say

# The largest real families, such as plant kinases or olfactory receptors, hold about 5% of a genome.
_MAX_SHARE, _MIN_LIMIT = 0.1, 50
_NO_FAMILY_SHARE = 0.5


def connected_groups(links: sparse.csr_array, genes: int) -> np.ndarray:
    """A group number for each gene, from a graph whose first nodes are the genes.

    The other nodes are the groups and the other species' genes that link them. A component with over a
    tenth of the genes is families in a chain, and is cut into its Louvain communities (Blondel et al. 2008).
    One that still holds most genes is no family, and its genes stand alone.
    """
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups[:genes], minlength=1)
    giants = np.flatnonzero(sizes > max(_MAX_SHARE * genes, _MIN_LIMIT))
    if not len(giants):
        return groups[:genes]
    import networkx as nx

    for giant in giants:
        nodes = np.flatnonzero(groups == giant)
        communities = nx.community.louvain_communities(
            nx.from_scipy_sparse_array(links[nodes][:, nodes]), seed=0
        )
        parts = 0
        for community in communities:
            members = nodes[sorted(community)]
            members = members[members < genes]
            numbers = np.arange(len(members)) * (len(members) > _NO_FAMILY_SHARE * genes)
            groups[members] = groups.max() + 1 + numbers
            parts += len(np.unique(numbers))
        if parts > 1:
            say(f"Homology links {sizes[giant]:,} genes, too many for a family; they make {parts:,} groups.")
    return pd.factorize(groups[:genes])[0]
