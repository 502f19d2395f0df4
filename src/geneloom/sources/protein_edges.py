"""The edges that protein sequences give: alignments, and nearest embeddings."""

from __future__ import annotations

import numpy as np
import pandas as pd

from geneloom.ml.sequence.homology_search import find_homologs
from geneloom.ml.sequence.space import common_space, nearest_proteins

# An alignment of this many bits, as of one well-conserved domain, has half the full weight.
_HALF_WEIGHT_BITS = 150
# Between distant species, even the hits just past the usual 0.001 improve predictions.
_MAX_EVALUE_ACROSS = 0.01
_NEIGHBOURS_WITHIN, _NEIGHBOURS_ACROSS, _NEIGHBOURS_ALIGNED = 25, 10, 5

Embedded = tuple[np.ndarray, np.ndarray]
"""Genes, and their embeddings."""


def paralogs(proteins: pd.DataFrame, most: int) -> pd.DataFrame:
    """HOMOLOG_OF edges within a table of gene and sequence, one for each pair."""
    return _edges(find_homologs(proteins["sequence"].tolist(), most=most), proteins, proteins)


def homologs(
    queries: pd.DataFrame, subjects: pd.DataFrame, most: int, resembling: pd.DataFrame | None
) -> pd.DataFrame:
    """HOMOLOG_OF edges from one species' table of gene and sequence to another's.

    Args:
        resembling: What `resemblances` gave. Its nearest pairs are aligned too, which finds distant
            homologs that share no seed.
    """
    suggested = None
    if resembling is not None:
        nearest = resembling.groupby("start").head(_NEIGHBOURS_ALIGNED)
        ends = ((queries, nearest["start"]), (subjects, nearest["end"]))
        suggested = np.column_stack([pd.Index(table["gene"]).get_indexer(genes) for table, genes in ends])
    sequences = queries["sequence"].tolist(), subjects["sequence"].tolist()
    found = find_homologs(*sequences, most=most, max_evalue=_MAX_EVALUE_ACROSS, suggested=suggested)
    edges = _edges(found, queries, subjects)
    # The best hit in another species is the likeliest orthologue.
    closeness = edges["bits"] / edges.groupby("start")["bits"].transform("max")
    return edges.assign(weight=edges["weight"] * closeness**2)


def _edges(found: np.ndarray, queries: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """`coverage` is the smaller of the two proteins' shares in the alignment."""
    hits = pd.DataFrame(found)
    return hits.assign(
        start=queries["gene"].to_numpy()[hits["query"]],
        end=subjects["gene"].to_numpy()[hits["subject"]],
        coverage=hits[["query_coverage", "subject_coverage"]].min(axis=1),
        weight=hits["bits"] / (hits["bits"] + _HALF_WEIGHT_BITS),
    ).round({"identity": 4, "coverage": 4, "bits": 1})


def resemblances(target: Embedded, reference: Embedded | None = None) -> pd.DataFrame:
    """RESEMBLES edges from each gene of the target to its nearest in the reference, or in the target."""
    if reference is None:
        nearest, cosines = nearest_proteins(common_space([target[1]])[0], None, _NEIGHBOURS_WITHIN)
    else:
        ours, theirs = common_space([target[1], reference[1]])
        nearest, cosines = nearest_proteins(ours, theirs, _NEIGHBOURS_ACROSS)
    row, place = np.nonzero(cosines > 0)
    ends = (reference or target)[0][nearest[row, place]]
    return pd.DataFrame({"start": target[0][row], "end": ends, "weight": cosines[row, place].round(4)})
