"""Rows of gene, alias and description."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from geneloom.loaders.table import MISSING, Table, name_table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.taxa import line_taxa


def alias_rows(
    grid: Grid,
    ids: pd.Series,
    fields: dict[str, pd.Series],
    *,
    description: pd.Series | None = None,
    taxa: pd.Series | None = None,
    ids_first: bool = False,
) -> Table:
    """Every name in `fields` and `ids` as an alias. `gene` is the ID until a study tells which field it uses.

    Args:
        fields: Names under their gene's line, by what sort they are; symbols come first.
        ids_first: Whether the IDs are the symbols.
    """
    aliases = pd.concat([ids, *fields.values()] if ids_first else [*fields.values(), ids])
    aliases = aliases[~aliases.isin(MISSING)]
    rows = pd.DataFrame({"gene": ids.loc[aliases.index].array, "alias": aliases.array})
    if description is not None or (description := roles.text_of(grid, "description")) is not None:
        rows["description"] = description.mask(description.isin(MISSING), "").loc[aliases.index].array
    if taxa is not None or (taxa := line_taxa(grid)) is not None:
        rows["taxon"] = taxa.loc[aliases.index].array
    table = Table(rows, len(rows))
    return (
        table if "gene" in grid.chosen else replace(table, names=name_table(ids, {"ID": ids, **fields}, taxa))
    )


def cross_references(items: pd.Series) -> dict[str, pd.Series]:
    """Items such as `Ensembl:ENSG00000141510` as one field for each database, without its prefix."""
    parts = items[items.str.contains(":")].str.partition(":")
    return {str(database): names for database, names in parts[2].groupby(parts[0])} if len(parts) else {}
