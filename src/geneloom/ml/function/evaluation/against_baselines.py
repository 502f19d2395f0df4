"""A model beside the baselines, and what each layer is worth to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from geneloom.ml.function.contributions import STEP
from geneloom.ml.function.evaluation.baselines import NeighbourVoting, NormalisedLayer, build_baselines
from geneloom.ml.function.evaluation.crossfit import cross_fit
from geneloom.ml.function.evaluation.metrics import mean_ap, measure
from geneloom.ml.function.inputs import Evidence, Labels, Scored
from geneloom.ml.kernels.compiled import on_all_cores, spans

_PAIRS_AT_ONCE = 2**17


def against_baselines(
    evidence: Evidence,
    labels: Labels,
    model: str,
    held_out: Mapping[str, np.ndarray],
    masks: Mapping[str, list[np.ndarray]],
    networks: Mapping[str, NormalisedLayer],
    seed: int,
    device: str,
) -> tuple[dict[str, dict[str, Any]], pd.DataFrame]:
    """Summaries by split and model, and the table of metrics.tsv, for the splits that `masks` has."""
    truth, groups = labels.matrix[labels.known], evidence.groups[labels.known]
    summaries: dict[str, dict[str, Any]] = {split: {} for split in masks}
    tables: dict[str, list[pd.DataFrame]] = {split: [] for split in masks}

    def record(name: str, by_split: list[np.ndarray]) -> None:
        for split, scores in zip(masks, by_split, strict=True):
            table, summaries[split][name] = measure(scores, truth, groups)
            keys = pd.DataFrame({"split": split, "model": name, "term": evidence.terms})
            tables[split].append(keys.join(table))

    record(model, [held_out[split] for split in masks])
    for name, baseline in build_baselines(list(networks.values()), len(evidence.genes), seed, device).items():
        record(name, [s.scores for s in cross_fit(baseline, evidence, labels, list(masks.values()), name)])
    return summaries, pd.concat([table for split in masks for table in tables[split]])


def layer_worth(
    evidence: Evidence,
    labels: Labels,
    scored: Scored,
    networks: Mapping[str, NormalisedLayer],
    masks: list[np.ndarray],
) -> list[dict[str, Any]]:
    """For each layer and transfer: what it achieves alone, and what it adds to the held-out scores."""
    known = np.flatnonzero(labels.known)
    truth = labels.matrix[known]
    genes, terms = labels.matrix.nonzero()
    support = np.maximum(scored.steps[genes, :, terms], 0).sum(axis=0)

    def ap_without(source: int) -> float:
        without = np.empty((len(known), truth.shape[1]), np.float32)

        def take_out(span: slice) -> None:
            scores, steps = scored.scores[known[span]], scored.steps[known[span], source]
            without[span] = scores / (scores + (1 - scores) * np.exp(steps * np.float32(STEP)))

        on_all_cores(take_out, spans(len(known), max(_PAIRS_AT_ONCE // truth.shape[1], 1)))
        return mean_ap(without, truth)

    rows = []
    for source, name in enumerate([*evidence.layers, *evidence.transfers]):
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
