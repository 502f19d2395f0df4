"""What a prediction rests on, in a few words for its row."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from geneloom.ml.function.bases import BASES
from geneloom.ml.function.evaluation.baselines import NeighbourVoting, Network
from geneloom.ml.function.evaluation.scoring import CrossValidation
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.listing import headings

_NAMED_SHARE = 0.05


def reasons(
    evidence: Evidence, labels: Labels, validation: CrossValidation, genes: np.ndarray, terms: np.ndarray
) -> dict[str, Any]:
    """The columns evidence, basis and mixed_family, for pairs given as positions."""
    names = validation.scored.sources
    if names:
        support = np.maximum(validation.scored.steps[genes, :, terms], 0).astype(float)
        described = [_shares(names, row) for row in support.tolist()]
    else:
        names, support = list(evidence.layers), _votes(evidence, labels, genes, terms)
        described = ["; ".join(np.array(names)[row > 0]) for row in support]
    by_basis = support @ np.equal.outer(np.array([evidence.basis(name) for name in names], str), BASES)
    basis = np.where(by_basis.any(axis=1), np.array(BASES)[by_basis.argmax(axis=1)], "")
    return {"evidence": described, "basis": basis, "mixed_family": mixed_families(evidence, labels)[genes]}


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
        votes[:, column] = NeighbourVoting([Network(layer)]).score(labels, distinct)[rows, terms]
    return votes


def _shares(names: list[str], support: list[float]) -> str:
    """
    >>> _shares(["chromosome", "literature", "binding"], [1.0, 3.0, 0.0])
    'literature 75%; chromosome 25%'
    """
    total = sum(support)
    ranked = sorted(zip(names, support, strict=True), key=lambda pair: -pair[1])
    return "; ".join(f"{name} {added / total:.0%}" for name, added in ranked if added > _NAMED_SHARE * total)
