"""Terms as files write them: several in a cell, with their names, and with a hierarchy in their codes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import is_mangled
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.cells import plain

GO = r"(?i:GO)[:_] ?\d{7}"
DOTTED = r"\d+(?:\.\d+)*"
"""A code of MapMan or the Enzyme Commission."""
NAMESPACES = {"P": "biological_process", "F": "molecular_function", "C": "cellular_component"}
PARENTS = ["term", "parent", "relation"]
MAX_DEPTH = 100
"""Levels in a hierarchy; GO has under 20."""
NEGATED = "NOT "
"""What `split_terms` puts before a term that its cell denies."""

_ASPECTS = {
    "P": "p|bpo?|(biological)?process",
    "F": "f|mfo?|(molecular)?function",
    "C": "c|cco?|(cellular)?component",
}
_CURIE = r"\b(?!PMID|ECO:|SO:)[A-Za-z]+:[A-Za-z]*\d{4,}\b|\bEC:\d[\d.n-]*"
"""A code that names its ontology, and so means the same in every file."""
_CODE = rf"{DOTTED}|[A-Za-z]+:[A-Za-z]*\d+"
_CODE_ITEMS = re.compile(rf"[|;`]|///|(?<=[\])]),|,\s*(?=(?:{NEGATED})?(?:[PFC]:)?(?:{_CURIE}))")
_DOTTED_ITEMS = re.compile(rf"\||///|;\s*(?={DOTTED}\b)|,\s*(?={DOTTED}_|\d+\.[\d.]+(?:[ ,;]|$))")
_INLINE_ASPECT = re.compile(r"^([PFC]):|GO_(\w+):|\^(\w+)\^")


def aspect_of(word: str) -> str:
    """The branch of GO that a word or a heading names, as P, F or C; else "".

    >>> aspect_of("biological_process"), aspect_of("GO MF"), aspect_of("Gene Ontology (cellular component)")
    ('P', 'F', 'C')
    """
    bare = re.sub("^(geneontology|goterms?|goids?|go)|(go)?(terms?|ids?|direct)?$", "", plain(word))
    return next((aspect for aspect, words in _ASPECTS.items() if re.fullmatch(words, bare)), "")


def unwrap(cell: str) -> str:
    """A list without the brackets and quotes of Python, R or JSON, and without a separator at its end.

    >>> unwrap("['a', 'b']"), unwrap('c("a", "b")'), unwrap("[]"), unwrap("a;b;")
    ('a|b', 'a|b', '', 'a;b')
    """
    if not cell.endswith((")", "]", "}")):
        return cell.strip(";,| ")
    if match := re.fullmatch(r"""(?:[\[{(]|c\()\s*(["'].*["'],?|)\s*[\]})]|character\(0\)|set\(\)""", cell):
        return "|".join(item[1:-1] for item in re.findall(r"""'[^']*'|"[^"]*\"""", match[1] or ""))
    return re.sub(r"^\[([^\[\]]*)\]$", r"\1", cell).strip(";,| ")


def split_terms(cells: pd.Series) -> tuple[np.ndarray, np.ndarray, dict[str, tuple[str, str]]]:
    """The terms that cells list.

    Returns:
        Each term's cell, by position; the terms, with "" for a cell that has none; and the name and
        aspect that the cells write beside a code such as GO's.
    """
    places, distinct = pd.factorize(cells)
    texts = ["" if cell in MISSING or cell == "nan" else unwrap(cell) for cell in distinct]
    texts = [re.sub(r"(?i)(?<![a-z])GO[:_] ?(?=\d{7})", "GO:", text) for text in texts]
    filled = [text for text in texts if text]
    beside: dict[str, tuple[str, str]] = {}
    if 2 * sum(bool(re.search(_CURIE, text)) for text in filled) >= len(filled):
        lists = [_codes(text, beside) or [""] for text in texts]
    else:
        known = set(filled)
        lists = [split_labels(text, known) for text in texts]
    terms = np.array(list(chain.from_iterable(lists[place] for place in places)), object)
    return np.repeat(np.arange(len(places)), np.array([*map(len, lists)])[places]), terms, beside


def _codes(cell: str, beside: dict[str, tuple[str, str]]) -> list[str]:
    """The codes in a cell of a column of codes, where words alone, such as "no GO terms", are no term."""
    if re.fullmatch(r"(?:GO:\d{7}[,;| ]*)+", cell):
        return re.findall(r"GO:\d{7}", cell)
    codes: list[str] = []
    for item in map(str.strip, _CODE_ITEMS.split(re.sub(r"(?i)\bNOT[|:_ ]+(?=GO:)", NEGATED, cell))):
        found = re.findall(rf"(?:{NEGATED})?(?:{_CURIE})", item) or re.findall(r"^[A-Za-z-]+\d{4,}$", item)
        if len(found) == 1 and found[0] not in beside:
            aspect = _INLINE_ASPECT.search(item)
            name = re.sub(r"^GO_\w+: |\^\w+(?=\^)| \[Evidence \w+\]$", "", item)
            beside[found[0]] = (
                code_and_name(name)[1],
                aspect_of(aspect[aspect.lastindex or 0]) if aspect else "",
            )
        codes += found
    return codes


def split_labels(cell: str, known: Iterable[str] = ()) -> list[str]:
    """The items of a list. Names hold commas, so those separate only codes, single words or `known` items.

    >>> split_labels("ko00010,map00010"), split_labels("1.1 PS; light|2.1 transport, vesicle-mediated")
    (['ko00010', 'map00010'], ['1.1 PS; light', '2.1 transport, vesicle-mediated'])
    """
    if re.fullmatch(r"\d+\.[\d.]+( +\d+\.[\d.]+)+", cell):
        return cell.split()
    if re.fullmatch(r"\d[\d.n-]*(\s*[,;|]\s*\d[\d.n-]*)*", cell):
        return re.split(r"\s*[,;|]\s*", cell)
    if re.match(rf"{DOTTED}(?:[ _;,|]|$)", cell) and not re.match(r"\d+,\d+-", cell):
        return [item.strip() for item in _DOTTED_ITEMS.split(cell)]
    items: list[str] = []
    for item in map(str.strip, re.split(r"[|;]|///", cell)):
        parts = [part.strip() for part in item.split(",")]
        is_list = all(
            part in known or re.fullmatch(r"\w*[A-Za-z]{2}\w*|[A-Za-z]\S*\d\S*|\d+_\w+", part)
            for part in parts
        )
        items += parts if is_list else [item]
    return items


def code_and_name(label: str) -> tuple[str, str]:
    """A label taken apart, or the label and "".

    >>> code_and_name("26.20_misc.ferredoxin"), code_and_name("DNA repair (GO:0006281)")
    (('26.20', 'misc.ferredoxin'), ('GO:0006281', 'DNA repair'))
    """
    if match := re.fullmatch(rf"({_CODE})(?: - |[ _~^]+)(.*)", label):
        return match[1], match[2]
    if match := re.fullmatch(r"(.*?)(?: [(\[]|%\w+%)([A-Z]+:\d+)[)\]]?", label):
        return match[2], match[1]
    return label, ""


def declare_terms(names: Iterable[tuple[str, str]], path: Path) -> tuple[dict[str, str], pd.DataFrame]:
    """From labels and their names, if any: each label's code, and the codes with their names."""
    pairs = [(label, "" if name in MISSING else name) for label, name in names if label not in MISSING]
    parts = {label: code_and_name(label) for label, _ in pairs}
    if sum(code != label for label, (code, _) in parts.items()) < len(parts) / 2:
        # Among plain names, a leading number is part of the name: 5 prime end processing.
        parts = {label: (label, "") for label in parts}
    if dates := [code for code, _ in parts.values() if is_mangled(code) and not re.fullmatch(DOTTED, code)]:
        raise InputError(
            f"{path}: a spreadsheet turned term codes into dates ({dates[0]}). Format the column as text, "
            "and export it again from the original."
        )
    rows = [(parts[label][0], parts[label][1] or name) for label, name in pairs]
    terms = pd.DataFrame(rows, columns=["term", "name"], dtype=object)
    check_term_names([terms], path)
    terms = terms.sort_values(["term", "name"], ascending=[True, False]).drop_duplicates("term")
    return {label: code for label, (code, _) in parts.items()}, terms


def check_term_names(tables: Iterable[pd.DataFrame], where: object) -> None:
    """Refuse a code that has two names, as two different terms would merge under it.

    A name may be the end of the other, as MapMan's short names are. GO and the like rename terms but never
    reuse a code, so theirs are not checked.
    """
    seen: dict[str, str] = {}
    for terms in tables:
        for code, name in (
            terms.loc[terms["name"].fillna("") != "", ["term", "name"]].drop_duplicates().to_numpy()
        ):
            other = seen.setdefault(code, name)
            short, long = sorted((plain(name), plain(other)), key=len)
            if not long.endswith(short) and not re.fullmatch(_CURIE, code):
                raise InputError(
                    f'{where}: the term {code} is named both "{other}" and "{name}". A spreadsheet may have '
                    "turned a code such as 26.20 into the number 26.2, or two versions of an ontology are "
                    "mixed. Use the original file, and one version."
                )


def dotted_parents(codes: list[str], path: Path) -> pd.DataFrame | None:
    """The hierarchy of codes such as 20.1.7, up to their roots; None for other codes."""
    dotted = [code for code in codes if code[:1].isdigit() and re.fullmatch(DOTTED, code)]
    if len(dotted) <= len(codes) / 2:
        return None
    above = {}
    for code in dotted:
        if code.count(".") >= MAX_DEPTH:
            raise InputError(f"{path}: the term {code[:30]}... has over {MAX_DEPTH} levels, the limit.")
        while "." in code and code not in above:
            above[code] = code.rpartition(".")[0]
            code = above[code]
    return (
        pd.DataFrame([(*link, "is_a") for link in sorted(above.items())], columns=PARENTS) if above else None
    )
