"""Putting genes in place of the IDs in a table, and keeping account of the IDs that have none."""

from __future__ import annotations

import string
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from geneloom.loaders.identifiers.resolver import DATE_REASON, Resolver, looks_like_locus, series_of
from geneloom.loaders.table import Table

_FORMS = str.maketrans(string.ascii_letters + string.digits, "A" * 52 + "9" * 10)

Unmatched = dict[str, str]
"""The reason, by ID."""


def gene_columns(rows: pd.DataFrame) -> list[str]:
    """The columns that hold genes."""
    if "gene" not in rows:
        return [name for name in ("source", "target") if name in rows]
    # A matrix's columns of numbers are samples, whatever their names.
    is_paired = "homolog" in rows.columns[:2] and not pd.api.types.is_numeric_dtype(rows["homolog"])
    return ["gene", "homolog"] if is_paired else ["gene"]


def ids_of(table: Table) -> set[str]:
    """The distinct IDs in a table's gene columns."""
    return {name for column in gene_columns(table.rows) for name in table.rows[column].unique().tolist()}


def translate(cells: pd.Series, mapping: Mapping[str, str | None]) -> pd.Series:
    """Cells through a mapping, NaN where it has nothing; a categorical column stays one."""
    codes, ids = pd.factorize(cells)
    genes = pd.Categorical([mapping.get(name) for name in ids.tolist()])
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return pd.Series(genes.take(codes), cells.index)
    return pd.Series(genes.categories.array.take(genes.codes[codes], allow_fill=True), cells.index)


def resolve(table: Table, resolver: Resolver) -> tuple[Table, Unmatched]:
    """The table with genes for IDs, less the rows with an ID that names no gene."""
    genes = {name: resolver.find(name) for name in ids_of(table)}
    unmatched = {name: resolver.reason(name) for name, gene in genes.items() if gene is None}
    columns = gene_columns(table.rows)
    for reason in sorted(set(unmatched.values())):
        ids = [name for name, own in unmatched.items() if own == reason]
        table = table.without(np.any([table.rows[column].isin(ids) for column in columns], axis=0), reason)
    rows = table.rows.assign(**{column: translate(table.rows[column], genes) for column in columns})
    names = table.names
    if names is not None:
        names = names.assign(id=translate(names["id"], genes)).dropna(subset="id")
    return replace(table, rows=rows, names=names), unmatched


def choose_names(
    table: Table, resolver: Resolver, unfit: Collection[str] = (), keep: bool = False
) -> tuple[Table, Unmatched]:
    """Of the several names that a file gives each gene, use the sort that the study's genes have.

    One field is chosen for the whole file, because one gene's synonym is often another gene's symbol; only
    systematic IDs are taken from the other fields. A record that names several loci counts for each.

    Args:
        unfit: Fields that are not to be chosen.
        keep: Whether the table keeps its `names`, which are then by gene.
    """
    if table.names is None:
        return table, {}
    ids = ids_of(table)
    names = table.names[table.names["id"].isin(ids) & ~table.names["field"].isin(unfit)]
    is_blind = not (resolver.pattern or resolver.known)
    recognise = looks_like_locus if is_blind else resolver.recognise
    names = names.assign(
        gene=translate(names["name"], {name: recognise(name) for name in names["name"].unique().tolist()})
    )
    found = names.dropna(subset="gene")
    if is_blind:
        # Among thousands of loci, one that is alone in its series is a typing error.
        series = found["gene"].map(series_of)
        found = found[series.map(series.value_counts()) > len(found) / 10_000]
    fields = [field for field in table.names["field"].unique().tolist() if field not in unfit]
    hits = found.groupby("field")["id"].nunique().reindex(fields, fill_value=0)
    if hits.empty or hits.max() <= (len(ids) / 2 if is_blind else 0):
        best, found = fields[0] if fields else "", found[:0]
    else:
        best = hits.idxmax()
        found = found[(found["field"] == best) | found["gene"].str.contains(r"\D\d{3}")]
        rank = found["field"].map({field: place for place, field in enumerate(fields)})
        forms = found["gene"].map(_form)
        if "999" in (usual := forms.mode()[0]) and not resolver.pattern:
            # Another source may list a symbol as if it were a gene; the record's locus still comes first.
            rank += len(fields) * (forms != usual)
        found = found[rank == rank.groupby(found["id"]).transform("min")]
    chosen = found[["id", "gene"]].drop_duplicates()

    # Genes that no other source lists are genes all the same, under their name in that field.
    rest = names[names["field"] == best]
    if len(found) and not is_blind:
        forms = found["gene"].drop_duplicates().map(_form)
        if forms.str.contains("999").mean() > 0.9:
            rest = rest[rest["name"].map(_form).isin(set(forms))]
    if not len(found) or rest["id"].duplicated().mean() < 0.05:
        rest = rest[~rest["id"].isin(chosen["id"])].drop_duplicates("id")
        chosen = pd.concat([chosen.astype(str), pd.DataFrame({"id": rest["id"], "gene": rest["name"]})])
    nameless = ids - set(chosen["id"].tolist())
    reason = "none of its names is a gene of the species"
    kept = table.names.merge(chosen.astype(str)) if keep else None
    if kept is not None:
        kept = kept.assign(id=kept.pop("gene"))
    return _rename(replace(table, names=kept), chosen, nameless, reason), dict.fromkeys(nameless, reason)


def _form(identifier: str) -> str:
    """What systematic IDs share: AAA999A for YAL001C."""
    return identifier.translate(_FORMS)


def _rename(table: Table, chosen: pd.DataFrame, nameless: set[str], reason: str) -> Table:
    for column in gene_columns(table.rows):
        table = table.without(table.rows[column].isin(nameless), reason)
        rows = table.rows
        pairs = pd.DataFrame({"id": rows[column].astype(str).array, "row": np.arange(len(rows))}).merge(
            chosen
        )
        genes = pairs["gene"].astype("category" if rows[column].dtype == "category" else str)
        renamed = rows.iloc[pairs["row"]].assign(**{column: genes.array}).reset_index(drop=True)
        table = replace(table, rows=renamed, read=table.read + len(renamed) - len(rows))
    return table


def date_notes(unmatched: Unmatched) -> list[str]:
    """A note on the gene names that a spreadsheet spoiled, if it did."""
    dates = sorted(name for name, reason in unmatched.items() if reason == DATE_REASON)
    if not dates:
        return []
    return [
        f"A spreadsheet turned {len(dates)} gene name(s) into dates or numbers ({', '.join(dates[:5])}); "
        "their rows are left out. Export the original again with that column formatted as text."
    ]
