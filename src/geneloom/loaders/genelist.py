"""A user's list of genes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.cells import split_lists
from geneloom.loaders.tables.opening import read_grid
from geneloom.loaders.tables.roles import GENE, by_heading


def read_gene_table(path: Path) -> pd.DataFrame:
    """A list's cells as text, under their headings; those of a table without a header are empty."""
    grid = read_grid(path)
    headings = [*[""] * (grid.width - len(grid.header)), *grid.header]
    return pd.DataFrame(dict(enumerate(map(grid.text, range(grid.width))))).set_axis(headings, axis=1)


def read_gene_list(path: Path, known: Iterable[str] | Callable[[str], object] = ()) -> list[str]:
    """The distinct IDs of a list, as written and in order.

    A table gives the column with the most `known` genes; failing that, the one headed as genes, or the first.
    `known` may also be a function that gives a name's gene, or None.
    """
    grid = read_grid(path)
    find = known if callable(known) else Resolver(known).find
    columns = [split_lists(grid.text(column), "[,;] ").tolist() for column in range(min(grid.width, 50))]
    hits = [sum(bool(find(name)) for name in set(column)) for column in columns]
    names = columns[hits.index(max(hits)) if max(hits) else (by_heading(grid, *GENE[:-1]) or grid.filled)[0]]
    words = split_lists(grid.onward(0), r"[\s,;]+").str.strip("[]'\"").tolist()
    genes = set(filter(None, map(find, set(words))))
    # Lists are also typed across the page, several genes to a line.
    if not grid.header and (len(genes) > 1.2 * max(hits) or (len(grid) == 1 and len(genes) != 1)):
        names = words
    # The first gene of a list can pass for a header.
    names = [name for name in grid.header if find(name)] + names
    if distinct := [name for name in dict.fromkeys(names) if name not in MISSING]:
        return distinct
    raise InputError(f"{path} lists no genes. Put one ID on each line.")
