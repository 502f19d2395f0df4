"""Which IDs are a species' genes, and which species each member of a homolog file belongs to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from geneloom.loaders.identifiers.resolver import Resolver, is_mangled
from geneloom.loaders.identifiers.translation import Unmatched, choose_names, ids_of, resolve, translate
from geneloom.loaders.table import MISSING, Table

OTHER_SPECIES = "not a gene of the study's species"


def resolve_species(
    tables: Mapping[str, Table], pattern: str | None
) -> tuple[Resolver, dict[str, tuple[Table, Unmatched]]]:
    """Resolve the sources of one species against each other.

    Without a pattern, the first source decides which sort of ID the species' genes have.
    """
    translations = {name: table for name, table in tables.items() if "alias" in table.rows.columns[:2]}
    listing = {name: table for name, table in tables.items() if name not in translations}
    nameless: dict[str, Unmatched] = {}
    for name, table in listing.items():
        if table.names is not None:
            plain = [ids_of(other) for other in listing.values() if other.names is None and not pattern]
            listing[name], nameless[name] = choose_names(table, Resolver.learn(plain, pattern))

    listed = [ids_of(table) for table in listing.values()]
    resolver = Resolver.learn(listed, pattern)
    if translations:
        core = resolver if pattern else Resolver(_core(listed, resolver))
        for name, table in translations.items():
            translations[name], nameless[name] = choose_names(table, core)
        resolver = _with_aliases(listed, list(translations.values()), resolver)

    resolved = {}
    for name, table in (listing | translations).items():
        table, unmatched = resolve(table, resolver)
        resolved[name] = table, nameless.get(name, {}) | unmatched
    return resolver, resolved


def _core(listed: list[set[str]], resolver: Resolver) -> set[str]:
    """The genes of the first source, and of those that use the same sort of ID."""
    genes = [{gene for name in ids if (gene := resolver.locus(name))} for ids in listed]
    return set().union(*(own for own in genes if len(own & genes[0]) >= min(len(own), len(genes[0])) / 5))


def _with_aliases(listed: list[set[str]], translations: list[Table], resolver: Resolver) -> Resolver:
    pattern = resolver.pattern
    named = [ids_of(table) for table in translations]
    everything = Resolver.learn([resolver.known, *named] if pattern else listed + named, pattern)
    aliases = pd.concat([resolve(table, everything)[0].rows[["gene", "alias"]] for table in translations])
    if pattern:
        return Resolver(everything.known, pattern, aliases)
    certain = {gene for ids in listed[:1] + named for name in ids if (gene := everything.locus(name))}
    translator = Resolver(certain, aliases=aliases)
    known = set(certain)
    for ids in listed[1:]:
        others = {name for name in ids if not translator.locus(name)}
        untranslated = {name for name in others if not translator.owners(name)}
        # Where a source is written in aliases, those that the tables lack are no genes either.
        if len(others) - len(untranslated) <= len(ids) - len(others):
            known |= {gene for name in untranslated if (gene := everything.locus(name))}
    return Resolver(known, aliases=aliases)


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
) -> dict[str, tuple[str, str]]:
    """Gene and species by ID: known genes first, then IDs of a known series, then aliases."""
    found: dict[str, tuple[str, str]] = {}
    tests = [(species, resolver.locus) for species, resolver in resolvers.items()]
    tests += [
        (species, resolver.recognise) for species, resolver in resolvers.items() if not resolver.pattern
    ]
    tests += [(species, resolvers[species].find) for species in translated]
    for species, test in tests:
        found |= {name: (gene, species) for name in ids - found.keys() if (gene := test(name))}
    if not is_one_species or not found:
        return found
    species, count = Counter(owner for _, owner in found.values()).most_common(1)[0]
    if resolvers[species].pattern or count < max(0.9 * len(found), 0.2 * len(ids)):
        return found
    # The column is that species', so its other members are genes too, although no other source lists them.
    rest = {name for name in ids - found.keys() if name not in MISSING and not is_mangled(name)}
    own = Resolver.learn([rest])
    return found | {name: (own.locus(name) or name, species) for name in rest}
