"""Sorting a folder's sources into species until they join, as `check` will join them."""

from __future__ import annotations

from pathlib import Path

from geneloom.draft.candidate import Candidate
from geneloom.draft.pattern import form_of, pattern_for
from geneloom.draft.settings import ask_for_ontology, choose_labels
from geneloom.errors import InputError
from geneloom.loaders.identifiers.join import Joined, read_sources
from geneloom.loaders.identifiers.overlap import JoinError, genes_of
from geneloom.loaders.spec import Species, Subject

TARGET = "mine"
MIN_KEPT = 0.98
"""A pattern must keep this share of the genes that two sources have, or the species gets none."""

Patterns = dict[str, str | None]
"""By species, the target first."""


def arrange(candidates: list[Candidate]) -> Patterns:
    """Give each candidate its species or leave it out, and work out each species' pattern."""
    usable = [own for own in candidates if own.table is not None]
    shared = [own for own in usable if own.source.subject in (Subject.HOMOLOGS, Subject.TERMS)]
    groups = _by_species(sorted((own for own in usable if own not in shared), key=_rank))
    for species, members in groups.items():
        choose_labels(members)
        for own in members if species != TARGET else ():
            own.settings = {"species": species, **own.settings}

    joined = _joined_rest(usable)
    ask_for_ontology(usable)
    if joined is None:
        return {TARGET: None}
    patterns: Patterns = dict.fromkeys(_species_of(usable))
    for species in patterns:
        joined = _try_pattern(species, patterns, usable, joined)
    return patterns


def _by_species(waiting: list[Candidate]) -> dict[str, list[Candidate]]:
    """The first candidate's species is the target, unless another is a new organism to learn from it."""
    groups = []
    while waiting:
        members, waiting = _one_species(waiting)
        if any(own.source.subject is not Subject.ALIASES for own in members):
            groups.append(members)
        else:
            for own in members:
                own.leave_out("It names none of the genes that the other files have.")
    if groups and any(own.source.subject is Subject.PROTEINS for own in groups[0]):
        groups.sort(key=lambda members: not _is_new_organism(members))
    names = [TARGET, "reference", *(f"reference{number}" for number in range(2, len(groups)))]
    return dict(zip(names, groups, strict=False))


def _is_new_organism(members: list[Candidate]) -> bool:
    """Whether a species has proteins, and none of what a well-studied one could lend to others."""
    kinds = {own.kind for own in members}
    return "proteins" in kinds and not kinds & {"annotations", "citations", "network"}


def _rank(own: Candidate) -> tuple[int, int]:
    """Annotations come first, and of those the ones with the most genes."""
    assert own.table is not None
    return own.source.precedence, -own.table.rows.iloc[:, 0].nunique()


def _species_of(candidates: list[Candidate]) -> list[str]:
    named = {own.settings.get("species", TARGET) for own in candidates if own.table is not None}
    return [TARGET, *sorted(named - {TARGET})]


def _join(candidates: list[Candidate], patterns: Patterns) -> Joined:
    tables = {own.name: own.table for own in candidates if own.table is not None}
    sources = {own.name: own.source for own in candidates if own.table is not None}
    species = {name: Species(pattern=pattern) for name, pattern in patterns.items()}
    return read_sources(TARGET, species, sources, Path(), already_read=tables)


def _one_species(waiting: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Those that join the first, and the others."""
    members = list(waiting)
    while members:
        try:
            report = _join(members, {TARGET: None}).report
        except JoinError as error:
            culprit = next(own for own in members if own.name == error.source)
            members.remove(culprit)
            if culprit is waiting[0]:
                culprit.leave_out(str(error))
                return [], waiting[1:]
        else:
            # The join accepts a table of aliases that translates nothing.
            members = [own for own in members if own is members[0] or report[own.name]["matched"]]
            break
    return members, [own for own in waiting if own not in members]


def _joined_rest(candidates: list[Candidate]) -> Joined | None:
    """Leave out one source after another until the rest join."""
    while any(own.table is not None for own in candidates):
        try:
            return _join(candidates, dict.fromkeys(_species_of(candidates)))
        except JoinError as error:
            culprit = next(own for own in candidates if own.name == error.source)
            if culprit.settings.pop("species", None):
                culprit.leave_out(
                    "Its IDs or its taxon are not those of the other files. If it is about another species, "
                    "add that species and a homologs source. Otherwise add an aliases source for its IDs."
                )
            else:
                culprit.leave_out(str(error))
    return None


def _try_pattern(species: str, patterns: Patterns, candidates: list[Candidate], joined: Joined) -> Joined:
    """Set the species' pattern if its genes have one that loses next to none, and give the new join."""
    seen: set[str] = set()
    agreed: set[str] = set()
    catalogued: set[str] = set()
    for own in (own for own in candidates if own.table is not None):
        listed = genes_of(joined.tables[own.name], own.source.subject, own.settings.get("species", TARGET))
        genes = listed.get(species, set())
        agreed |= seen & genes
        seen |= genes
        if own.source.gives_aliases:
            catalogued |= genes
    agreed = agreed or seen
    # A genome's own files list every gene, the little-studied too.
    forms = set(map(form_of, agreed))
    if pattern := pattern_for(agreed | {gene for gene in catalogued if form_of(gene) in forms}):
        try:
            fitted = _join(candidates, patterns | {species: pattern})
        except InputError:
            return joined
        kept = agreed.intersection(fitted.genes["gene"][fitted.genes["species"] == species])
        if len(kept) >= MIN_KEPT * len(agreed):
            patterns[species] = pattern
            return fitted
    return joined
