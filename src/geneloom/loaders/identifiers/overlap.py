"""How the genes of a study's sources overlap, and the refusal of sources that do not."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.translation import ids_of
from geneloom.loaders.spec import Subject
from geneloom.loaders.table import Table

MIN_OVERLAP = 0.01
"""Two sources join if they share this much of the smaller one's genes."""

Genes = dict[str, set[str]]
"""Genes by species."""


class JoinError(InputError):
    """The source of this name cannot be used with the others."""

    def __init__(self, message: str, source: str = "") -> None:
        super().__init__(message)
        self.source = source


def examples(ids: Iterable[str]) -> str:
    """Up to three IDs, for a message."""
    ordered = sorted(ids)
    return ", ".join(ordered[:: len(ordered) // 3 + 1])


def genes_of(table: Table, subject: Subject, species: str) -> Genes:
    """The genes of a resolved source, which are of `species` unless it holds homologs."""
    if subject is not Subject.HOMOLOGS:
        return {species: ids_of(table)} if subject is not Subject.TERMS else {}
    genes: Genes = {}
    for gene, owner in (("gene", "species"), ("homolog", "homolog_species")):
        if gene in table.rows:
            for label, members in table.rows[gene].groupby(table.rows[owner]):
                genes.setdefault(str(label), set()).update(members.tolist())
    return genes


@dataclass(frozen=True)
class Overlap:
    """Each source's genes, subject and description for messages; the first source is the one to be joined."""

    genes: dict[str, Genes]
    subjects: dict[str, Subject]
    where: dict[str, str]

    def shared(self, name: str) -> dict[str, int]:
        """How many of a source's genes each other source has, where it has any."""
        counts = {
            other: sum(len(own & found.get(label, set())) for label, own in self.genes[name].items())
            for other, found in self.genes.items()
            if other != name
        }
        return {other: count for other, count in counts.items() if count}

    @cached_property
    def alone(self) -> dict[str, set[str]]:
        """For each source, the genes that no other has."""
        alone: dict[str, set[str]] = {name: set() for name in self.genes}
        for name, genes in self.genes.items():
            for label, own in genes.items():
                others = (found.get(label, ()) for other, found in self.genes.items() if other != name)
                alone[name] |= own.difference(*others)
        return alone

    def all_genes(self) -> pd.DataFrame:
        """Columns gene and species, in order."""
        pairs = {(gene, label) for found in self.genes.values() for label in found for gene in found[label]}
        frame = pd.DataFrame(sorted(pairs), columns=["gene", "species"])
        twice = frame["gene"][frame["gene"].duplicated()]
        if len(twice):
            culprit = [
                name
                for name, found in self.genes.items()
                if any(twice.iloc[0] in own for own in found.values())
            ][-1]
            raise JoinError(
                f"{len(twice)} IDs, such as {examples(twice)}, are genes of two species. Check each "
                "source's species, and give each species a pattern that fits only its own IDs.",
                culprit,
            )
        return frame

    def check(self, target: str) -> None:
        """Refuse a species that no homologs tie to the target, and a source apart from its species' rest."""
        bridges = [
            set(genes) for name, genes in self.genes.items() if self.subjects[name] is Subject.HOMOLOGS
        ]
        sequenced = (genes for name, genes in self.genes.items() if self.subjects[name] is Subject.PROTEINS)
        bridges.append(set().union(*sequenced))
        bridged = {target}.union(*(labels for labels in bridges if target in labels))
        for name, genes in self.genes.items():
            if self.subjects[name] is not Subject.HOMOLOGS and (apart := set(genes) - bridged):
                label = apart.pop()
                raise JoinError(
                    f"{self.where[name]} is about {label}, and no homologs source joins {label} to "
                    f"{target}. Add one that lists both species' genes (such as {examples(genes[label])}), "
                    "or check their patterns.",
                    name,
                )
        for label in sorted(bridged):
            self._check_connected(label)

    def check_one_species(self, species: str) -> None:
        """Refuse a source that only a homologs file joins to the rest, if its IDs are of another sort.

        Such a source is about the homologs' other species, and lacks the `species` key.
        """
        own = {
            name: genes[species]
            for name, genes in self.genes.items()
            if species in genes and self.subjects[name] not in (Subject.HOMOLOGS, Subject.ALIASES)
        }
        series = {name: {re.sub(r"\d+", "9", gene) for gene in genes} for name, genes in own.items()}
        if apart := _apart(series):
            first = next(iter(own))
            raise JoinError(
                f"{self.where[apart[0]]} counts as about {species}, but has IDs such as "
                f"{examples(own[apart[0]])}, while {self.where[first]} has {examples(own[first])}. If it is "
                'about another species, add [species.NAME] to the study and species = "NAME" to the source. '
                f"Otherwise give {species} a pattern that fits both.",
                apart[0],
            )

    def _check_connected(self, species: str) -> None:
        # Translation tables join everything that they translate, which proves nothing.
        own = {
            name: genes[species]
            for name, genes in self.genes.items()
            if species in genes and self.subjects[name] is not Subject.ALIASES
        }
        if apart := _apart(own):
            name, first = apart[0], next(iter(own))
            raise JoinError(
                f"{self.where[name]}: its IDs do not join the other sources. It has {examples(own[name])}, "
                f"while {self.where[first]} has {examples(own[first])}; they share "
                f"{len(own[name] & own[first])}. Add an aliases source that translates between them, name "
                "the right column in `fields`, or correct the source's species.",
                name,
            )


def _apart(sets: dict[str, set[str]]) -> list[str]:
    """The names of the sets that no chain of overlaps joins to the first."""
    reached, apart = list(sets)[:1], list(sets)[1:]
    for known in map(sets.__getitem__, reached):
        reached += [
            name
            for name in apart
            if len(sets[name] & known) >= MIN_OVERLAP * min(len(sets[name]), len(known))
        ]
        apart = [name for name in apart if name not in reached]
    return apart
