"""Term hierarchies, from OBO or from a table of terms with their parents."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.formats.obo import read_obo
from geneloom.loaders.formats.recognise import is_document, read_table
from geneloom.loaders.rows.annotation import refuse_numbers
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, plain, split_lists
from geneloom.loaders.terms import (
    MAX_DEPTH,
    NAMESPACES,
    PARENTS,
    aspect_of,
    check_term_names,
    dotted_parents,
    unwrap,
)

_RELATIONS = {"": "is_a", "isa": "is_a", "partof": "part_of"}
_HEADINGS = {
    "parent": ("isa|parents?(go|term)?(ids?|terms?)?",),
    "part_of": ("partof",),
    "alt_id": ("altids?",),
    "replaced_by": ("replacedby",),
    "relation": ("relation(ship)?(type)?",),
    "name": ("(go|term|goterm|bin)?name", "label", "(go)?term", "description"),
    "namespace": ("namespace|aspect|ontology|godomain",),
    "obsolete": ("(is)?obsolete",),
}


def read_ontology(path: Path, source: BaseSource) -> Table:
    """The live terms and their parents; `rows` repeats the terms."""
    table = read_obo(path) if is_document(path, source, "obo") else read_table(path, source, _read_term_table)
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
    return replace(table, rows=terms, terms=terms, parents=parents, retired=retired)


def _successor(term: str, retired: dict[str, str], live: dict[str, str]) -> str:
    """The live term that stands for a retired one, perhaps through other retired ones; else ""."""
    for _ in range(MAX_DEPTH):
        if term in live or not term:
            return term
        term = retired.get(term, "")
    return ""


def _read_term_table(grid: Grid) -> Table:
    headed = roles.by_heading(
        grid, "(child)?(go|term|bin|goterm)?(id|code|accession)", "term|go|child(term)?"
    )
    column = roles.required(
        grid,
        "term",
        headed or [at for at in grid.filled[:1] if at not in grid.headed(_HEADINGS["parent"][0])],
    )
    refuse_numbers(grid, [column])
    terms = grid.text(column)
    for role, patterns in _HEADINGS.items():
        if candidates := roles.by_heading(grid, *patterns):
            roles.optional(grid, role, candidates)
    implied = dotted_parents(terms.tolist(), grid.path)
    if not grid.header and "parent" not in grid.roles and 1 in roles.unused(grid):
        roles.assign(
            grid, **{"parent" if roles.share_ids(grid, column, 1) or grid.fits(1, r"\S*\d\S*") else "name": 1}
        )
    if implied is None:
        roles.required(grid, "parent", [])

    def text(role: str) -> pd.Series:
        cells = roles.text_of(grid, role)
        return pd.Series("", terms.index) if cells is None else cells

    def links(role: str) -> pd.DataFrame:
        cells = text(role)
        cells = cells[cells != ""].map(unwrap)
        if grid.fits(column, r"\w+:\S+"):
            # A table made from OBO may keep the tag before an ID, and the comment after it.
            cells = cells.str.replace(r"\w+: | ![^|;]*", "", regex=True).str.replace(" ", "|")
        items = split_lists(cells, "[|;,]")
        items = items[~items.isin(MISSING)]
        return pd.DataFrame({"term": terms.loc[items.index], "parent": items})

    words = text("relation")
    relations = words.map({word: _RELATIONS.get(plain(word)) for word in words.unique()})
    parents = pd.concat(
        [
            links("parent").join(relations.rename("relation")).dropna(),
            links("part_of").assign(relation="part_of"),
        ]
    )
    obsolete = text("obsolete").str.lower().isin(["true", "1", "yes"])
    rows = pd.DataFrame(
        {
            "term": terms,
            "name": text("name"),
            "namespace": text("namespace"),
            "obsolete": obsolete,
        }
    )
    retired = {old: term for term, old in links("alt_id").to_numpy()}
    retired |= dict(links("replaced_by").drop_duplicates("term", keep=False).to_numpy())
    return Table(
        rows, len(rows), parents=parents[PARENTS] if grid.roles.get("parent") else implied, retired=retired
    )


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
