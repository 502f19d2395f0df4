"""PSI-MITAB 2.5 to 2.8, as IntAct, BioGRID and MINT publish it: https://github.com/HUPO-PSI/miTab."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from geneloom.loaders.formats.format import Format
from geneloom.loaders.formats.gaf import with_standard_loci
from geneloom.loaders.rows.interaction import interaction_rows, within_species
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.taxa import taxa_in

# Interactor B's column follows each of A's.
_ID, _ALTERNATIVE, _ALIASES, _TAXON = 0, 2, 4, 9
_TYPE, _SCORES, _NEGATIVE, _CAUSAL = 11, 14, 35, 45
_ITEM = re.compile(r'(?:^|\|)"?([^:|"]+)"?:("[^"]*"|[^|(]*)(?:\("?([^|]*?)"?\)(?=\||$))?')
"""database:value(description), any part of which may be in quotes."""
_SYMBOLS = ("gene name", "entrez gene/locuslink name")


def _recognise(grid: Grid) -> bool:
    return grid.width >= 15 and grid.fits(_ID, r"[^:]+:.+") and grid.fits(_TAXON, "taxid:.*")


def _read(grid: Grid) -> Table:
    """An interaction is directed only where version 2.8 gives a causal statement, of A's effect on B."""
    roles.check_lengths(grid, 15, "a MITAB row")
    if isinstance(channel := grid.chosen.get("weight"), str):
        # `channel` names one of the scores that share column 15.
        grid.roles["weight"] = [_SCORES]
    roles.assign(grid, source=_ID, target=_ID + 1, type=_TYPE, weight=None)
    roles.assign(grid, names=range(_ALTERNATIVE, _ALIASES + 2), taxon=[_TAXON, _TAXON + 1])
    first, second = (grid.text(*grid.roles[end]) for end in ("source", "target"))
    is_causal = ~grid.matches(_CAUSAL, "-?")
    columns = {}
    if isinstance(channel, str):
        scores = grid.extract(_SCORES, rf'(?:^|\|){re.escape(channel)}:"?(?P<value>[\d.]+(?:[eE]-?\d+)?)')
        columns["weight"] = pd.to_numeric(scores, errors="coerce")
    types = grid.extract(grid.roles["type"][0], r'\("?(?P<value>[^|"]*)"?\)')
    table = interaction_rows(grid, type=types, directed=is_causal, **columns)
    table = table.without(grid.matches(_NEGATIVE, "(?i)true"), "shown not to interact")
    table = within_species(table, *(taxa_in(grid.categories(at)) for at in grid.roles["taxon"]))
    entries = {
        entry
        for side, ids in enumerate((first, second))
        for entry in zip(ids, grid.text(_ALTERNATIVE + side), grid.text(_ALIASES + side), strict=True)
    }
    names = pd.DataFrame(
        [name for entry in sorted(entries) for name in _names(*entry)], columns=["id", "name", "field"]
    )
    return replace(table, names=with_standard_loci(names.drop_duplicates()))


def _names(identifier: str, *others: str) -> Iterator[tuple[str, str, str]]:
    """An interactor's symbol, or its ID if it has none, and then each of its names with what sort it is."""
    items = []
    for database, value, description in _ITEM.findall("|".join([identifier, *others])):
        name = value.strip('"')
        # BioGRID lists symbols and loci under the same database as Entrez's numbers.
        items.append((name, description or (database if name.isdigit() else f"{database} name")))
    for name, _ in ([item for item in items if item[1] in _SYMBOLS] or items)[:1]:
        yield identifier, name, "symbol"
    yield from ((identifier, name, field) for name, field in items)


MITAB = Format("mitab", "a PSI-MITAB file", _recognise, {"network": _read})
