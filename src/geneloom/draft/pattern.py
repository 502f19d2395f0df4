"""A species' `pattern`, worked out from the IDs of its genes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

MIN_COVERAGE = 0.95
"""A pattern that fits fewer of the genes would drop real ones, as where genes go by their symbols."""
MIN_SERIES, MIN_PADDED_SHARE = 3, 0.001
"""Fewer IDs of one form than this are strays, such as spike-ins."""
MIN_UNPADDED_SHARE = 0.05
"""Without leading zeros, a smaller series may be a family's symbols: MYB1 to MYB124."""
MAX_SERIES = 8
MAX_LISTED_WORDS = 4

_PADDED = re.compile(r"(?<!\d)0\d\d")
_RUN = re.compile(r"\d+|[A-Za-z]+|.")


def pattern_for(genes: Collection[str]) -> str | None:
    r"""A regular expression for the numbered series that these IDs form, or None if they form none.

    >>> print(pattern_for(["AT1G01010", "AT2G01020", "AT5G67640"]))
    AT\dG\d{5}
    >>> print(pattern_for(["g1", "g25", "g310"]), pattern_for(["TP53", "MDM2", "CDK4"]))
    g\d+ None
    """
    padded = {form_of(gene) for gene in genes if _PADDED.search(gene)}
    by_form, by_letters = defaultdict(list), defaultdict(list)
    for gene in genes:
        if (form := form_of(gene)) in padded:
            by_form[form].append(_RUN.findall(gene))
        elif re.search(r"\d", gene):
            by_letters[re.sub(r"\d+", "9", gene)].append(_RUN.findall(gene))
    series = [
        members
        for groups, share in ((by_form, MIN_PADDED_SHARE), (by_letters, MIN_UNPADDED_SHARE))
        for members in groups.values()
        if len(members) >= max(MIN_SERIES, share * len(genes))
    ]
    series = sorted(series, key=lambda members: (-len(members), min(members)))[:MAX_SERIES]
    if not series or sum(map(len, series)) < MIN_COVERAGE * len(genes):
        return None
    return "|".join("".join(map(_any_of, zip(*members, strict=True))) for members in series)


def form_of(gene: str) -> str:
    """What the IDs of a series with leading zeros share: AA9A99999 for AT1G01010."""
    return re.sub(r"\d", "9", re.sub("[A-Za-z]", "A", gene))


def _any_of(runs: Sequence[str]) -> str:
    """A pattern for the digits, letters or sign at one place in all the IDs of a series."""
    if runs[0].isdigit():
        widths = {len(run) for run in runs}
        if len(widths) > 1:
            return r"\d+"
        return r"\d" if widths == {1} else rf"\d{{{widths.pop()}}}"
    words = sorted(set(runs))
    if len(words) == 1:
        return words[0] if words[0] in "-_" else re.escape(words[0])
    if len(words) <= MAX_LISTED_WORDS and len(words[0]) > 1:
        return f"(?:{'|'.join(words)})"
    return "".join(_letter_classes(words))


def _letter_classes(words: list[str]) -> Iterator[str]:
    for column in zip(*words, strict=True):
        letters = "".join(sorted(set(column)))
        if len(letters) == 1:
            yield letters
        elif len(letters) > MAX_LISTED_WORDS and (letters.isupper() or letters.islower()):
            yield f"[{letters[0]}-{letters[-1]}]"
        else:
            yield f"[{letters}]"
