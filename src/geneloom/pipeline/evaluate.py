"""Cross-validate a function model beside the baselines, and score every gene."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.files import replacing, write_json, write_tsv
from geneloom.ml.function.contributions import STEP, write_contributions
from geneloom.ml.function.evaluation.baselines import Degree, NeighbourVoting, Network, build_baselines
from geneloom.ml.function.evaluation.calibration import Calibration, evidence_amounts
from geneloom.ml.function.evaluation.crossfit import Scored, cross_fit
from geneloom.ml.function.evaluation.folds import SPLITS, held_out_masks, split_folds
from geneloom.ml.function.evaluation.holdout import holdout_summary, new_annotations
from geneloom.ml.function.evaluation.metrics import mean_ap, summarise, term_metrics
from geneloom.ml.function.inputs import Evidence, Holdout, Labels
from geneloom.ml.function.models import build_model
from geneloom.store.names import CONTRIBUTIONS, EVALUATION, METRICS, SCORES
from geneloom.store.records import Evaluation

FILES = (SCORES, CONTRIBUTIONS, METRICS, EVALUATION)


def evaluate(
    evidence: Evidence,
    labels: Labels,
    out: Path,
    *,
    model: str = "loom",
    folds: int = 5,
    split: str = "group",
    seed: int = 0,
    device: str = "auto",
    holdout: Holdout | None = None,
) -> Evaluation:
    """Write `FILES` into `out`, and return the content of evaluation.json.

    Args:
        evidence: The genes, terms and layers.
        labels: The annotations to learn from.
        out: The folder of the run.
        model: A name in `MODELS`.
        folds: How many.
        split: "group" or "gene". Both are measured; this one gives the known genes' stored scores.
        seed: For the folds and the model.
        device: Where the model trains, if it has a choice.
        holdout: A test of time. If its labels are not `labels`, the model is trained on them as well.
    """
    fold_numbers = split_folds(evidence.groups, folds, seed)
    other_split = next(name for name in SPLITS if name != split)
    splits_differ = not np.array_equal(fold_numbers[split], fold_numbers[other_split])
    names = [split, other_split] if splits_differ else [split]
    masks = {name: held_out_masks(fold_numbers[name], labels) for name in names}
    _refuse_unmeasurable(labels)

    # The unknown genes are one more fold, whose model learns from all the known genes.
    scored, *others = cross_fit(
        build_model(model, evidence, seed=seed, device=device),
        evidence,
        labels,
        [[~labels.known, *masks[split]], *(masks[name] for name in names[1:])],
        f"Fitting {model}",
    )
    held_out = dict(
        zip(names, [scored.scores[labels.known], *(other.scores for other in others)], strict=True)
    )
    networks = {name: Network(layer) for name, layer in evidence.layers.items()}
    summaries, metrics = _measure(evidence, labels, model, held_out, masks, list(networks.values()), seed)

    amounts = evidence_amounts(evidence, labels.known)
    truth = labels.matrix[labels.known]
    calibration = Calibration.count(
        held_out[split], truth, amounts[labels.known], fold_numbers[split][labels.known]
    )
    degree = Degree(list(networks.values()), len(evidence.genes)).degree

    def in_time(holdout: Holdout) -> dict[str, Any]:
        earlier, scores = holdout.labels, scored.scores
        new = new_annotations(earlier, holdout.later)
        if earlier is not labels:
            then = replace(holdout.evidence, embeddings=evidence.embeddings)
            hidden = [~earlier.known, *held_out_masks(fold_numbers[split], earlier)]
            past = build_model(model, then, seed=seed, device=device)
            scores = cross_fit(past, then, earlier, [hidden], f"Fitting {model} to the past")[0].scores
        return holdout_summary(scores, degree, earlier, new, holdout.stated)

    content: Evaluation = {
        "model": model,
        "split": split,
        "folds": folds,
        "seed": seed,
        "terms": len(evidence.terms),
        "genes": _gene_counts(labels.known, amounts),
        "splits": {name: summaries.get(name, summaries[split]) for name in (split, other_split)},
        "splits_differ": splits_differ,
        "layers": _layer_worth(evidence, labels, scored, networks, masks[split]),
        "calibration": calibration.reliability(),
        "holdout": in_time(holdout) if holdout else None,
    }
    _write_scores(out / SCORES, scored.scores, evidence)
    write_contributions(out / CONTRIBUTIONS, scored.steps, evidence.genes, evidence.terms, scored.sources)
    write_tsv(out / METRICS, metrics)
    write_json(out / EVALUATION, content)
    return content


def _refuse_unmeasurable(labels: Labels) -> None:
    sizes = labels.matrix.sum(axis=0)
    if not ((sizes > 0) & (sizes < labels.known.sum())).any():
        raise InputError(
            "Every term belongs to all of the annotated genes or to none, so there is nothing to tell apart. "
            "Add genes with other functions to the annotations."
        )


def _measure(
    evidence: Evidence,
    labels: Labels,
    model: str,
    held_out: dict[str, np.ndarray],
    masks: dict[str, list[np.ndarray]],
    networks: list[Network],
    seed: int,
) -> tuple[dict[str, dict[str, Any]], pd.DataFrame]:
    """Summaries by split and model, and the table of metrics.tsv, for the model and the baselines."""
    truth, groups = labels.matrix[labels.known], evidence.groups[labels.known]
    summaries: dict[str, dict[str, Any]] = {split: {} for split in masks}
    tables: dict[str, list[pd.DataFrame]] = {split: [] for split in masks}

    def record(name: str, by_split: list[np.ndarray]) -> None:
        for split, scores in zip(masks, by_split, strict=True):
            table = term_metrics(scores, truth, groups)
            summaries[split][name] = summarise(scores, truth, table)
            keys = pd.DataFrame({"split": split, "model": name, "term": evidence.terms})
            tables[split].append(keys.join(table))

    record(model, list(held_out.values()))
    for name, baseline in build_baselines(networks, len(evidence.genes), seed).items():
        record(name, [s.scores for s in cross_fit(baseline, evidence, labels, list(masks.values()), name)])
    return summaries, pd.concat([table for split in masks for table in tables[split]])


def _layer_worth(
    evidence: Evidence, labels: Labels, scored: Scored, networks: dict[str, Network], masks: list[np.ndarray]
) -> list[dict[str, Any]]:
    """For each layer and transfer: what it achieves alone, and what it adds to the held-out scores."""
    known = np.flatnonzero(labels.known)
    truth = labels.matrix[known]
    genes, terms = labels.matrix.nonzero()
    support = np.maximum(scored.steps[genes, :, terms], 0).sum(axis=0)
    names = [*evidence.layers, *evidence.transfers]

    def ap_without(source: int) -> float:
        odds_ratio = np.exp(scored.steps[known, source] * np.float32(STEP))
        scores = scored.scores[known]
        return mean_ap(scores / (scores + (1 - scores) * odds_ratio), truth)

    rows = []
    for source, name in enumerate(names):
        if name in networks:
            linked = networks[name].degree > 0
            alone = cross_fit(NeighbourVoting([networks[name]]), evidence, labels, [masks], name)[0].scores
        else:
            linked = evidence.transfers[name].sum(axis=1) > 0
            alone = evidence.transfers[name][known].toarray()
        rows.append(
            {
                "layer": name,
                "genes": int(linked.sum()),
                "ap_alone": mean_ap(alone, truth),
                "share": float(support[source] / max(support.sum(), 1)) if scored.sources else None,
                "ap_without": ap_without(source) if scored.sources else None,
            }
        )
    return rows


def _gene_counts(known: np.ndarray, amounts: np.ndarray) -> dict[str, int]:
    return {
        "total": len(known),
        "known": int(known.sum()),
        "unknown": int((~known).sum()),
        "known_without_evidence": int((known & (amounts == 0)).sum()),
        "unknown_without_evidence": int((~known & (amounts == 0)).sum()),
    }


def _write_scores(path: Path, scores: np.ndarray, evidence: Evidence) -> None:
    table = pd.DataFrame(np.asfortranarray(scores), columns=evidence.terms, copy=False)
    table.insert(0, "gene", evidence.genes)
    with replacing(path) as partial:
        table.to_parquet(partial, index=False, use_dictionary=False)
