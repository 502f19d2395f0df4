"""From what a user types to a gene or a term of the study. Nothing ambiguous is guessed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from geneloom import cypher
from geneloom.config import Config
from geneloom.errors import InputError, suggest
from geneloom.loaders.identifiers.resolver import Resolver, stems

if TYPE_CHECKING:
    from geneloom.graph.database import Database
    from geneloom.labels.ontology import Ontology

_LISTED = 12
_COMPARED = 200


@dataclass(frozen=True)
class Gene:
    """A gene of any species."""

    id: str
    species: str
    symbol: str | None
    description: str | None

    @property
    def caption(self) -> str:
        """Its symbol and description, as far as it has them."""
        return ", ".join(filter(None, [self.symbol if self.symbol != self.id else None, self.description]))


@dataclass(frozen=True)
class Match:
    """The target species' genes that a name stands for, and how; without genes, `how` says why not."""

    name: str
    genes: list[str]
    how: str


class GeneFinder:
    """Finds genes by ID, symbol or alias; if `names` are given, only those, and sooner."""

    def __init__(self, config: Config, database: Database, names: Iterable[str] | None = None) -> None:
        self._config, self._database = config, database
        self._knows_all = names is None
        wanted = None if names is None else [stem.upper() for name in names for stem in stems(name)]
        records = database.read(cypher.read("explain/genes"), {"names": wanted})
        self.names: list[str] = []
        """Every ID and alias."""
        self._resolvers: list[Resolver] = []
        self._own: set[str] = set()
        for species, genes, aliases in sorted(records, key=lambda r: (r[0] != config.target, r[0])):
            pairs = [(gene, alias) for gene, named in zip(genes, aliases, strict=True) for alias in named]
            self._resolvers.append(Resolver(genes, aliases=pd.DataFrame(pairs, columns=["gene", "alias"])))
            self.names += [*genes, *(alias for _, alias in pairs)]
            if species == config.target:
                self._own = set(genes)

    def gene(self, name: str) -> str:
        """The one gene, of any species, that a name stands for."""
        genes, _ = self.meant(name)
        if len(genes) > 1:
            raise InputError(f"{name} is an alias of several genes: {listed(genes)}. Give the ID of one.")
        if not genes:
            every = (self if self._knows_all else GeneFinder(self._config, self._database)).names
            raise InputError(f"The study has no gene {name!r}.{_near(name, every)}")
        return genes[0]

    def find(self, name: str) -> str | None:
        """A gene that a name may stand for, or None."""
        return next(iter(self.meant(name)[0]), None)

    def target_gene(self, name: str) -> Match:
        """The one gene of the target species that a name stands for, itself or as its only homolog."""
        gene, [match] = self.gene(name), self.match([name])
        named = name if gene.upper() == name.upper() else f"{name} ({gene})"
        if not match.genes:
            raise InputError(f"{named} is {match.how}, so it has no scores.")
        if len(match.genes) > 1:
            raise InputError(
                f"{named} has several homologs in {self._config.target}: {listed(match.genes)}. Give one."
            )
        return match

    def match(self, names: Sequence[str]) -> list[Match]:
        """What each name stands for; a gene of a reference species stands for all its homologs."""
        meant = {name: self.meant(name) for name in names}
        outside = {genes[0] for genes, _ in meant.values() if len(genes) == 1} - self._own
        related, target = homologs(self._database, outside) if outside else {}, self._config.target
        matches = []
        for name, (genes, how) in meant.items():
            if len(genes) > 1:
                genes, how = [], f"an alias of several genes: {listed(genes)}"
            elif genes and genes[0] in outside:
                found = [other.id for other in related.get(genes[0], []) if other.species == target]
                genes, how = (
                    found,
                    f"homolog of {genes[0]}" if found else f"a gene with no homolog in {target}",
                )
            matches.append(Match(name, genes, how))
        return matches

    def meant(self, name: str) -> tuple[list[str], str]:
        """The genes that a name may mean, and how or why not.

        An ID comes before an alias, and the target species before the others.
        """
        for resolver in self._resolvers:
            if gene := resolver.locus(name):
                return [gene], "ID"
        owners = {gene for resolver in self._resolvers for gene in resolver.owners(name)}
        if owners:
            return sorted(owners & self._own or owners), "alias"
        return [], Resolver().reason(name)


def homologs(database: Database, genes: Iterable[str]) -> dict[str, list[Gene]]:
    """The homologs of each gene that has any."""
    records = database.read(cypher.read("explain/homologs"), {"genes": list(genes)})
    return {gene: [Gene(*row) for row in sorted(found)] for gene, found in records}


def find_term(ontology: Ontology, text: str) -> str:
    """The term with this code or name, in any case; the last parts of a dotted name will do."""
    if text in ontology.terms:
        return text
    names = dict(zip(ontology.terms.tolist(), ontology.names.tolist(), strict=True))
    wanted = text.lower()
    found = [term for term, name in names.items() if wanted in (term.lower(), f"{term} {name}".lower())]
    found = found or [term for term, name in names.items() if name and name.lower() == wanted]
    found = found or [term for term, name in names.items() if name.lower().endswith(f".{wanted}")]
    if len(found) == 1:
        return str(found[0])
    like = found or sorted(
        (t for t, name in names.items() if wanted in name.lower()), key=lambda t: len(names[t])
    )
    choices = listed([f"{term} ({names[term]})" for term in like])
    if found:
        raise InputError(f"Several terms are called {text!r}: {choices}. Give the code of one.")
    hint = f" These have it in their name: {choices}." if like else _near(text, [*names, *names.values()])
    raise InputError(f"The study has no term {text!r}.{hint}")


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    rest = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _near(word: str, choices: Sequence[str]) -> str:
    """`suggest`, among the choices that share most triples of letters: a genome would take it seconds."""
    lower = word.lower()[:_COMPARED]
    triples = {lower[i : i + 3] for i in range(len(lower))}

    def unlikeness(choice: str) -> tuple[int, int]:
        return -sum(map(choice.lower().__contains__, triples)), abs(len(choice) - len(word))

    completions = [choice for choice in choices if choice.lower().startswith(lower)]
    return suggest(word, sorted(completions or choices, key=unlikeness)[:_COMPARED])
