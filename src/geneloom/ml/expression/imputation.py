"""Inferring samples with a trained model, whichever genes each has, with an error for each sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.ml.expression.dataset import in_blocks
from geneloom.ml.expression.panel import Panel
from geneloom.ml.expression.reference import listed, unmapping
from geneloom.ml.expression.trained import TargetStatistics, TrainedModel
from geneloom.progress import say, track, warn

FEWEST_GENES = 3
"""With fewer, a sample's genes cannot be checked against each other."""
MOST_GENES = 2000
"""Inference reads all measured landmarks, and other genes up to this many in all; time is cubic in them."""
OWN_PANEL = 0.2
"""Samples with the same gaps get a panel of their own if they are this share of all."""
SIZE_STEP = 1.25
"""The other samples share a panel while their numbers of genes are within this factor."""
MOST_IMPUTED = 0.1
"""The share of its landmarks that a model of release 0.2.0 may lack: it cannot tell the error beyond."""


@dataclass(frozen=True)
class Imputed:
    """What `infer` gives. Matrices are samples by the model's `outputs`, in the units of the input."""

    values: np.ndarray
    """Measured values are as they were given. A sample that is not inferred has NaN for the others."""
    bounds: np.ndarray | None
    """The lower and the upper ends of the 90% intervals, as two matrices."""
    samples: pd.DataFrame
    """sample, expected_mae, held_out_mae, measured_genes and status."""
    genes: pd.DataFrame
    """gene, mae, mae_in_units, correlation, origin and held_out_mae."""


def infer(
    model: TrainedModel,
    values: np.ndarray,
    samples: Sequence[str],
    *,
    quantile: bool = False,
    intervals: bool = False,
) -> Imputed:
    """Infer the genes that were not measured.

    Args:
        values: Samples by `model.genes`, NaN where a gene was not measured.
        quantile: Map each sample onto the training platform, and its result back.
    """
    names, measured, outputs = np.asarray(samples, str), ~np.isnan(values), model.outputs
    if model.kept is None:
        _check_landmarks(measured[:, : len(model.landmarks)], names, np.array(model.landmarks))
    results = np.full((3 if intervals else 1, len(values), len(outputs)), np.nan, np.float32)
    expected, held_out = np.full((2, len(values)), np.nan)
    informative = np.zeros(len(values), bool)
    # For each gene, sums over the samples in which it is inferred: 1, expected and held-out MAE, correlation.
    sums = np.zeros((4, len(outputs)))

    for rows, columns in track(_panels(model, measured), "Inferring"):
        given = values[np.ix_(rows, columns)].astype(np.float32)
        panel = Panel(model, columns, np.isnan(given))
        reference, errors = panel.reference, panel.errors
        mapped = reference.normalised(given) if quantile else given
        filled, misfit = panel.filled(mapped)
        completed = np.where(np.isnan(mapped), reference.mean + filled.numpy() * reference.deviation, mapped)
        reference.check(completed, names[rows], len(values))
        factors, informative[rows] = errors.factors(misfit), errors.informative(misfit)

        for block in in_blocks(np.arange(len(rows))):
            here = rows[block]
            scores = panel.scores(filled[block]).numpy()[None, :, outputs]
            if intervals:
                half = factors[block, None] * errors.half_widths[outputs]
                scores = np.concatenate([scores, scores - half, scores + half])
            results[:, here] = np.maximum(model.mean[outputs] + scores * model.unit[outputs], model.floor)
            wanted = ~measured[np.ix_(here, outputs)]
            of_targets = wanted[:, : len(model.targets)]
            by_target = errors.by_gene[len(model.landmarks) :]
            held_out[here] = of_targets @ by_target / of_targets.sum(1).clip(min=1)
            wanted &= informative[here, None]
            count, by_gene = wanted.sum(0), errors.by_gene[outputs]
            correlation = np.where(count, errors.correlation[outputs], 0)
            sums += [count, factors[block] @ wanted * by_gene, count * by_gene, count * correlation]
        expected[rows] = factors * held_out[rows]
        for at, row in enumerate(rows) if quantile else ():
            results[:, row] = unmapping(completed[at], given[at])(results[:, row])

    results[:, ~informative] = np.nan
    np.copyto(results, values[:, outputs], where=measured[:, outputs], casting="same_kind")
    complete = measured[:, outputs].all(1)
    if (failed := ~informative & ~complete).any():
        warn(
            f"{failed.sum():,} of {len(values):,} samples cannot be inferred better than by the genes' "
            f"means, so their unmeasured genes are left empty: {listed(names[failed])}. Their measured genes "
            "are too few, or do not vary together as in training. Check that IDs and samples are in step "
            "with the values. For a new tissue or platform, use `geneloom expression adapt`."
        )
    about_samples = {
        "sample": names,
        "expected_mae": expected,
        "held_out_mae": held_out,
        "measured_genes": measured.sum(1),
        "status": np.select([complete, informative], ["measured", "inferred"], "not inferred"),
    }
    genes = _gene_table(model, sums, measured[:, outputs].all(0))
    return Imputed(results[0], results[1:] if intervals else None, pd.DataFrame(about_samples), genes)


def _gene_table(model: TrainedModel, sums: np.ndarray, always_measured: np.ndarray) -> pd.DataFrame:
    outputs = model.outputs
    expected, held_out, correlation = sums[1:] / np.where(sums[0] > 0, sums[0], np.nan)
    about = TargetStatistics(model.mean[outputs], model.deviation[outputs], expected, correlation)
    kinds = [always_measured, sums[0] == 0, outputs < len(model.landmarks)]
    origin = np.select(kinds, ["measured", "not inferred", "imputed"], "inferred")
    return about.table(model.targets + model.passed).assign(origin=origin, held_out_mae=held_out)


def _panels(model: TrainedModel, measured: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Groups of samples with like genes: their rows, and the columns from which they are inferred."""
    landmarks = len(model.landmarks)
    if model.kept is None:
        return [(np.arange(len(measured)), np.arange(landmarks))]
    counts, fewest = measured.sum(1), min(FEWEST_GENES, landmarks)
    if counts.max() < fewest:
        raise InputError(
            f"No sample has {fewest} of the model's genes, which are named like {listed(model.genes[:3])}. "
            "Use such IDs, or train with an aliases source that has yours."
        )
    _, pattern_of, sizes = np.unique(
        np.packbits(measured, 1), axis=0, return_inverse=True, return_counts=True
    )
    of_size = -1 - (np.log(counts.clip(min=1) / counts.max()) / -np.log(SIZE_STEP)).astype(int)
    keys = np.where(sizes[pattern_of] >= OWN_PANEL * len(measured), pattern_of, of_size)
    panels = []
    for key in np.unique(keys[counts >= fewest]):
        rows = np.flatnonzero((keys == key) & (counts >= fewest))
        seen = measured[rows].sum(0)
        own, others = np.flatnonzero(seen[:landmarks]), landmarks + np.flatnonzero(seen[landmarks:])
        most_often = others[np.argsort(-seen[others], kind="stable")[: max(MOST_GENES - len(own), 0)]]
        columns = np.concatenate([own, np.sort(most_often)])
        panels.append((rows[measured[np.ix_(rows, columns)].any(1)], columns))
    return panels


def _check_landmarks(measured: np.ndarray, samples: np.ndarray, landmarks: np.ndarray) -> None:
    """Name the landmarks that a model without kept samples will impute; refuse a sample that lacks many."""
    missing = ~measured
    allowed = max(int(MOST_IMPUTED * len(landmarks)), 1 if len(landmarks) >= 5 else 0)
    worst = missing.sum(1).argmax()
    if missing[worst].sum() > allowed:
        where = "" if (missing == missing[worst]).all() else f" in sample {samples[worst]}"
        raise InputError(
            f"{missing[worst].sum():,} of the model's {len(landmarks):,} landmarks are missing{where}: "
            f"{listed(landmarks[missing[worst]])}. A model of release 0.2.0 can impute at most {allowed}. "
            "Use the same kind of gene ID as in training, or train the model again to infer from any genes."
        )
    if missing.any():
        say(f"Missing landmarks, imputed from the others: {listed(landmarks[missing.any(0)], 100)}")
