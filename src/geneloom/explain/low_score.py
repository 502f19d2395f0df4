"""Why a score is low: how rare the term is, which terms compete with it, and the evidence against it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from geneloom.explain.explanation import LayerEvidence, LowScore, Prediction
from geneloom.labels.annotation_index import AnnotationIndex

LOW = 0.5
"""A probability under this needs a reason."""

_NAMED = 3
# A layer speaks against a term if it takes off this much in log-odds, which is about a quarter of the odds.
_LOWERED = -0.3


def low_score(
    index: AnnotationIndex,
    gene: str,
    term: str,
    scores: pd.Series,
    layers: list[LayerEvidence],
    hidden: np.ndarray,
) -> LowScore:
    """The reasons, from the gene's `scores` by term. The annotations of the genes `hidden` were not used."""
    ontology, known = index.ontology, index.known_in_branch(term)
    place = ontology.terms.get_loc(term)
    has_term = index.labels[:, [place]].toarray()[:, 0]

    higher = scores[scores > scores[term]].sort_values(ascending=False)
    places = ontology.terms.get_indexer(higher.index)
    related = ontology.lineage[[place]].toarray()[0] | ontology.lineage[:, [place]].toarray()[:, 0]
    eligible = ~related[places] & (index.branches[places] == index.branches[place])
    if eligible.any():
        # Of the terms that score at least half as well as the best, the most specific say most.
        eligible &= (higher >= higher[eligible].iloc[0] / 2).to_numpy()
        eligible &= ontology.lineage[places[eligible]][:, places].sum(axis=0) == 1
    competitors = [
        Prediction(other, index.name(other), None, float(score), None)
        for other, score in higher[eligible][:_NAMED].items()
    ]

    against = []
    groups = index.gene_table["group"]
    mates = (groups == groups[gene]).to_numpy() & known & ~hidden
    if lacking := int((mates & ~has_term).sum()):
        against.append(f"In its homolog group, {lacking:,} of {mates.sum():,} annotated genes lack the term.")
    against += [
        f"Its links in {layer.layer} lower the odds ({layer.added:+.1f} log-odds)."
        for layer in layers
        if layer.added is not None and layer.added <= _LOWERED
    ]
    if not any(layer.paths for layer in layers):
        against.append("No layer links it to a gene that has the term.")
    if not known.any():
        # A new organism: the term's frequency is that among the references' genes.
        branch = ontology.terms[index.branches == index.branches[place]]
        annotated = index.annotations["gene"][index.annotations["term"].isin(branch)].nunique()
        return LowScore(len(index.members(term, None)), annotated, competitors, against)
    return LowScore(int(has_term.sum()), int(known.sum()), competitors, against)
