"""Pairs of homologs once their IDs are genes: each query's best hits, and one order for the two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from geneloom.loaders.table import Table

_MIRROR = {"gene": "homolog", "homolog": "gene", "species": "homolog_species", "homolog_species": "species"}


def best_hits(table: Table, count: int) -> Table:
    """For each query gene, its `count` hits of the highest `score` in each species.

    Counting by species keeps paralogs from displacing orthologs. Rows without a score all stay.
    """
    rows = table.rows.reset_index(drop=True)
    ranked = rows.dropna(subset="score").sort_values(["score", "homolog"], ascending=[False, True])
    query = [column for column in ("gene", "homolog_species") if column in rows]
    best = ranked.drop_duplicates(["gene", "homolog"]).groupby(query).head(count)
    kept = rows["score"].isna() | rows.index.isin(best.index)
    return replace(table, rows=rows).without(~kept, "not among the query's best hits")


def order_pairs(table: Table, species: Sequence[str]) -> Table:
    """Put first the gene whose species comes first in `species`, and within a species the smaller ID."""
    rows = table.rows[list(_MIRROR)].astype(str)
    first, second = (rows[column].map(species.index) for column in ("species", "homolog_species"))
    turned = (first > second) | ((first == second) & (rows["gene"] > rows["homolog"]))
    return replace(table, rows=pd.concat([rows[~turned], rows[turned].rename(columns=_MIRROR)]))
