"""From an expression table to each gene's nearest genes, by DTW or by correlation."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.spec import ALL_SAMPLES, NEIGHBOURS
from geneloom.loaders.table import Table

MIN_TIMES = 3
MIN_SAMPLES = 3


class Comparison(Protocol):
    """The settings of an expression source that say how its genes are compared."""

    @property
    def similarity(self) -> str | None: ...
    @property
    def neighbours(self) -> int: ...
    @property
    def complete(self) -> bool: ...


class Courses(NamedTuple):
    """The time courses of one condition: genes by times, its series side by side."""

    genes: np.ndarray
    values: np.ndarray
    lengths: list[int]


def measure(name: str, source: Comparison, table: Table) -> str:
    """How a source's genes are compared: "dtw", "correlation" or "none"."""
    samples = _samples(table)
    timed = samples["time"].notna().all()
    fewest = samples.groupby(["condition", "series"])["time"].nunique().min()
    chosen = source.similarity or ("dtw" if timed and fewest >= MIN_TIMES else "correlation")
    if chosen == "dtw" and not timed:
        untimed = samples["sample"][samples["time"].isna()].iloc[0]
        raise InputError(
            f"sources.{name}: DTW needs a time for each sample, and {untimed} "
            'has none. Give `columns` or `samples`, or set similarity = "correlation".'
        )
    if chosen == "correlation" and len(samples) < MIN_SAMPLES:
        raise InputError(f"sources.{name} has {len(samples)} samples, and a correlation needs {MIN_SAMPLES}.")
    if source.complete and chosen != "dtw":
        raise InputError(f"sources.{name}: `complete` is for DTW, and these samples form no time course.")
    if chosen == "none" and source.neighbours != NEIGHBOURS:
        raise InputError(f'sources.{name}: similarity = "none" links no genes. Remove `neighbours`.')
    return chosen


def conditions(name: str, source: Comparison, table: Table) -> list[str]:
    """The conditions that each get neighbours of their own."""
    per_measure = {"dtw": sorted(set(_samples(table)["condition"])), "correlation": [ALL_SAMPLES], "none": []}
    return per_measure[measure(name, source, table)]


def courses(table: Table, condition: str) -> Courses:
    """Replicates averaged and times in numeric order, without the genes that never change."""
    samples = _samples(table).query("condition == @condition")
    points = samples.groupby(["series", "time"])["sample"]
    values = np.column_stack([table.rows[names.tolist()].mean(axis=1) for _, names in points])
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    lengths = samples.groupby("series")["time"].nunique().tolist()
    return Courses(table.rows["gene"].to_numpy(object)[varies], values[varies], lengths)


def neighbour_edges(name: str, source: Comparison, table: Table, device: str) -> pd.DataFrame:
    """start, end, condition and weight: the inverse DTW distance, or a positive correlation."""
    from geneloom.ml.correlation import correlation_neighbours
    from geneloom.ml.dtw import dtw_neighbours, dtw_weights

    parts = []
    for condition in conditions(name, source, table):
        if measure(name, source, table) == "dtw":
            genes, values, lengths = courses(table, condition)
            k = _possible(name, source, len(genes))
            nearest, distances = dtw_neighbours(values, k, lengths=lengths, device=device)
            weights = dtw_weights(distances)
        else:
            values = table.rows.drop(columns="gene").to_numpy(np.float32)
            # Genes detected in one and the same sample alone would correlate perfectly.
            seen = (values > np.fmin.reduce(values, axis=1, keepdims=True)).sum(axis=1) >= MIN_SAMPLES - 1
            genes = table.rows["gene"].to_numpy(object)[seen]
            nearest, weights = correlation_neighbours(values[seen], _possible(name, source, len(genes)))
        row, place = np.nonzero((nearest >= 0) & (weights > 0))
        ends = {"start": genes[row], "end": genes[nearest[row, place]]}
        parts.append(
            pd.DataFrame({**ends, "condition": condition, "weight": weights[row, place].astype(float)})
        )
    return pd.concat(parts) if parts else pd.DataFrame(columns=["start", "end"])


def _possible(name: str, source: Comparison, genes: int) -> int:
    if genes < 2:
        raise InputError(
            f"sources.{name}: fewer than two genes vary across its samples, so none has a neighbour."
        )
    return min(source.neighbours, genes - 1)


def _samples(table: Table) -> pd.DataFrame:
    assert table.samples is not None
    named = table.samples[["condition", "series"]].astype("string").replace("", pd.NA).fillna(ALL_SAMPLES)
    return table.samples[["sample", "time"]].join(named)
