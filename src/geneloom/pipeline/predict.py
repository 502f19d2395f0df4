"""From scores to a list for the bench: unknown genes, each with its expected precision and its evidence."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.files import write_json, write_tsv
from geneloom.ml.function.contributions import read_pairs
from geneloom.ml.function.evaluation.baselines import NeighbourVoting, Network
from geneloom.ml.function.evaluation.calibration import CONFIDENT, Calibration, evidence_amounts, paper_cuts
from geneloom.ml.function.evaluation.folds import split_folds
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.store.names import CONTRIBUTIONS, PREDICTION_COUNTS, PREDICTIONS
from geneloom.store.records import PredictionCounts, read_evaluation
from geneloom.store.tables import read_scores

FILES = (PREDICTIONS, PREDICTION_COUNTS)
_LISTED_PRECISION = 0.1
_LISTED_PER_TERM = 25
_MAX_ROWS = 200_000
_NAMED_SHARE = 0.05


def predict(
    evidence: Evidence,
    labels: Labels,
    out: Path,
    *,
    term_names: Mapping[str, str],
    domains: Callable[[Sequence[str], Sequence[str]], np.ndarray] | None = None,
) -> pd.DataFrame:
    """Write `FILES` into `out`, from what `evaluate` wrote there, and return the table of predictions.tsv.

    `domains` gives the column of that name, from the genes and the terms.
    """
    settings = read_evaluation(out)
    scores = read_scores(out).to_numpy(np.float32)
    known, amounts = labels.known, evidence_amounts(evidence, labels.known)
    held_out, truth = scores[known], labels.matrix[known]
    fold_of = split_folds(evidence.groups, settings["folds"], settings["seed"])[settings["split"]]
    calibration = Calibration.count(held_out, truth, amounts[known], fold_of[known])

    candidates = np.flatnonzero(~known & (amounts > 0))
    genes, terms, ranks, precisions = _shortlist(scores, candidates, amounts, calibration)
    table = pd.DataFrame(
        {
            "gene": evidence.genes[genes],
            "term": evidence.terms[terms],
            "term_name": np.array([term_names.get(term, "") for term in evidence.terms], object)[terms],
            "rank": ranks,
            "score": scores[genes, terms],
            "precision": precisions.astype(float).round(4),
            "evidence": _reasons(evidence, labels, out, genes, terms),
            "paper_cut": scores[genes, terms] >= paper_cuts(held_out, truth)[terms],
        }
    )
    if domains:
        table["domains"] = domains(table["gene"], table["term"])
    write_tsv(out / PREDICTIONS, table)
    confident = table[table["precision"] >= CONFIDENT]
    counts: PredictionCounts = {
        "predictions": len(table),
        "genes": table["gene"].nunique(),
        "terms": table["term"].nunique(),
        "confident": len(confident),
        "confident_genes": confident["gene"].nunique(),
        "paper_cut": int(table["paper_cut"].sum()),
        "unknown": int((~known).sum()),
        "unknown_without_evidence": int((~known).sum()) - len(candidates),
    }
    write_json(out / PREDICTION_COUNTS, counts)
    return table


def _shortlist(
    scores: np.ndarray, candidates: np.ndarray, amounts: np.ndarray, calibration: Calibration
) -> tuple[np.ndarray, ...]:
    """The gene, term, rank and precision of each pair worth listing, the most precise first."""
    listed = []
    for term in range(scores.shape[1]):
        genes = candidates[np.argsort(-scores[candidates, term], kind="stable")]
        precisions = calibration.precision(scores[genes, term], amounts[genes])
        places = np.flatnonzero(
            (precisions >= _LISTED_PRECISION) | (np.arange(len(genes)) < _LISTED_PER_TERM)
        )
        listed.append((genes[places], np.full(len(places), term), places + 1, precisions[places]))
    genes, terms, ranks, precisions = (np.concatenate(column) for column in zip(*listed, strict=True))
    order = np.lexsort((-scores[genes, terms], -precisions))
    # Over the limit, each term keeps its best genes, and the least precise of the rest go.
    kept = order[np.sort(np.argsort(ranks[order] > _LISTED_PER_TERM, kind="stable")[:_MAX_ROWS])]
    return genes[kept], terms[kept], ranks[kept], precisions[kept]


def _reasons(
    evidence: Evidence, labels: Labels, out: Path, genes: np.ndarray, terms: np.ndarray
) -> list[str]:
    """For each pair, the layers' shares of what raised its score, or else the layers with votes for it."""
    names, added = read_pairs(out / CONTRIBUTIONS, genes, terms)
    if names:
        return [_shares(names, row) for row in np.maximum(added, 0).tolist()]
    distinct, rows = np.unique(genes, return_inverse=True)
    voting = {
        name: NeighbourVoting([Network(layer)]).score(labels, distinct)[rows, terms] > 0
        for name, layer in evidence.layers.items()
    }
    return ["; ".join(name for name, votes in voting.items() if votes[pair]) for pair in range(len(genes))]


def _shares(names: list[str], support: list[float]) -> str:
    """
    >>> _shares(["chromosome", "literature", "binding"], [1.0, 3.0, 0.0])
    'literature 75%; chromosome 25%'
    """
    total = sum(support)
    ranked = sorted(zip(names, support, strict=True), key=lambda pair: -pair[1])
    return "; ".join(f"{name} {added / total:.0%}" for name, added in ranked if added > _NAMED_SHARE * total)
