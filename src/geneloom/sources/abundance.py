"""From an expression file's values to one row a gene, on a logarithmic scale."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.isoforms import TRANSCRIPT_ACCESSION
from geneloom.loaders.identifiers.resolver import stems
from geneloom.loaders.spec import Scale
from geneloom.loaders.table import Table
from geneloom.loaders.tables.matrix import scale_of

TRANSFORMS = {"counts": "Counts became log2(1 + CPM).", "linear": "Values became log2(1 + value)."}
WHOLE_SHARE = 0.25
"""Estimated counts are whole where reads map to one place. Of values with one decimal, only 0.1 are."""
DEPTH_RATIO = 3.0
"""The totals of normalised samples do not differ by this factor."""
GENOME_WIDE = 1000
"""With this many genes either sign of counts is enough. A few genes may show one by chance."""


def values_of(table: Table) -> np.ndarray:
    """Genes by samples."""
    return table.rows.drop(columns="gene").to_numpy()


def apparent_scale(values: np.ndarray) -> Scale:
    """As `scale_of`, but the counts that Salmon, kallisto and RSEM estimate are counts too.

    >>> apparent_scale(np.array([[120, 3.5], [7, 880.25]])), apparent_scale(np.array([[120.1, 3.5]]))
    ('counts', 'linear')
    """
    scale = scale_of(values)
    if scale != "linear" or np.nanmin(values) < 0 or _are_per_million(values):
        return scale
    positive, totals = values[values > 0], np.nansum(values, axis=0)
    signs = (
        np.mean(positive == positive.round()) >= WHOLE_SHARE,
        totals.max() > DEPTH_RATIO * totals.min() > 0,
    )
    return "counts" if (any(signs) if len(values) >= GENOME_WIDE else all(signs)) else "linear"


def _are_per_million(values: np.ndarray) -> bool:
    return bool(np.allclose(np.nansum(values, axis=0), 1e6, rtol=0.01))


def adds_up(raw: Table, scale: Scale) -> bool:
    """Whether several rows of a gene are parts of it, as transcripts are, and not repeats, as probes are."""
    if scale != "linear":
        return scale == "counts"
    ids = raw.rows["gene"]
    sample = ids.iloc[:: len(ids) // 1000 + 1].tolist()
    transcripts = sum(len(list(stems(name))) > 1 or bool(TRANSCRIPT_ACCESSION.match(name)) for name in sample)
    return (
        raw.scale == "linear"
        or _are_per_million(values_of(raw))
        or (ids.is_unique and transcripts > len(sample) / 2)
    )


def one_row_each(table: Table, summed: bool) -> Table:
    """One row a gene, in order: the sum of its rows, or else the one with the highest mean."""
    table = table.without(table.rows.drop(columns="gene").isna().all(axis=1), "no values")
    rows = table.rows.reset_index(drop=True)
    if rows["gene"].is_unique:
        return table
    if summed:
        sums = rows.groupby("gene", sort=False).sum(min_count=1).copy().reset_index()
        return table.keeping(sums, "added to another row of the gene")
    highest = rows.drop(columns="gene").mean(axis=1).groupby(rows["gene"], sort=False).idxmax()
    return table.keeping(rows.loc[highest], "a weaker probe or isoform of the gene")


def logarithms(values: np.ndarray, per_unit: np.ndarray | float = 1) -> np.ndarray:
    """log2(1 + value), of values in units such as a sample's reads per million."""
    return np.log2(1 + (values / per_unit).clip(0))


def require_reads(totals: np.ndarray, samples: list[str], where: object) -> None:
    """Refuse counts of which a sample has none."""
    if (totals <= 0).any():
        raise InputError(f"{where}: the sample {samples[totals.argmin()]} has no reads. Remove it.")


def on_log_scale(table: Table, scale: Scale, totals: np.ndarray, where: object) -> Table:
    """Counts as log2(1 + CPM), other linear values as log2(1 + value).

    Args:
        totals: Each sample's sum, taken before any gene was dropped.
    """
    if scale == "log":
        return table
    samples, values = table.rows.columns.drop("gene"), values_of(table)
    if scale == "counts":
        require_reads(totals, samples.tolist(), where)
    logs = logarithms(values, totals / 1e6 if scale == "counts" else 1)
    rows = pd.concat([table.rows["gene"], pd.DataFrame(logs, table.rows.index, samples)], axis=1)
    table = replace(table, rows=rows).noting(TRANSFORMS[scale])
    return table.without(~(values > 0).any(axis=1), "never expressed")
