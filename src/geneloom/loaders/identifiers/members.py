"""Which gene, of which species, each member of a homolog file is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from geneloom.loaders.identifiers.resolver import Resolver, is_mangled, series_of, stems
from geneloom.loaders.identifiers.translation import Unmatched, ids_of, translate
from geneloom.loaders.table import MISSING, Table

OTHER_SPECIES = "not a gene of the study's species"

Members = dict[str, tuple[str, str]]
"""The gene and its species, by ID."""


def resolve_homologs(table: Table, resolvers: Mapping[str, Resolver]) -> tuple[Table, Unmatched]:
    """Give each member its gene and species, and drop those of other species."""
    sides = [("gene", "origin", "species")]
    if "homolog" in table.rows:
        sides.append(("homolog", "homolog_origin", "homolog_species"))
    unmatched: Unmatched = {}
    rows = table.rows.reset_index(drop=True)
    # Symbols recur across species, so aliases serve only a species whose own IDs the file does not use.
    ids = ids_of(table)
    translated = [
        label for label, own in resolvers.items() if own.has_aliases and not any(map(own.locus, ids))
    ]
    for column, origin, species in sides:
        genes, owners = [], []
        for _, members in rows[column].groupby(rows[origin]) if origin in rows else [("", rows[column])]:
            found = _assign(
                set(members.unique().tolist()), resolvers, translated, is_one_species=origin in rows
            )
            genes.append(translate(members, {name: gene for name, (gene, _) in found.items()}))
            owners.append(translate(members, {name: owner for name, (_, owner) in found.items()}))
            unmatched |= dict.fromkeys(members[genes[-1].isna()].tolist(), OTHER_SPECIES)
        rows = rows.assign(**{column: pd.concat(genes), species: pd.concat(owners)})
    table = replace(table, rows=rows).keeping(rows.dropna(subset=[side[0] for side in sides]), OTHER_SPECIES)
    names = [name for column, _, species in sides for name in (column, species)]
    return replace(table, rows=table.rows.astype(dict.fromkeys(names, str))), unmatched


def _assign(
    ids: set[str], resolvers: Mapping[str, Resolver], translated: list[str], is_one_species: bool
) -> Members:
    """Known genes first, then other systematic IDs for them, then IDs of a known series, then symbols."""
    found: Members = {}
    for species, resolver in resolvers.items():
        found |= {name: (gene, species) for name in ids - found.keys() if (gene := resolver.locus(name))}
    listed = set(found)
    for species, resolver in resolvers.items():
        if resolver.has_aliases:
            systematic = (name for name in ids - found.keys() if _series(name))
            found |= {name: (gene, species) for name in systematic if (gene := resolver.find(name))}

    # An ID of a former gene model that the translation table lacks is no further gene.
    former = Counter(_series(name) for name in found.keys() - listed) - Counter(map(_series, listed))
    unplaced = {name for name in ids - found.keys() if not former or _series(name) not in former}
    tests = [(species, own.recognise) for species, own in resolvers.items() if not own.pattern]
    for species, test in [*tests, *((species, resolvers[species].find) for species in translated)]:
        found |= {name: (gene, species) for name in unplaced - found.keys() if (gene := test(name))}
    if not is_one_species or not found:
        return found

    species, count = Counter(owner for _, owner in found.values()).most_common(1)[0]
    resolver = resolvers[species]
    if resolver.pattern or count < max(0.9 * len(found), 0.2 * len(ids)):
        return found
    if sum(not resolver.recognise(name) for name in found) > len(found) / 2:
        return found  # The column is written in aliases, and those that the tables lack are no genes.
    # The column is that species', so its other members are genes too, although no other source lists them.
    rest = {name for name in unplaced - found.keys() if name not in MISSING and not is_mangled(name)}
    own = Resolver.learn([rest])
    return found | {name: (own.locus(name) or name, species) for name in rest}


def _series(identifier: str) -> str | None:
    """The numbered series of an ID, whatever its prefix and suffixes."""
    return next(filter(None, map(series_of, reversed(list(stems(identifier))))), None)
