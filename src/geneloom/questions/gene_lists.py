"""From a user's list or table of genes to the study's genes, with each name counted once."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.gene_selection import FDR, GeneList, select_genes
from geneloom.questions.catalogue import Catalogue
from geneloom.questions.lookup import Match

GeneSource: TypeAlias = str | os.PathLike[str] | Iterable[str] | pd.Series | pd.DataFrame | GeneList
"""The path of a file, the names themselves, or a table."""

_MISSES_NAMED = 10


@dataclass(frozen=True)
class MatchedList:
    """A list in the study's own genes.

    Attributes:
        matches: What each name stood for.
        units: For each gene of the target species, the place of the first name that gave it, or -1.
        tested: The names that the list's table tested, if the list is its significant rows.
        notes: How the list was read, and what matched.
    """

    matches: list[Match]
    units: np.ndarray
    tested: list[str] | None
    notes: list[str]


def match_list(catalogue: Catalogue, source: GeneSource, fdr: float = FDR, what: str = "list") -> MatchedList:
    """Read and match a list, which is refused if none of its names is a gene of the study."""
    read = source if isinstance(source, GeneList) else select_genes(source, catalogue.finder.find, fdr)
    matches, genes = catalogue.finder.match(read.names), catalogue.annotation_index.genes
    # A name for one gene claims it before a name for a whole family can.
    order = sorted(range(len(matches)), key=lambda place: len(matches[place].genes))
    pairs = [(gene, place) for place in order for gene in matches[place].genes]
    units = pd.Series(dict(reversed(pairs)), dtype=int).reindex(genes, fill_value=-1).to_numpy()
    missed = [match for match in matches if not match.genes]
    if len(missed) == len(matches):
        reasons = "".join(f" {match.name}: {match.how}." for match in missed[:3])
        raise InputError(
            f"None of the {what}'s {len(matches):,} names is a gene of the study.{reasons} "
            f"The study's IDs look like {genes[0]}."
        )

    ways = Counter(match.how.split()[0] for match in matches if match.genes)
    count, distinct = int((units >= 0).sum()), len(np.unique(units[units >= 0]))
    notes = [
        *([read.note] if read.note else []),
        f"{len(matches) - len(missed):,} of {len(matches):,} names matched "
        f"({', '.join(f'{number:,} by {way}' for way, number in ways.items())}), "
        f"giving {count:,} gene{'s' * (count != 1)}."
        + (
            f" The homologs of one name count once, so they count as {distinct:,}."
            if distinct < count
            else ""
        ),
    ]
    if missed:
        named = "; ".join(f"{match.name} ({match.how})" for match in missed[:_MISSES_NAMED])
        rest = len(missed) - _MISSES_NAMED
        notes.append(f"Not matched: {named}" + (f"; and {rest:,} more." if rest > 0 else "."))
    return MatchedList(matches, units, read.tested, notes)
