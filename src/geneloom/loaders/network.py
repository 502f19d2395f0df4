"""Interaction networks, from a named format or from a list of edges."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from geneloom.errors import InputError, suggest
from geneloom.loaders.formats.choice import join_blocks, read_blocks
from geneloom.loaders.identifiers.translation import translate
from geneloom.loaders.plain.edges import read_edge_list
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table

NO_CHANNEL = "none"
_DIRECTED_TYPE = re.compile(
    r"(?i)_TF$|^(act|inh)(_|$)|^pd$"
    r"|(?<![a-z])(?<!co[-_ ])(activat|inhibit|repress|(up|down)?regulat|induc|synthes[ie]|(de)?phosphorylat)"
    r"(?!.*[ _-]by$)"
)
"""The types that have a direction, unless the file or the source says otherwise."""


def read_network(
    path: Path,
    source: BaseSource,
    *,
    directed: bool | Sequence[str] | None = None,
    types: Sequence[str] | None = None,
    channel: str | None = None,
    min_weight: float | None = None,
) -> Table:
    """Rows of source, target, type, weight and directed, filtered block by block; text is categorical.

    Args:
        directed: Whether every edge is, or the types that are.
        channel: The column of weights, by heading or number, or "none".
    """
    if channel is not None:
        weight: object = [] if channel == NO_CHANNEL else int(channel) if channel.isdigit() else channel
        source = source.model_copy(update={"fields": {**source.fields, "weight": weight}})
    listed = [*(types or ()), *(directed if isinstance(directed, Sequence) else ())]
    spellings = {name.lower(): name for name in listed}
    blocks, present = [], set()
    for table in read_blocks(path, source, read_edge_list):
        table = _with_directions(_respelled(table, spellings), directed)
        present |= set(table.rows["type"].cat.categories)
        if types is not None:
            table = table.without(~table.rows["type"].isin(types), "another type")
        blocks.append(_weighted(table, min_weight, path))
    for unknown in sorted(set(listed) - present):
        known = ", ".join(sorted(present - {""})[:20]) or "none"
        raise InputError(
            f"{path} has no interactions of type {unknown}.{suggest(unknown, present)} Its types: {known}."
        )
    return join_blocks(blocks, path)


def _respelled(table: Table, spellings: dict[str, str]) -> Table:
    """With each type in one letter case: that of `spellings`, which gains the commonest of each new type."""
    types = table.rows["type"]
    names = {name: spellings.setdefault(name.lower(), name) for name in types.value_counts().index}
    return replace(table, rows=table.rows.assign(type=translate(types, names)))


def _with_directions(table: Table, directed: bool | Sequence[str] | None) -> Table:
    rows = table.rows
    if directed is None and "directed" not in rows:
        directed = [name for name in rows["type"].cat.categories if _DIRECTED_TYPE.search(name)]
    if directed is not None:
        rows = rows.assign(directed=directed if isinstance(directed, bool) else rows["type"].isin(directed))
    return replace(table, rows=rows)


def _weighted(table: Table, min_weight: float | None, path: Path) -> Table:
    if min_weight is not None:
        if "weight" not in table.columns:
            others = f" Its unused columns: {', '.join(table.unused[:20])}." if table.unused else ""
            raise InputError(
                f"{path} has no column of weights, so `min_weight` has no effect.{others} Name the column "
                'with channel = "...", or remove `min_weight`.'
            )
        table = table.without(table.rows["weight"] < min_weight, "below min_weight")
    weights = table.rows["weight"]
    for line, weight in weights[(weights < 0) | np.isinf(weights)].items():
        raise InputError(
            f"{path}, line {line}: the weight {weight:g} ({table.columns['weight']}) is "
            f"{'infinite' if np.isinf(weight) else 'negative'}. Weights must be finite and positive: set "
            'min_weight = 0 to leave negative ones out, or choose another `channel`, or channel = "none".'
        )
    table = table.without(weights.isna(), "no weight")
    table = table.without(table.rows["weight"] == 0, "weight 0")
    return replace(table, rows=table.rows.reset_index(drop=True))


def distinct_edges(table: Table) -> Table:
    """No self-loops, and one row for each source, target and type: the heaviest, as the file first has it."""
    nodes = sorted({*table.rows["source"].cat.categories, *table.rows["target"].cat.categories})
    rows = table.rows.assign(
        **{end: table.rows[end].cat.set_categories(nodes) for end in ("source", "target")}
    )
    table = replace(table, rows=rows).without(rows["source"] == rows["target"], "a self-loop")
    rows = table.rows
    first, second, kind = (rows[name].cat.codes.to_numpy() for name in ("source", "target", "type"))
    directed, kinds = rows["directed"].to_numpy(), len(rows["type"].cat.categories)

    def keys(start: np.ndarray, end: np.ndarray, kind: np.ndarray) -> np.ndarray:
        return (start.astype(np.int64) * len(nodes) + end) * kinds + kind

    unordered = keys(np.minimum(first, second), np.maximum(first, second), kind)
    if directed.any():
        # An undirected edge already holds both directions.
        directed = directed & ~np.isin(unordered, unordered[~directed])
        unordered[directed] = keys(first[directed], second[directed], kind[directed])
    order = np.argsort(unordered, kind="stable")
    starts = np.flatnonzero(np.diff(unordered[order], prepend=-1))
    weights = np.maximum.reduceat(rows["weight"].to_numpy()[order], starts) if len(rows) else np.empty(0)
    kept = order[starts]
    return table.keeping(rows.iloc[kept].assign(weight=weights, directed=directed[kept]), "listed before")
