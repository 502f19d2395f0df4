"""Which files of a folder are sources, and of which kind."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

import pandas as pd

from geneloom.draft.candidate import Candidate
from geneloom.draft.settings import choose_settings
from geneloom.errors import InputError
from geneloom.loaders.formats.recognise import recognise
from geneloom.loaders.identifiers.join import require_rows
from geneloom.loaders.samples import read_sheets
from geneloom.loaders.table import Table
from geneloom.progress import track
from geneloom.sources.registry import CLASSES
from geneloom.store.names import MARK, UNMATCHED

MAX_FILES = 2000
MAX_SHEET_BYTES = 1_000_000

_NO_SOURCE = re.compile(
    r"(readme|licen[cs]e|changelog|md5|checksums)\b.*|.*\.(toml|ya?ml|md|html?|pdf|docx?|pptx?|png|jpe?g|svg|py|r|sh"
    r"|ipynb|log|md5|[bs]am|cram|[bcf]ai|tbi|f(ast)?q|vcf|bw|dmnd|rds|rda(ta)?)(\.gz)?",
    re.IGNORECASE,
)
"""Documents, programs, reads, alignments and indexes."""
_TERM_CODE = r"[A-Za-z]+[:-]\d+|(K|ko|map)\d{5}|\d+(\.\d+){2,}"
"""With fewer dots, a code such as MapMan's 20.1 cannot be told from a measurement."""
_ALIAS_HEADING = re.compile(r"(gene|hgnc)?.?symbol|gene.?name|alias(es)?|synonyms?|entrez.*", re.IGNORECASE)
_NAMED_BY = {
    "homologs": "ortho|homolog|paralog|blast|diamond|rb[bh]",
    "citations": "pubmed|pmid|citation|literature",
    "aliases": "alias|synonym|symbol|translat|tx2gene",
    "domains": "domain|pfam|interpro",
    "annotations": "annot|label|term|function",
}
"""Words in a file's name that tell what its two columns of IDs are."""


def survey(folders: Sequence[Path]) -> list[Candidate]:
    """A candidate for each file that may hold data. Files of one sample each become one."""
    files = list(dict.fromkeys(file for folder in folders for file in _files_in(folder)))
    candidates = _merge_samples([_examine(file) for file in track(files, "Recognising files")])
    for candidate in candidates:
        if candidate.kind == "expression" and candidate.table is not None:
            sheets = _take_sheets(candidate, [other for other in candidates if other.table is None])
            candidates = [other for other in candidates if other not in sheets]
    _name(candidates)
    for candidate in candidates:
        if candidate.table is not None:
            choose_settings(candidate)
    return candidates


def _files_in(folder: Path) -> Iterator[Path]:
    seen = 0
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith(".") and not Path(place, name, MARK).exists()
        )
        for name in sorted(names):
            file = Path(place, name)
            if name.startswith((".", "~$")) or name == UNMATCHED or _NO_SOURCE.fullmatch(name):
                continue
            if (seen := seen + 1) > MAX_FILES:
                raise InputError(
                    f"{folder} has over {MAX_FILES:,} files. Give a folder with one study's data."
                )
            if file.is_file() and str(file).isprintable():
                yield file


def _examine(file: Path) -> Candidate:
    candidate = Candidate([file])
    own = [kind for kind, declared in CLASSES.items() if declared.recognises(file)]
    known = own[0] if own else found[1] if (found := recognise(file)) else None
    if known is None:
        _guess(candidate)
        return candidate
    candidate.kind = known
    try:
        candidate.table = candidate.read()
        require_rows(candidate.table, file)
    except InputError as error:
        candidate.leave_out(str(error))
    return candidate


def _guess(candidate: Candidate) -> None:
    """A table that neither a format nor its headings name: by the file's name, else by what it holds."""
    name = candidate.files[0].name.lower()
    named = [kind for kind, words in _NAMED_BY.items() if re.search(words, name)]
    for kind in [*named[:1], "annotations", "network", "expression", "aliases"]:
        candidate.kind = kind
        with suppress(InputError):
            table = candidate.read()
            reason = "its name says so" if kind in named else _sign_of(kind, table)
            if reason and len(table.rows):
                candidate.table = table
                candidate.comments.append(
                    f"Taken for {kind}, as {reason}. Correct the kind if that is wrong."
                )
                return
    candidate.kind = ""
    candidate.leave_out(f"It could not be told what this file holds. Give its kind: {', '.join(CLASSES)}.")


def _sign_of(kind: str, table: Table) -> str:
    """Why a table that reads as this kind is likely to be one; empty if nothing speaks for it."""
    rows = table.rows
    if kind == "annotations":
        terms = rows["term"].astype(str)
        are_codes = terms.str.fullmatch(_TERM_CODE).mean() > 0.25 and terms.duplicated().any()
        return "it pairs genes with codes of terms" if are_codes else ""
    if kind == "expression":
        is_matrix = rows["gene"].nunique() > len(rows) / 2 and len(rows) > rows.shape[1]
        return "it has a row of numbers for each gene" if is_matrix else ""
    if kind == "aliases":
        headings = ", ".join(table.columns.values()).split(", ")
        return "its headings name other IDs of genes" if any(map(_ALIAS_HEADING.fullmatch, headings)) else ""
    first, second = (pd.Index(rows[end].unique().tolist()) for end in ("source", "target"))
    is_network = len(first.intersection(second)) > min(len(first), len(second)) / 10
    return "both of its columns hold the same genes" if is_network else ""


def _merge_samples(candidates: list[Candidate]) -> list[Candidate]:
    """Files of one format that each hold one sample of the same genes, as STAR and Salmon write them."""
    groups = defaultdict(list)
    for candidate in candidates:
        table = candidate.table
        if table is not None and table.samples is not None and len(table.samples) == 1:
            groups[table.format, table.rows["gene"].min()].append(candidate)
    for first, *others in groups.values():
        first.files += [other.files[0] for other in others]
        candidates = [candidate for candidate in candidates if candidate not in others]
        try:
            first.table = first.read()
        except InputError as error:
            first.leave_out(str(error))
    return candidates


def _take_sheets(expression: Candidate, unplaced: list[Candidate]) -> list[Candidate]:
    """Those of the unplaced files that list the source's samples, which become its sample sheets."""
    assert expression.table is not None and expression.table.samples is not None
    samples, sheets, listed = expression.table.samples["sample"].tolist(), [], set()
    for other in unplaced:
        if other.files[0].stat().st_size <= MAX_SHEET_BYTES:
            with suppress(InputError):
                if len(found := read_sheets(other.files[:1], samples)) > 1:
                    sheets.append(other)
                    listed |= set(found.index)
    if len(listed) <= len(samples) / 2:
        return []
    setting = {"samples": [str(sheet.files[0]) for sheet in sheets]}
    try:
        expression.table = expression.read(**setting)
    except InputError as error:
        expression.comments.append(f"Its sample sheet is not used. {error}")
        return []
    expression.settings |= setting
    return sheets


def _name(candidates: list[Candidate]) -> None:
    """Name each source by its kind or, among several of a kind, by the words that tell its file apart."""
    of_kind = Counter(candidate.kind for candidate in candidates)
    words = {own: _words(own) for own in candidates}
    taken: set[str] = set()
    for own in candidates:
        name = own.kind
        if of_kind[own.kind] > 1 or not name:
            first, *rest = words[own] or [own.kind or "file"]
            rivals = [words[other] for other in candidates if other is not own and first in words[other][:1]]
            telling = [word for word in rest if rivals and not any(word in rival for rival in rivals)]
            name = "_".join([first, *telling[:1]])[:50]
        numbered = (f"{name}_{number}" for number in count(2))
        own.name = next(free for free in chain([name], numbered) if free not in taken)
        taken.add(own.name)


def _words(candidate: Candidate) -> list[str]:
    """Those of its file's name, or of the folder that its files share."""
    if candidate.table is not None and candidate.table.format == "string":
        return ["string", *re.findall("[a-z]+", candidate.files[0].name)]
    return re.findall("[a-z0-9]+", Path(os.path.commonpath(candidate.files)).name.lower())
