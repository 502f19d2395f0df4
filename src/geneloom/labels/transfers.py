"""A reference species' annotations as evidence, unless the target's own were copied from them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.labels.ontology import Ontology

# Pipelines such as Mercator and eggNOG-mapper annotate nearly every gene that has an annotated homolog, and
# with that homolog's terms. Independent curation of two species does neither.
_COPIED_AGREEMENT, _COPIED_RARITY = 0.8, 0.25


def transfer_name(species: str) -> str:
    """What a species' annotations are called among the layers."""
    return f"{species}_annotations"


def homolog_shares(
    homologs: pd.DataFrame, annotations: pd.DataFrame, genes: pd.Index, ontology: Ontology
) -> sparse.csr_array:
    """Genes by all terms: the share of a gene's annotated homologs that carry each, in one species."""
    reference = pd.Index(annotations["gene"].unique())
    labels = ontology.annotated(annotations, reference)
    # A weak alignment weighs less than 1, and a homolog that a file names weighs 1.
    weights = homologs.reindex(columns=["weight"])["weight"].fillna(1).to_numpy(np.float32)
    row, column = genes.get_indexer(homologs["gene"]), reference.get_indexer(homologs["homolog"])
    kept = (row >= 0) & (column >= 0)
    links = sparse.csr_array((weights[kept], (row[kept], column[kept])), (len(genes), len(reference)))
    voters = np.maximum(links @ (labels.sum(axis=1) > 0), 1)
    return sparse.csr_array(
        sparse.diags_array(1 / voters) @ links @ labels.astype(np.float32), dtype=np.float32
    )


def were_copied(labels: sparse.csr_array, known: np.ndarray, shares: sparse.csr_array) -> bool:
    """Whether the labels look transferred from the homologs whose `shares` these are.

    Such evidence gives every held-out gene its own answer, and says nothing of the genes that are left.
    """
    reached = shares.sum(axis=1) > 0
    if not (reached & known).any():
        return False
    offered = shares[reached & known]
    own = labels[reached & known].astype(np.float32)
    # A pipeline may copy only the best homolog's terms, or only some, so either side may hold more.
    agreement = max(
        offered.multiply(own).sum() / offered.sum(), (offered > 0).multiply(own).sum() / own.sum()
    )
    among_unknown = reached[~known].mean() if (~known).any() else 0
    return bool(agreement >= _COPIED_AGREEMENT and among_unknown <= _COPIED_RARITY * reached[known].mean())
