"""Interaction networks: CKN, STRING, BioGRID, SIF and edge lists."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError, suggest
from geneloom.loaders.identifiers.translation import translate
from geneloom.loaders.spec import Network
from geneloom.loaders.table import MISSING, Table, name_table, stack
from geneloom.loaders.tables.cells import Grid, stream_grids
from geneloom.loaders.tables.layout import NUMBER, plain

_NODE = "(protein|gene|node|locus|interactor|id|symbol|preferredname|itemid)(id)?"
_SOURCE = (f"{_NODE}[1a](id)?", "regulator|tf|transcriptionfactor", "(source|from)(gene|node)?(id)?|bait")
_TARGET = (f"{_NODE}[2b](id)?", "(target|to)(gene|node)?(id)?|prey")
_TYPE = ("experimentalsystemtype", "(interaction|edge)?type|interaction|relation(ship)?|mode")
_WEIGHT = ("combined.*", "(edge)?weight", "score|confidence")
_NOT_WEIGHT = r".*(rank|p(val|adj)|[eq]val|fdr|pmid|pubmed|year|tax|id$|dist|^p$|directed).*"
_SIF_TYPE = "p[pdrm]|rc|cr|gl|mp|interacts.*|binding"
_DIRECTED = re.compile(r"(?i)_TF$|^(act|inh|repress|pd$|synthesis|phosphoryl|induc)|regulat")


@dataclass(frozen=True)
class _Columns:
    source: int
    target: int
    type: int | None = None
    weight: int | None = None
    fans_out: bool = False
    """SIF lists any number of targets on a line."""


def read_network(path: Path, source: Network) -> Table:
    """Rows of source, target, type, weight and directed, filtered block by block; text is categorical."""
    blocks, columns, types = [], None, set()
    for grid in stream_grids(path, source):
        columns = columns or _find_columns(grid, source)
        table = _read_block(grid, columns, source)
        types |= set(table.rows["type"].cat.categories)
        if source.types is not None:
            table = table.without(~table.rows["type"].isin(source.types), "another type")
        if source.min_weight is not None:
            table = table.without(table.rows["weight"] < source.min_weight, "below min_weight")
        blocks.append(table)
    for unknown in sorted(set(source.types or ()) - types):
        known = ", ".join(sorted(types - {""})[:20]) or "none"
        raise InputError(
            f"{path} has no interactions of type {unknown}.{suggest(unknown, types)} Its types: {known}."
        )
    return stack(blocks)


def _find_columns(grid: Grid, source: Network) -> _Columns:
    if not grid.header and not grid.chosen and _is_sif(grid):
        return _Columns(0, 2, type=1, fans_out=True)
    kind = grid.optional("type", *_TYPE)
    first = grid.column("source", "entrezgeneinteractora", *_SOURCE, default=0)
    second = grid.column(
        "target", "entrezgeneinteractorb", *_TARGET, default=2 if kind == 1 else int(first != 1)
    )
    rest = [column for column in range(min(grid.width, 50)) if column not in (first, second, kind)]
    numeric = [column for column in rest if grid.share(column, NUMBER) > 0.5]
    if second in (first, grid.find(*_WEIGHT)) or grid.share(second, r"[-+]?\d*[.,]\d+") > 0.5:
        raise InputError(
            f"{grid.path} has no second column of genes. List one interaction on each row, "
            'or name the columns: fields = { source = "...", target = "..." }.'
        )
    if grid.header:
        scores = [
            at
            for at in numeric
            if at < len(grid.header)
            and not re.match(_NOT_WEIGHT, plain(grid.header[at]))
            and grid.share(at, r"[01]([.,]0)?") < 1
        ]
        weight = grid.find(*_WEIGHT)
        if _is_biogrid(grid):
            weight = None  # Its scores come from different studies, on different scales.
        elif weight is None and len(scores) == 1:
            weight = scores[0]
    else:
        weight = numeric[0] if numeric else None
        if kind is None and 2 in rest and 2 not in numeric:
            kind = 2
    if source.channel:
        weight = grid.named(int(source.channel) if source.channel.isdigit() else source.channel)
    return _Columns(first, second, kind, weight)


def _is_sif(grid: Grid) -> bool:
    """Whether the second column holds types and the third holds nodes."""
    if ".sif" in grid.path.name.lower() or (grid.width > 2 and grid.share(1, _SIF_TYPE) == 1):
        return True
    if grid.width < 3 or grid.share(2, NUMBER) > 0.5:
        return False
    first, second, third = (set(grid.text(column).unique()) - {""} for column in range(3))
    return (
        not first & second
        and len(second) < len(third)
        and (bool(first & third) or grid.share(1, r"\D+") == 1)
    )


def _is_biogrid(grid: Grid) -> bool:
    return grid.find("officialsymbolinteractora") is not None


def _read_block(grid: Grid, columns: _Columns, source: Network) -> Table:
    untyped = pd.Series(pd.Categorical([""]).repeat(len(grid)), grid.lines)
    types = untyped if columns.type is None else _types(grid, columns.type).astype("category")
    if source.types:
        asked = {name.lower(): name for name in source.types}
        types = translate(types, {name: asked.get(name.lower(), name) for name in types.cat.categories})
    edges = pd.DataFrame(
        {"source": grid.labels(columns.source), "target": grid.labels(columns.target), "type": types}
    )
    edges["weight"] = 1.0 if columns.weight is None else _weights(grid, columns.weight)
    edges["directed"] = _directions(grid, types) if source.directed is None else source.directed
    if columns.fans_out:
        targets = grid.onward(columns.target)
        edges = edges.loc[targets.index].assign(target=targets.array)
    table = Table(
        edges.astype({"source": "category", "target": "category"}).reset_index(drop=True), len(edges)
    )
    if columns.weight is not None and grid.header:
        table = table.noting(f"The weight is column {grid.header[columns.weight]}.")
    if _is_biogrid(grid):
        table = _with_biogrid_names(table, grid, columns)
    table = table.without(table.rows["weight"].isna(), "no weight")
    return table.without(table.rows["weight"] == 0, "weight 0")


def _types(grid: Grid, column: int) -> pd.Series:
    types = grid.text(column)
    effects, regulates = grid.maybe("effect", "effect"), grid.maybe("regulation", "istfregulation")
    if effects is not None and regulates is not None:
        # CKN v2 splits what v1 calls act_TF, inh_TF and unk_TF over two columns.
        types = types.mask(_is_true(regulates), effects + "_TF")
    return types.mask(types.isin(MISSING), "")


def _is_true(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(["1", "1.0", "true", "t", "yes", "y", "directed"])


def _directions(grid: Grid, types: pd.Series) -> pd.Series | bool:
    if (flags := grid.maybe("directed", "(is)?directed|isdirectional")) is not None:
        return _is_true(flags)
    if grid.find(_SOURCE[1]) is not None:
        return True
    return types.isin([name for name in types.cat.categories if _DIRECTED.search(name)])


def _weights(grid: Grid, column: int) -> np.ndarray:
    weights = grid.numbers(column)[:, 0]
    wrong = np.flatnonzero((weights < 0) | np.isinf(weights))
    if len(wrong):
        weight = weights[wrong[0]]
        raise InputError(
            f"{grid.path}, line {grid.lines[wrong[0]]}: the weight {weight:g} is "
            f"{'infinite' if np.isinf(weight) else 'negative'}. Weights must be finite and positive: "
            "remove such rows, use absolute values, or choose another column with `channel`."
        )
    return weights


def _with_biogrid_names(table: Table, grid: Grid, columns: _Columns) -> Table:
    headings = {"systematic name": "systematicname", "symbol": "officialsymbol", "Entrez ID": "entrezgene"}
    first = grid.find("systematicnameinteractora")
    if first is None or grid.text(first).isin(MISSING).mean() > 0.2:
        headings = {"symbol": headings.pop("symbol"), **headings}
    names = []
    for side, column in (("a", columns.source), ("b", columns.target)):
        fields = {
            label: grid.maybe(label, f"{heading}interactor{side}") for label, heading in headings.items()
        }
        names.append(
            name_table(grid.text(column), {k: cells for k, cells in fields.items() if cells is not None})
        )
    first_taxon, second_taxon = (grid.maybe("organism", f"organism(id)?interactor{side}") for side in "ab")
    if first_taxon is not None and second_taxon is not None:
        table = table.without(first_taxon != second_taxon, "between two species")
    return replace(table, names=pd.concat(names).drop_duplicates())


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
