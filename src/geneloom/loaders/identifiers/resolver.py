"""From the IDs that files use to loci as their species writes them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import pandas as pd

from geneloom.loaders.identifiers.isoforms import MOST, TRANSCRIPT_SUFFIX, genes_of_isoforms, possible_genes
from geneloom.loaders.table import MISSING

_PREFIX = r"(?:gene|transcript|mRNA|rna|protein|cds)[:-]|\d+\.(?=[A-Z])|\w+\|"
_SUFFIX = rf"\.\d{{1,3}}|{TRANSCRIPT_SUFFIX}|\.p|\.v\d"
_HAS_PREFIX = re.compile(f"(?:{_PREFIX})(.+)", re.IGNORECASE)
_HAS_SUFFIX = re.compile(f"(?:{_SUFFIX})$", re.IGNORECASE)
# Genome projects number loci so; what follows such an ID after a dot is never part of it.
_LOCUS = re.compile(
    r"[A-Z](?:(?!G\d{5})[\w.])*?(?:[\d.]G|\d[A-Z]G|T[CM]G)\d{5,}|ENS[A-Z]*G\d{11}", re.IGNORECASE
)
_MONTH = "(?:Jan|Feb|M[aä]r|Mrz|Apr|Ma[iy]|Jun|Jul|Aug|Sept?|O[ck]t|Nov|De[cz])"
_DATE = re.compile(
    rf"\d\d?[-. /]+{_MONTH}([-. /]+\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d([ T].*)?|\d\d?([/.])\d\d?\3\d{{4}}"
    r"|\d[.,]\d+E\+\d+|#[A-Z/0]+[?!]",
    re.IGNORECASE,
)
_NINES = str.maketrans("012345678", "9" * 9)

DATE_REASON = "a spreadsheet turned the name into a date or a number"
SHARED_REASON = "an alias of several genes"


def stems(identifier: str) -> Iterator[str]:
    """An ID, then what is left as its database prefix and its suffixes go, one at a time.

    >>> list(stems("gene:Soltu.DM.02G013810.1"))
    ['gene:Soltu.DM.02G013810.1', 'Soltu.DM.02G013810.1', 'Soltu.DM.02G013810']
    """
    yield identifier
    if len(identifier) > 200:
        return
    if match := _HAS_PREFIX.fullmatch(identifier):
        yield (identifier := match[1])
    while match := _HAS_SUFFIX.search(identifier, max(len(identifier) - 9, 1)):
        yield (identifier := identifier[: match.start()])


def is_mangled(identifier: str) -> bool:
    """Whether this is what a spreadsheet makes of names such as SEPT2 and 2310009E13."""
    return bool(_DATE.fullmatch(identifier))


def series_of(identifier: str) -> str | None:
    """The numbered series that a systematic ID belongs to: AT9G99999 for At1g01010; None for a symbol."""
    series = identifier.translate(_NINES).upper()
    return series if "9999" in series and not series.isdigit() else None


class Resolver:
    """Finds the gene that an ID stands for, within one species.

    Args:
        known: The species' genes, as it writes them.
        pattern: A regular expression for one locus; an ID that fits is a gene, known or not.
        aliases: Columns gene and alias. An alias counts only if it is not itself a gene and names only one.

    >>> resolver = Resolver(["AT1G01010"], aliases=pd.DataFrame({"gene": ["AT1G01010"], "alias": ["NAC001"]}))
    >>> resolver.find("at1g01010.2"), resolver.find("nac001"), resolver.find("NAC002")
    ('AT1G01010', 'AT1G01010', None)
    """

    def __init__(
        self, known: Iterable[str] = (), pattern: str | None = None, aliases: pd.DataFrame | None = None
    ) -> None:
        self.pattern = pattern
        self.known = set(known)
        if pattern:
            bare = re.sub(r"^(\(\?i\))?\^?|\$$|(?<=\|)\^|\$(?=\|)", "", pattern)
            self._exact = re.compile(bare)
            self._loose = re.compile(f"(?:{_PREFIX})??(?P<_locus>{bare})(?:{_SUFFIX})*", re.IGNORECASE)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        if aliases is not None:
            for gene, alias in zip(aliases["gene"].tolist(), aliases["alias"].tolist(), strict=True):
                self._aliases[alias.upper()].add(gene)

    @cached_property
    def _by_upper(self) -> dict[str, str]:
        return {gene.upper(): gene for gene in sorted(self.known, reverse=True)}

    @cached_property
    def _spelling(self) -> dict[str, str]:
        return {series: gene for gene in sorted(self.known, reverse=True) if (series := series_of(gene))}

    @cached_property
    def _has_first_isoforms(self) -> bool:
        """Whether the genes go by the name of their first isoform, since no source lists another."""
        return sum(gene.endswith(".1") for gene in self.known) > MOST * len(self.known)

    @classmethod
    def learn(cls, sources: Iterable[Iterable[str]], pattern: str | None = None) -> Resolver:
        """The resolver for the genes that some files list, each in its own case and with its own suffixes."""
        listed = [{name for name in ids if name not in MISSING and not is_mangled(name)} for ids in sources]
        if pattern:
            fitted = cls(pattern=pattern)
            loci = {fitted._fit(name) for name in set().union(*listed)}
            return cls({locus for locus in loci if locus and fitted._exact.fullmatch(locus)}, pattern)
        return cls(_spell(_loci(listed)))

    def find(self, identifier: str) -> str | None:
        """The gene that an ID or an alias names."""
        if gene := self.locus(identifier):
            return gene
        genes = self.owners(identifier)
        return next(iter(genes)) if len(genes) == 1 else None

    def locus(self, identifier: str) -> str | None:
        """The gene that an ID names, aliases aside."""
        if identifier in self.known:
            return identifier
        if self.pattern:
            locus = self._fit(identifier)
            return locus and (self._by_upper.get(locus.upper()) or self._respell(locus))
        names = chain(stems(identifier), possible_genes(identifier))
        return next(filter(None, (self._by_upper.get(name.upper()) for name in names)), None)

    def recognise(self, identifier: str) -> str | None:
        """As `locus`, but an unknown ID of a series that known genes belong to is a gene too."""
        if (gene := self.locus(identifier)) or self.pattern:
            return gene
        for gene in possible_genes(identifier) if self._has_first_isoforms else ():
            if first := self._by_upper.get(f"{gene.upper()}.1"):
                return first
        names = chain(stems(identifier), possible_genes(identifier))
        return next((self._respell(name) for name in names if series_of(name) in self._spelling), None)

    def reason(self, identifier: str) -> str:
        """The likely reason why `find` finds nothing."""
        if identifier in MISSING:
            return "no ID"
        if is_mangled(identifier):
            return DATE_REASON
        if len(self.owners(identifier)) > 1:
            return SHARED_REASON
        return (
            "does not fit the species' pattern, and is no alias" if self.pattern else "no known gene or alias"
        )

    @property
    def has_aliases(self) -> bool:
        return bool(self._aliases)

    def owners(self, identifier: str) -> set[str]:
        """The genes that have this alias."""
        if not self._aliases:
            return set()
        # A symbol's dot is part of it (PIP1.2), so only accessions lose their suffix.
        names = (stem.upper() for stem in stems(identifier) if stem == identifier or series_of(stem))
        return next((self._aliases[name] for name in names if name in self._aliases), set())

    def _fit(self, identifier: str) -> str | None:
        match = self._loose.fullmatch(identifier)
        if not match:
            return None
        locus = match["_locus"]
        spellings = (locus, locus.upper(), locus.capitalize(), locus.lower())
        return next(filter(self._exact.fullmatch, spellings), locus)

    def _respell(self, locus: str) -> str:
        return _like(locus, self._spelling.get(series_of(locus) or "", locus))


def looks_like_locus(identifier: str) -> str | None:
    """The locus in an ID that is plainly a genome project's, whatever the species.

    >>> looks_like_locus("Solyc11g008790.2.1"), looks_like_locus("F52C9.8")
    ('Solyc11g008790', None)
    """
    return next(filter(_LOCUS.fullmatch, stems(identifier)), None)


def _like(identifier: str, model: str) -> str:
    """An ID in the letter case of another of its series."""
    return "".join(own if own.isdigit() else letter for own, letter in zip(identifier, model, strict=False))


def _loci(listed: list[set[str]]) -> list[set[str]]:
    """Cut each ID down to a stem that is plainly a locus, that another file uses, or that has isoforms."""
    chains = {name: list(stems(name)) for name in set().union(*listed)}
    whole = [{name.upper() for name in ids} for ids in listed]
    loci = []
    for place, ids in enumerate(listed):
        elsewhere = set().union(*whole[:place], *whole[place + 1 :])
        series = {series_of(name) for name in elsewhere} - {None}
        cut = set()
        for name in ids:
            own = chains[name]
            proven = (
                stem
                for stem in reversed(own[1:])
                if _LOCUS.fullmatch(stem) or stem.upper() in elsewhere or series_of(stem) in series
            )
            cut.add(next(proven, name))
        loci.append(cut)
    genes = genes_of_isoforms(loci)
    return [{genes.get(name, name) for name in ids} for ids in loci]


def _spell(loci: list[set[str]]) -> set[str]:
    """One spelling for each gene: that of most files, and all small letters only if there is no other."""
    votes: Counter[str] = Counter()
    for ids in loci:
        votes.update({name.translate(_NINES) if series_of(name) else name for name in ids})
    best: dict[str, str] = {}
    for spelling in sorted(votes, key=lambda text: (text.islower(), -votes[text], text)):
        best.setdefault(spelling.upper(), spelling)
    genes = set()
    for ids in loci:
        cases = Counter(name.upper() for name in ids)
        for name in ids:
            if series := series_of(name):
                genes.add(_like(name, best[series]))
            else:
                # Words that one file writes in two cases are two genes, as dl and Dl are in the fly.
                genes.add(name if name.isalpha() and cases[name.upper()] > 1 else best[name.upper()])
    return genes
