"""An expression source that names a model: the genes that it infers join those that were measured."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.spec import Scale
from geneloom.loaders.table import Table
from geneloom.loaders.tables.matrix import Matrix
from geneloom.ml.expression.model_folder import load_model
from geneloom.sources import abundance
from geneloom.sources.model_input import ModelInput, resolver_of

LEAST_RELIABILITY = 0.5
"""Below this correlation a profile is mostly error, and would take better genes' places as a neighbour."""
MOST_FAILED = 0.5
"""A gene that lacks more of its samples than this gets no neighbours."""
INTERVAL_DEVIATIONS = 3.29
"""The width of a normal distribution's central 90%."""
_RELIABILITY = ""
"""The column that carries a row's reliability while IDs are resolved. No sample can have this name."""


def with_inferred_genes(table: Table, scale: Scale, folder: Path, quantile: bool, where: object) -> Table:
    """A source's rows on a log scale, and below them the genes that it lacks and the model infers well."""
    model = load_model(folder)
    resolver, totals = resolver_of(model.genes, model.aliases), np.nansum(abundance.values_of(table), axis=0)
    renamed = table.rows.assign(gene=[resolver.find(name) or name for name in table.rows["gene"]])
    table = abundance.one_row_each(replace(table, rows=renamed), abundance.adds_up(table, scale))
    samples, genes = table.rows.columns.drop("gene").tolist(), table.rows["gene"].tolist()
    values = abundance.values_of(table).T
    try:
        if scale == "counts":
            abundance.require_reads(totals, samples, where)
            given = ModelInput.of(model, [Matrix(values, samples, genes)])
            per_unit = given.per_unit() if model.scale == "counts" else totals[:, None] / 1e6
            values = abundance.logarithms(values, per_unit)
        elif scale == "linear":
            values = abundance.logarithms(values)
        given = ModelInput.of(model, [Matrix(values, samples, genes)])
        result = given.inferred(quantile=quantile, intervals=True)
    except InputError as error:
        remedy = str(error).replace("use --quantile", "set quantile = true")
        raise InputError(f"{where}, read by the model {folder}: {remedy}") from None

    assert result.bounds is not None
    done, new = (result.samples["status"] == "inferred").to_numpy(), given.columns[model.outputs] < 0
    failed = (result.samples["status"] == "not inferred").mean()
    if failed > MOST_FAILED:
        raise InputError(
            f"{where}: the model {folder} infers {failed:.0%} of its samples no better than the genes' means "
            "do. Adapt the model to this tissue or platform, or take `model` out of the source."
        )
    reliability = np.zeros(len(new))
    if done.any():
        # The truth is the inferred value plus an error that is independent of it.
        signal = result.values[done].var(0)
        noise = np.square((result.bounds[1] - result.bounds[0])[done] / INTERVAL_DEVIATIONS).mean(0)
        reliability = np.sqrt(signal / (signal + noise + np.finfo(np.float32).tiny))
    kept = new & (reliability >= LEAST_RELIABILITY)
    rows = pd.DataFrame(np.vstack([values.T, result.values.T[kept]]), columns=samples)
    rows.insert(0, "gene", [*genes, *result.genes["gene"][kept]])
    rows[_RELIABILITY] = np.concatenate([np.full(len(genes), np.nan), reliability[kept]])
    note = (
        f"The model inferred {new.sum():,} genes from {(given.columns >= 0).sum():,} measured ones, with an "
        f"expected MAE of {result.samples['expected_mae'].mean():.2f} z-scores. The {kept.sum():,} that "
        f"should correlate with their true values at {LEAST_RELIABILITY} or more in these samples are used."
    )
    transformed = [] if scale == "log" else [abundance.TRANSFORMS[scale]]
    table = replace(table, rows=rows, read=table.read + int(kept.sum()), names=None, scale="log")
    return table.noting(*transformed, note)


def with_reliability_apart(table: Table) -> Table:
    """Once IDs are genes: one row for each, a measured one before an inferred one, and `reliability` set."""
    rows = table.rows.sort_values(_RELIABILITY, ascending=False, na_position="first", kind="stable")
    table = table.keeping(rows.drop_duplicates("gene").sort_values("gene"), "another row of the gene")
    reliability = table.rows.set_index("gene")[_RELIABILITY].dropna().rename("reliability")
    return replace(table, rows=table.rows.drop(columns=_RELIABILITY), reliability=reliability)


def weighted_by_reliability(edges: pd.DataFrame, reliability: pd.Series) -> pd.DataFrame:
    """Edges with `inferred` set, and their weight times the reliability of each inferred end."""
    if edges.empty:
        return edges
    ends = [edges[end].map(reliability).astype(float) for end in ("start", "end")]
    weight = edges["weight"] * ends[0].fillna(1) * ends[1].fillna(1)
    return edges.assign(weight=weight, inferred=ends[0].notna() | ends[1].notna())
