"""Gene families from protein alignments: what folds keep whole, and which homolog groups mix families."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

# Above about half identity, function is nearly always shared (Tian and Skolnick 2003).
CLOSE_IDENTITY, CLOSE_LENGTH = 0.5, 80
"""Two proteins are close if they are this identical over this many residues, or over their whole length."""

_WHOLE_LENGTH = 0.7
# A match of one domain stops joining families at this share of the genes, or at this many if that is more.
_MAX_SHARE, _MIN_LIMIT = 0.02, 50


def join_families(genes: pd.Index, groups: np.ndarray, alignments: pd.DataFrame) -> np.ndarray:
    """Group numbers in which close proteins, and the members of each of `groups`, are together.

    Shared domains would chain unrelated families into one giant group. So pairs join from the highest
    score down, and a match that covers only part of a protein never makes a large group.

    Args:
        alignments: gene, homolog, identity, length, coverage and bits. Other genes' rows are ignored.
    """
    whole = alignments["coverage"] >= _WHOLE_LENGTH
    close = (alignments["identity"] >= CLOSE_IDENTITY) & (whole | (alignments["length"] >= CLOSE_LENGTH))
    pairs = alignments.assign(whole=whole)[close]
    pairs = pairs[pairs["gene"].isin(genes) & pairs["homolog"].isin(genes)]
    if pairs.empty:
        return groups
    pairs = pairs.sort_values(["whole", "bits", "gene", "homolog"], ascending=False)
    families = DisjointSet(range(len(genes)))
    _, first_members, group_of = np.unique(groups, return_index=True, return_inverse=True)
    for gene, first in enumerate(first_members[group_of].tolist()):
        families.merge(gene, first)
    limit = max(_MAX_SHARE * len(genes), _MIN_LIMIT)
    ends = (genes.get_indexer(pairs[column]).tolist() for column in ("gene", "homolog"))
    for gene, homolog, is_whole in zip(*ends, pairs["whole"], strict=True):
        sizes = families.subset_size(gene), families.subset_size(homolog)
        # A lone protein chains nothing together.
        if is_whole or min(sizes) == 1 or sum(sizes) <= limit:
            families.merge(gene, homolog)
    return pd.factorize(np.array([families[gene] for gene in range(len(genes))]))[0]


def mixed_groups(
    genes: pd.Index, groups: np.ndarray, alignments: pd.DataFrame, sequenced: np.ndarray
) -> np.ndarray:
    """For each gene, whether its homolog group holds proteins that nothing in their sequences connects.

    Two members are connected if they align with each other or with the same protein of any species.

    Args:
        sequenced: For each gene, whether the study has its protein.
    """
    proteins = genes.append(pd.Index(alignments[["gene", "homolog"]].to_numpy().ravel())).unique()
    first, second = (proteins.get_indexer(alignments[column]) for column in ("gene", "homolog"))
    members = np.concatenate([np.arange(len(genes)), first, second])
    hits = np.concatenate([np.arange(len(genes)), second, first])
    members, hits = members[members < len(genes)], hits[members < len(genes)]
    # Each group gets its own copy of a protein, so that no path leads through another group.
    copies = len(genes) + pd.factorize(groups[members].astype(np.int64) * len(proteins) + hits)[0]
    links = sparse.coo_array((np.ones(len(members)), (members, copies)), shape=(copies.max() + 1,) * 2)
    parts = pd.Series(connected_components(links, directed=False)[1][: len(genes)])
    return parts.where(sequenced).groupby(groups).transform("nunique").to_numpy() > 1
