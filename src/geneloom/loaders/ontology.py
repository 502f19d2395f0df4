"""Term hierarchies, from OBO or from a table of terms with their parents."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.formats.choice import is_document, read_table
from geneloom.loaders.formats.obo import read_obo
from geneloom.loaders.plain.term_parents import read_term_parents
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table
from geneloom.loaders.terms import MAX_DEPTH, NAMESPACES, aspect_of, check_term_names


def read_ontology(path: Path, source: BaseSource) -> Table:
    """The live terms and their parents; `rows` repeats the terms."""
    table = (
        read_obo(path) if is_document(path, source, "obo") else read_table(path, source, read_term_parents)
    )
    entries = table.rows
    check_term_names([entries[entries["term"].duplicated(keep=False)]], path)
    table = table.keeping(entries.drop_duplicates("term"), "listed before")
    retired = dict.fromkeys(entries["term"][entries["obsolete"]], "") | table.retired
    table = table.without(table.rows["obsolete"], "obsolete")
    terms = table.rows.drop(columns="obsolete")
    branches = {word: NAMESPACES.get(aspect_of(word), word) for word in terms["namespace"].unique()}
    terms["namespace"] = terms["namespace"].map(branches)

    live = dict(zip(terms["term"].tolist(), terms["namespace"].tolist(), strict=True))
    retired = {old: _successor(old, retired, live) for old in retired if old not in live}
    links: pd.DataFrame = table.parents
    parents = links.assign(parent=[retired.get(term, term) for term in links["parent"]])
    own, above = (parents[side].map(live) for side in ("term", "parent"))
    # A function that is part of a process is no kind of process.
    crosses = (parents["relation"] == "part_of") & (own != above) & (own != "") & (above.fillna("") != "")
    parents = parents[own.notna() & (parents["parent"] != "") & ~crosses].drop_duplicates(["term", "parent"])
    check_hierarchy(parents, path)
    if crosses.any():
        table = table.noting(f"{crosses.sum():,} part_of links lead to another branch, and make no parent.")
    if unlisted := sorted(set(parents["parent"]) - set(live)):
        table = table.noting(f"{len(unlisted):,} parents, such as {unlisted[0]}, are not listed as terms.")
    return replace(table, rows=terms, terms=terms, parents=parents, retired=retired)


def _successor(term: str, retired: dict[str, str], live: dict[str, str]) -> str:
    """The live term that stands for a retired one, perhaps through other retired ones; else ""."""
    for _ in range(MAX_DEPTH):
        if term in live or not term:
            return term
        term = retired.get(term, "")
    return ""


def check_hierarchy(parents: pd.DataFrame, where: object) -> None:
    """Refuse a cycle, and a chain of more than `MAX_DEPTH` terms."""
    above = defaultdict(list)
    for term, parent in zip(parents["term"].tolist(), parents["parent"].tolist(), strict=True):
        above[term].append(parent)
    depth: dict[str, int] = {}
    try:
        for term in graphlib.TopologicalSorter(above).static_order():
            depth[term] = 1 + max((depth[parent] for parent in above.get(term, ())), default=0)
            if depth[term] > MAX_DEPTH:
                raise InputError(f"{where}: {term} lies over {MAX_DEPTH} levels deep, the limit.")
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1][::-1][:20])
        raise InputError(f"{where}: the ontology has a cycle, {cycle}. Remove one of these links.") from error
