"""Reading all the sources of a study, and checking that their IDs join."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from geneloom.errors import InputError, StudyError, suggest
from geneloom.loaders.facts import describe_reading
from geneloom.loaders.fetch import locate, sheets_of
from geneloom.loaders.identifiers.isoforms import isoform_notes
from geneloom.loaders.identifiers.members import resolve_homologs
from geneloom.loaders.identifiers.overlap import JoinError, Overlap, examples, genes_of
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.identifiers.species import resolve_species
from geneloom.loaders.identifiers.translation import Unmatched, date_notes, ids_of
from geneloom.loaders.ontology import check_hierarchy
from geneloom.loaders.spec import BaseSource, Reading, Species, Subject
from geneloom.loaders.table import Table, stack
from geneloom.loaders.taxa import check_taxa
from geneloom.loaders.terms import check_term_names
from geneloom.progress import track

ALONE = "kept, but in no other source"


@dataclass(frozen=True)
class _Input:
    source: BaseSource
    species: str
    files: list[Path]
    sheets: list[Path]
    where: str
    """How a message names the source."""


@dataclass(frozen=True)
class Joined:
    """A study's sources, with genes in place of the files' IDs.

    Attributes:
        tables: By source name.
        genes: gene, species: every gene of every source.
        report: For each source: kind, reading, read, kept, dropped (by reason), genes, matched (its genes
            that another source has too), joins (shared genes, by other source) and notes.
        unmatched: source, id, reason.
        data: The folder that the sources' paths start from.
    """

    tables: dict[str, Table]
    genes: pd.DataFrame
    report: dict[str, dict[str, Any]]
    unmatched: pd.DataFrame
    data: Path


def read_sources(
    target: str,
    species: Mapping[str, Species],
    sources: Mapping[str, BaseSource],
    data: Path,
    already_read: Mapping[str, Table] | None = None,
) -> Joined:
    """Read every source, resolve its IDs, and refuse sources that do not join the rest.

    Args:
        already_read: What `read` gave for every source, for a caller that tries several ways to join them.
    """
    species = {target: Species(), **species}
    ordered = dict(sorted(sources.items(), key=lambda item: item[1].precedence))
    inputs = {name: _find(name, source, target, species, data) for name, source in ordered.items()}
    raw = {name: already_read[name] for name in inputs} if already_read else _read(inputs, species)
    _check_annotated_taxa(raw, inputs)
    resolved = _resolve(raw, inputs, species)
    ontology = _one_ontology(raw, inputs)

    tables, unmatched, declared = {}, {}, {}
    for name, source in sources.items():
        table, unmatched[name] = resolved.get(name, (raw[name], {}))
        try:
            if table.rows.empty:
                raise _no_genes(inputs[name], unmatched[name], species)
            table = source.tidy(table, Reading(raw[name], inputs[name].where, ontology, tuple(species)))
            require_rows(table, inputs[name].where)
            if source.subject is not Subject.TERMS and (terms := raw[name].terms) is not None:
                declared[inputs[name].where] = terms
                check_term_names(declared.values(), " with ".join(declared))
        except InputError as error:
            raise JoinError(str(error), name) from None
        tables[name] = replace(table, rows=table.rows.reset_index(drop=True))

    overlap = Overlap(
        {name: genes_of(tables[name], own.source.subject, own.species) for name, own in inputs.items()},
        {name: source.subject for name, source in sources.items()},
        {name: own.where for name, own in inputs.items()},
    )
    overlap.check(target)
    for label, described in species.items():
        if not described.pattern:
            overlap.check_one_species(label)
    report = {
        name: _account(name, source.kind, tables[name], overlap, unmatched[name])
        for name, source in sources.items()
    }
    lost = []
    for name, reasons in unmatched.items():
        alone = dict.fromkeys(overlap.alone[name] if report[name]["joins"] else (), ALONE)
        lost += [(name, *item) for item in sorted((alone | reasons).items())]
    return Joined(
        tables, overlap.all_genes(), report, pd.DataFrame(lost, columns=["source", "id", "reason"]), data
    )


def require_rows(table: Table, where: object) -> None:
    """Refuse a source of which nothing is left."""
    if table.rows.empty:
        reasons = "; ".join(f"{count} {reason}" for reason, count in table.dropped.items()) or "it has none"
        raise InputError(
            f"{where}: no row can be used ({reasons}). Check the file, its kind and the source's options."
        )


def _find(name: str, source: BaseSource, target: str, species: Mapping[str, Species], data: Path) -> _Input:
    owner = source.species or target
    if owner not in species:
        raise StudyError(
            f"Source {name} is of species {owner}, which the study lacks.{suggest(owner, species)}"
        )
    files = locate(source, data)
    place = "The table" if source.given_files(source.path) else files[0]
    return _Input(source, owner, files, sheets_of(source, data), f"{place} (source {name})")


def _read(inputs: dict[str, _Input], species: Mapping[str, Species]) -> dict[str, Table]:
    raw: dict[str, Table] = {}
    for name, own in track(inputs.items(), "Reading"):
        hint = Resolver(pattern=species[own.species].pattern)
        earlier = [table for other, table in raw.items() if inputs[other].species == own.species]
        if earlier and not hint.pattern:
            hint = Resolver(ids_of(earlier[0]))
        try:
            raw[name] = own.source.read(own.files, own.sheets, hint)
        except InputError as error:
            if not own.source.given_files(own.source.path):
                raise
            raise InputError(str(error).replace(str(own.files[0]), own.where)) from None
        require_rows(raw[name], own.where)
        if own.source.taxon is None:
            check_taxa(raw[name], own.where, species[own.species].taxon)
    return raw


def _check_annotated_taxa(raw: dict[str, Table], inputs: dict[str, _Input]) -> None:
    """Refuse annotations of two taxa for one species, as shared symbols would merge their genes.

    Other kinds are not compared: STRING and the GO Consortium often number one species by different strains.
    """
    firsts: dict[str, str] = {}
    for name, own in inputs.items():
        if raw[name].taxa and raw[name].terms is not None and own.source.taxon is None:
            first = firsts.setdefault(own.species, name)
            if (taxon := raw[name].taxa[0]) not in raw[first].taxa:
                raise JoinError(
                    f"{own.where} is about taxon {taxon}, but {inputs[first].where} about "
                    f"{raw[first].taxa[0]}. Give it its own `species`. If both are strains of one species, "
                    f"say so with:\n    taxon = {taxon}",
                    name,
                )


def _resolve(
    raw: dict[str, Table], inputs: dict[str, _Input], species: Mapping[str, Species]
) -> dict[str, tuple[Table, Unmatched]]:
    resolvers = {}
    resolved: dict[str, tuple[Table, Unmatched]] = {}
    subjects = {name: own.source.subject for name, own in inputs.items()}
    single = [name for name in raw if subjects[name] not in (Subject.HOMOLOGS, Subject.TERMS)]
    for label, described in species.items():
        own = {name: raw[name] for name in single if inputs[name].species == label}
        naming = [name for name in own if inputs[name].source.gives_aliases]
        resolvers[label], tables = resolve_species(own, described.pattern, naming)
        resolved |= tables
    return resolved | {
        name: resolve_homologs(raw[name], resolvers) for name in raw if subjects[name] is Subject.HOMOLOGS
    }


def _one_ontology(raw: dict[str, Table], inputs: dict[str, _Input]) -> Table | None:
    names = [name for name, own in inputs.items() if own.source.subject is Subject.TERMS]
    if not names:
        return None
    ontology = stack([raw[name] for name in names])
    if len(names) > 1:
        check_hierarchy(ontology.parents, " with ".join(inputs[name].where for name in names))
    return ontology


def _no_genes(own: _Input, unmatched: Unmatched, species: Mapping[str, Species]) -> InputError:
    pattern = species[own.species].pattern
    is_homologs = own.source.subject is Subject.HOMOLOGS
    expected = f"{own.species}, whose IDs fit {pattern}" if pattern else own.species
    return InputError(
        f"{own.where}: its IDs, such as {examples(unmatched)}, do not join: no row is about genes of "
        f"{' and '.join(species) if is_homologs else expected}. Check the source's species "
        "and that species' pattern, name the right column in `fields`, or add an aliases source that "
        "translates the IDs."
    )


def _account(name: str, kind: str, table: Table, overlap: Overlap, unmatched: Unmatched) -> dict[str, Any]:
    genes = set().union(*overlap.genes[name].values())
    return {
        "kind": kind,
        "reading": describe_reading(table),
        "read": table.read,
        "kept": len(table.rows),
        "dropped": table.dropped,
        "genes": len(genes),
        "matched": len(genes) - len(overlap.alone[name]),
        "joins": overlap.shared(name),
        "notes": [*table.notes, *date_notes(unmatched), *isoform_notes(genes)],
    }
