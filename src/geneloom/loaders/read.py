"""One source, from its files to a tidy table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from geneloom.errors import InputError
from geneloom.loaders.aliases import distinct_aliases, read_aliases
from geneloom.loaders.annotations import read_annotations
from geneloom.loaders.citations import read_citations
from geneloom.loaders.domains import read_domains
from geneloom.loaders.expression import collapse, measure, read_expression
from geneloom.loaders.homologs import read_homologs
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.identifiers.translation import choose_names, date_notes, ids_of, resolve
from geneloom.loaders.network import distinct_edges, read_network
from geneloom.loaders.ontology import read_ontology
from geneloom.loaders.positions import gene_spans, read_positions
from geneloom.loaders.spec import Expression, Source
from geneloom.loaders.table import Table, stack

_READERS: dict[str, Callable[[Path, Any], Table]] = {
    "annotations": read_annotations,
    "ontology": read_ontology,
    "homologs": read_homologs,
    "citations": read_citations,
    "network": read_network,
    "positions": read_positions,
    "aliases": read_aliases,
    "domains": read_domains,
}
_COLUMNS = {
    "annotations": (["gene", "term", "evidence"], ["date"]),
    "ontology": (["term"], ["name", "namespace"]),
    "homologs": (["group", "gene", "homolog", "species", "homolog_species"], []),
    "citations": (["gene", "article"], ["year"]),
    "domains": (["gene", "domain"], ["name"]),
}
"""The columns that make a row distinct, and the others."""


def read_files(source: Source, paths: Sequence[Path], sheets: Sequence[Path], genes: Resolver) -> Table:
    """A source's rows with the files' own IDs. `genes` helps to tell which way a matrix lies."""
    if isinstance(source, Expression):
        return read_expression(paths, sheets, source, genes)
    tables = [_READERS[source.kind](path, source) for path in paths]
    if len({"group" in table.rows for table in tables}) > 1:
        raise InputError(
            f"{paths[0]} and the source's other files mix groups and pairs. Make them two sources."
        )
    return stack(tables)


def tidy(table: Table, kind: str) -> Table:
    """Distinct rows in a fixed order, once the IDs are genes."""
    if kind == "network":
        table = distinct_edges(table)
        texts = {name: _as_text(table.rows[name]) for name in ("source", "target", "type")}
        table = replace(table, rows=table.rows.assign(**texts))
    elif kind == "positions":
        table = gene_spans(table)
    elif kind == "aliases":
        table = distinct_aliases(table)
    elif kind in _COLUMNS:
        keys, others = ([name for name in names if name in table.rows] for names in _COLUMNS[kind])
        rows = table.rows[keys + others]
        rows = rows.fillna({name: "" for name in ("evidence", "date", "name") if name in rows})
        table = table.keeping(rows.sort_values(keys + others).drop_duplicates(keys), "listed before")
    return replace(table, rows=table.rows.reset_index(drop=True))


def _as_text(labels: pd.Series) -> pd.Series:
    """A categorical column as plain text, without a Python string for each row on the way."""
    return pd.Series(labels.cat.categories.array.take(labels.cat.codes.to_numpy()), labels.index)


def require_rows(table: Table, where: object) -> None:
    """Refuse a source of which nothing is left."""
    if table.rows.empty:
        reasons = "; ".join(f"{count} {reason}" for reason, count in table.dropped.items()) or "it has none"
        raise InputError(
            f"{where}: no row can be used ({reasons}). Check the file, its kind and the source's options."
        )


def inspect_file(path: Path, kind: str, **options: Any) -> Table:
    """One file read with no study around it; expression values stay on the file's scale.

    Args:
        options: Keys of a source in the study file.
    """
    source: Source = TypeAdapter(Source).validate_python({"kind": kind, "path": str(path), **options})
    table, _ = choose_names(read_files(source, [Path(path)], [], Resolver()), Resolver())
    table, unmatched = resolve(table, Resolver.learn([ids_of(table)]))
    if isinstance(source, Expression):
        scale, _ = measure(table, source)
        table = collapse(table, scale).noting(f"The values look {'like ' * (scale == 'counts')}{scale}.")
    if kind == "annotations":
        table = replace(table, rows=table.rows[["gene", "term"]])
    table = tidy(table, kind)
    require_rows(table, path)
    return table.noting(*date_notes(unmatched))
