"""A user's list of genes."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.cells import GENE, read_grid, split_lists


def read_gene_list(path: Path, known: Iterable[str] = ()) -> list[str]:
    """The distinct IDs of a list, as written and in order.

    A table gives the column with the most `known` genes; failing that, the one headed as genes, or the first.
    """
    grid = read_grid(path)
    resolver = Resolver(known)
    columns = [split_lists(grid.text(column), "[,;] ").tolist() for column in range(min(grid.width, 50))]
    hits = [sum(resolver.find(name) is not None for name in set(column)) for column in columns]
    names = columns[hits.index(max(hits)) if max(hits) else grid.column("gene", *GENE, default=0)]
    words = split_lists(grid.onward(0), r"[\s,;]+").tolist()
    genes = {resolver.find(word) for word in set(words)} - {None}
    # Lists are also typed across the page, several genes to a line.
    if not grid.header and (len(genes) > 1.2 * max(hits) or (len(grid) == 1 and len(genes) != 1)):
        names = words
    # The first gene of a list can pass for a header.
    names = [name for name in grid.header if resolver.find(name)] + names
    if distinct := [name for name in dict.fromkeys(names) if name not in MISSING]:
        return distinct
    raise InputError(f"{path} lists no genes. Put one ID on each line.")
