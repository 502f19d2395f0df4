"""What a prediction rests on, in a few words for its row."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from geneloom.ml.function.bases import BASES
from geneloom.ml.function.evaluation.baselines import NeighbourVoting, NormalisedLayer
from geneloom.ml.function.evaluation.scoring import CrossValidation
from geneloom.ml.function.inputs import Evidence, Labels, Scored
from geneloom.ml.function.listing import headings

_NAMED_SHARE = 0.05


def reasons(
    evidence: Evidence, labels: Labels, validation: CrossValidation, genes: np.ndarray, terms: np.ndarray
) -> dict[str, Any]:
    """The columns evidence, basis and mixed_family, for pairs given as positions."""
    mixed = {"mixed_family": mixed_families(evidence, labels)[genes]}
    if validation.scored.sources:
        return contributed(evidence, validation.scored, genes, terms) | mixed
    names, support = list(evidence.layers), _votes(evidence, labels, genes, terms)
    described = ["; ".join(np.array(names)[row > 0]) for row in support]
    return {"evidence": described, "basis": _main_basis(evidence, names, support)} | mixed


def contributed(evidence: Evidence, scored: Scored, genes: np.ndarray, terms: np.ndarray) -> dict[str, Any]:
    """The columns evidence and basis, from what each source added to the scores."""
    support = np.maximum(scored.steps[genes, :, terms], 0).astype(float)
    described = [_shares(scored.sources, row) for row in support.tolist()]
    return {"evidence": described, "basis": _main_basis(evidence, scored.sources, support)}


def _main_basis(evidence: Evidence, names: list[str], support: np.ndarray) -> np.ndarray:
    by_basis = support @ np.equal.outer(np.array([evidence.basis(name) for name in names], str), BASES)
    return np.where(by_basis.any(axis=1), np.array(BASES)[by_basis.argmax(axis=1)], "")


def mixed_families(evidence: Evidence, labels: Labels) -> np.ndarray:
    """For each gene, whether the known genes of its homolog group fall into sets with no term in common."""
    genes, terms = labels.matrix[:, ~headings(labels, evidence.parents)].nonzero()
    count, groups = len(evidence.genes), evidence.groups
    # Each group gets a node of its own for each term, so that no path leads through another group.
    nodes = (
        count
        + np.unique(groups[genes].astype(np.int64) * len(evidence.terms) + terms, return_inverse=True)[1]
    )
    size = nodes.max(initial=count) + 1
    links = sparse.coo_array((np.ones(len(genes)), (genes, nodes)), (size, size))
    _, first_members = np.unique(connected_components(links, directed=False)[1][genes], return_index=True)
    return np.bincount(groups[genes[first_members]], minlength=groups.max() + 1)[groups] > 1


def _votes(evidence: Evidence, labels: Labels, genes: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Pairs by layers: the share of the gene's known neighbours that have the term."""
    distinct, rows = np.unique(genes, return_inverse=True)
    votes = np.zeros((len(genes), len(evidence.layers)))
    for column, layer in enumerate(evidence.layers.values()):
        votes[:, column] = NeighbourVoting([NormalisedLayer(layer)]).score(labels, distinct)[rows, terms]
    return votes


def _shares(names: list[str], support: list[float]) -> str:
    """
    >>> _shares(["chromosome", "literature", "binding"], [1.0, 3.0, 0.0])
    'literature 75%; chromosome 25%'
    """
    total = sum(support)
    ranked = sorted(zip(names, support, strict=True), key=lambda pair: -pair[1])
    return "; ".join(f"{name} {added / total:.0%}" for name, added in ranked if added > _NAMED_SHARE * total)
