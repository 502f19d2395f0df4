"""Why a score is low: how rare the term is, which terms compete with it, and the evidence against it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from geneloom.explain.explanation import LayerEvidence, LowScore, Prediction
from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.labels.layer_roles import is_homology
from geneloom.ml.function.contributions import read_pairs
from geneloom.store.names import CONTRIBUTIONS
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import read_metapaths, read_scores, scored_terms

LOW = 0.5
"""A probability under this needs a reason."""

_NAMED = 3
# A layer speaks against a term if it takes off this much in log-odds, which is about a quarter of the odds.
_LOWERED = -0.3
# scores.parquet is stored by term, so one gene's score costs a whole column. This many are read.
_COMPETITORS_READ = 40
_LOOM_CAUSES = (
    "competing terms (a gene's other likely terms lower this one), the gene's general lack of evidence "
    "(where no layer speaks for a term it starts under the base rate, and lower if the gene is little "
    "studied), and the scores of related terms"
)
_TRANSFER_CAUSES = (
    "competing terms (a gene with many likely terms has them all lowered) and the scores of related terms"
)


def low_score(
    study: RunRecord,
    gene: str,
    term: str,
    scores: pd.Series,
    layers: list[LayerEvidence],
    hidden: np.ndarray,
) -> LowScore:
    """The reasons, from the term's `scores` by gene. The annotations of the genes `hidden` were not used."""
    index, score = study.annotation_index, float(scores[gene])
    ontology, known = index.ontology, index.known_in_branch(term)
    place = ontology.terms.get_loc(term)
    has_term = index.labels[:, [place]].toarray()[:, 0]

    others = _likely_other_terms(study, scores.index.get_loc(gene), place)
    competitors = _competitors(index, others[others > score])
    added = round(sum(layer.added or 0.0 for layer in layers), 1)

    against = []
    groups = index.gene_table["group"]
    mates = (groups == groups[gene]).to_numpy() & known & ~hidden
    if lacking := int((mates & ~has_term).sum()):
        against.append(f"In its homolog group, {lacking:,} of {mates.sum():,} annotated genes lack the term.")
    if mates.any() and (credited := _homology_layers(study, layers)):
        against.append(f"Any family transfer from its homolog group is part of the figure for {credited}.")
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
        members = len(index.members(term, None))
        return LowScore(members, annotated, competitors, against, score, added, _TRANSFER_CAUSES)
    return LowScore(int(has_term.sum()), int(known.sum()), competitors, against, score, added, _LOOM_CAUSES)


def _likely_other_terms(study: RunRecord, row: int, place: int) -> pd.Series:
    """A gene's scores for some terms of a term's branch that are neither above nor below it.

    They are those that the base rates and the layers' log-odds, which are stored by gene, make likeliest.
    """
    index, terms = study.annotation_index, pd.Index(scored_terms(study.out))
    lineage, places = index.ontology.lineage, index.ontology.terms.get_indexer(terms)
    related = lineage[[place]].toarray()[0] | lineage[:, [place]].toarray()[:, 0]
    columns = np.flatnonzero(~related[places] & (index.branches[places] == index.branches[place]))
    if len(columns) > _COMPETITORS_READ:
        _, added = read_pairs(study.out / CONTRIBUTIONS, np.full(len(columns), row), columns)
        sizes = np.diff(index.labels.indptr)[places[columns]]
        columns = columns[np.argsort(-np.log1p(sizes) - added.sum(axis=1), kind="stable")[:_COMPETITORS_READ]]
    return read_scores(study.out, terms[columns].tolist()).iloc[row]


def _competitors(index: AnnotationIndex, higher: pd.Series) -> list[Prediction]:
    """Of the terms that score at least half as well as the best, the most specific, which say most."""
    higher = higher[higher >= higher.max() / 2].sort_values(ascending=False)
    places = index.ontology.terms.get_indexer(higher.index)
    specific = higher[index.ontology.lineage[places][:, places].sum(axis=0) == 1]
    return [
        Prediction(term, index.name(term), None, float(score), None)
        for term, score in specific[:_NAMED].items()
    ]


def _homology_layers(study: RunRecord, layers: list[LayerEvidence]) -> str:
    paths = read_metapaths(study.out, study.config.target)
    return " or ".join(
        each.layer for each in layers if each.layer in paths and is_homology(paths[each.layer])
    )
