"""Which IDs are the genes of one species."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from geneloom.loaders.identifiers.resolver import Resolver, stems
from geneloom.loaders.identifiers.translation import (
    Unmatched,
    choose_names,
    gene_columns,
    ids_of,
    resolve,
    translate,
)
from geneloom.loaders.table import Table

PRODUCTS = ("transcript", "protein")
"""The fields of `Table.names` that name what a gene makes, and so never the gene itself."""


def resolve_species(
    tables: Mapping[str, Table], pattern: str | None, naming: Collection[str] = ()
) -> tuple[Resolver, dict[str, tuple[Table, Unmatched]]]:
    """Resolve the sources of one species against each other.

    Without a pattern, the first source decides which sort of ID the species' genes have.

    Args:
        naming: The sources whose other names for a gene serve as aliases. They keep `names`, by gene.
    """
    tables = dict(tables)
    translating = [name for name, table in tables.items() if "alias" in table.rows.columns[:2]]
    listing = [name for name in tables if name not in translating]
    sequences = [name for name in listing if "sequence" in tables[name].rows]
    if not pattern:
        genes = _genes_of_products([tables[name] for name in (*naming, *translating)])
        listed_by_product = [name for name in listing if name not in naming or name in sequences]
        tables |= {name: _with_genes(tables[name], genes) for name in listed_by_product}

    nameless: dict[str, Unmatched] = {}

    def choose(name: str, resolver: Resolver) -> None:
        unfit = PRODUCTS if not pattern and name in (*naming, *translating) else ()
        tables[name], nameless[name] = choose_names(tables[name], resolver, unfit, keep=name in naming)

    plain = [name for name in listing if tables[name].names is None]
    # A FASTA file goes first: it lists every gene, and by an ID where a GAF would offer a symbol.
    for name in [name for name in dict.fromkeys([*sequences, *listing]) if name not in plain]:
        listed = [] if pattern else [ids_of(tables[other]) for other in listing if other in plain]
        choose(name, _hint(listed, pattern, strict=name in naming))
        plain.append(name)

    listed = [ids_of(tables[name]) for name in listing]
    resolver = Resolver.learn(listed, pattern)
    core = resolver if pattern or not translating else Resolver(_core(listed, resolver))
    for name in translating:
        choose(name, core)
    translations = [tables[name] for name in translating]
    translations += [_as_aliases(names) for name in naming if (names := tables[name].names) is not None]
    if translations:
        resolver = _with_aliases(listed, translations, resolver)

    resolved = {}
    for name, table in tables.items():
        table, unmatched = resolve(table, resolver)
        resolved[name] = table, nameless.get(name, {}) | unmatched
    return resolver, resolved


def _hint(listed: list[set[str]], pattern: str | None, strict: bool) -> Resolver:
    """The genes that a file with several names for each is to match.

    One that can translate the others need only match the first source, which is what `strict` asks for.
    """
    known = Resolver.learn(listed, pattern)
    genes = _core(listed, known) if strict and listed else known.known
    # No file but STRING's own puts the taxon before an ID: 511145.b0001.
    bare = {name.partition(".")[2] for name in genes if name.partition(".")[0].isdigit()}
    return Resolver(genes | (bare - {""}), pattern)


def _genes_of_products(tables: list[Table]) -> dict[str, str]:
    """The gene of each transcript and protein, by its ID in capitals, with or without a version."""
    pairs = []
    for names in (table.names for table in tables if table.names is not None):
        is_product = names["field"].isin(PRODUCTS)
        own = names[~is_product].drop_duplicates("id").set_index("id")["name"]
        products = names[is_product & ~names["name"].isin(names["name"][~is_product])]
        pairs.append(pd.DataFrame({"product": products["name"], "gene": products["id"].map(own)}).dropna())
    if not pairs:
        return {}
    known = pd.concat(pairs).astype(object)
    accessions = known[known["product"].str.fullmatch(r"([A-Z]{2}_|[A-Z]{3,})\d+\.\d+")]
    known = pd.concat(
        [known, accessions.assign(product=accessions["product"].str.replace(r"\.\d+$", "", regex=True))]
    )
    known = known.assign(product=known["product"].str.upper())
    known = known.drop_duplicates().drop_duplicates("product", keep=False)
    return dict(zip(known["product"], known["gene"], strict=True))


def _with_genes(table: Table, genes: Mapping[str, str]) -> Table:
    """A table that lists transcripts or proteins, with their genes in their place."""
    if not genes:
        return table

    def gene_of(name: str) -> str:
        return next(filter(None, (genes.get(stem.upper()) for stem in stems(name))), name)

    def renamed(cells: pd.Series) -> pd.Series:
        return translate(cells, {name: gene_of(name) for name in cells.unique()})

    if table.names is not None:
        return replace(table, names=table.names.assign(name=renamed(table.names["name"])))
    columns = {column: renamed(table.rows[column]) for column in gene_columns(table.rows)}
    return replace(table, rows=table.rows.assign(**columns))


def _as_aliases(names: pd.DataFrame) -> Table:
    return Table.of(gene=names["id"], alias=names["name"])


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
