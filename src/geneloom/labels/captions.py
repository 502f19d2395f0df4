"""What lets a reader recognise a gene in a list: its symbol, description, position and best-named homolog."""

from __future__ import annotations

import pandas as pd


def gene_captions(genes: pd.DataFrame, homologs: pd.DataFrame) -> pd.DataFrame:
    """symbol, description, position and homolog as text, indexed by gene, from the tables of those names."""
    table = genes.set_index("gene")
    chromosome, start, end = (table[name].astype("string") for name in ("chromosome", "start", "end"))
    # A gene placed by its ID has a number in place of bases. A bare 1:23 would be a time to a spreadsheet.
    position = (chromosome + ":" + start + ".." + end).fillna("chromosome " + chromosome + ", locus " + start)
    return table[["symbol", "description"]].assign(
        position=position, homolog=_best_named(homologs, table.index)
    )


def _best_named(homologs: pd.DataFrame, own: pd.Index) -> pd.Series:
    """By gene: a described homolog first, then one of another species, one with a symbol, and the closest."""
    named = homologs.assign(described=homologs["description"].notna(), named=homologs["symbol"].notna())
    named["foreign"] = ~homologs["homolog"].isin(own)
    order = [column for column in ("described", "foreign", "named", "weight") if column in named]
    best = named.sort_values(order, ascending=False, kind="stable").drop_duplicates("gene").set_index("gene")
    return (
        best["homolog"] + (" (" + best["symbol"] + ")").fillna("") + (", " + best["description"]).fillna("")
    )
