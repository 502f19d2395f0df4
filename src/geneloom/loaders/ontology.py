"""Term hierarchies: OBO, tables of terms with their parents, and the hierarchy in dotted codes."""

from __future__ import annotations

import graphlib
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.spec import Annotations, Ontology
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables.cells import Grid, read_grid, split_lists
from geneloom.loaders.tables.text import read_text, signature

DOTTED = r"\d+(?:\.\d+)*"
MAX_DEPTH = 100
"""Levels in a hierarchy; GO has under 20."""

_ASPECTS = {"P": "biological_process", "F": "molecular_function", "C": "cellular_component"}
_NAMESPACES = _ASPECTS | {"BP": _ASPECTS["P"], "MF": _ASPECTS["F"], "CC": _ASPECTS["C"]}
_PARENTS = ["term", "parent", "relation"]
_TAG = re.compile(r"^(id|name|namespace|is_a|relationship|alt_id|is_obsolete): *(.*?)\s*$", re.MULTILINE)


def read_ontology(path: Path, source: Ontology) -> Table:
    """The live terms and their parents; `rows` repeats the terms."""
    is_obo = ".obo" in path.suffixes or re.search(rb"format-version:|\[Term\]", signature(path))
    entries, parents, retired = _read_obo(path) if is_obo else _read_table(read_grid(path, source))
    table = Table(entries, len(entries))
    table = table.keeping(entries.drop_duplicates("term"), "listed before")
    retired |= dict.fromkeys(entries["term"][entries["obsolete"]], "")
    table = table.without(table.rows["obsolete"], "obsolete")
    terms = table.rows.drop(columns="obsolete").replace({"namespace": _NAMESPACES})
    live = set(terms["term"].tolist())
    retired = {old: new if new in live else "" for old, new in retired.items() if old not in live}
    parents = parents.assign(parent=parents["parent"].map(lambda term: retired.get(term, term)))
    parents = parents[parents["term"].isin(live) & (parents["parent"] != "")].drop_duplicates(
        ["term", "parent"]
    )
    check_hierarchy(parents, path)
    return replace(table, rows=terms, terms=terms, parents=parents, retired=retired)


def _read_obo(path: Path) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    entries, parents = [], []
    retired: dict[str, str] = {}
    for stanza in re.split(r"^\[", read_text(path), flags=re.MULTILINE):
        if not stanza.startswith("Term]"):
            continue
        tags = defaultdict(list)
        for tag, value in _TAG.findall(stanza):
            if value:
                tags[tag].append(value)
        if not tags["id"]:
            raise InputError(f"{path} has a [Term] without an id. It may be truncated; download it again.")
        term = tags["id"][0].split()[0]
        name = re.sub(r"\\(.)", r"\1", "".join(tags["name"][:1]))
        obsolete = any(flag.startswith("true") for flag in tags["is_obsolete"])
        entries.append((term, name, "".join(tags["namespace"][:1]), obsolete))
        parents += [(term, value.split()[0], "is_a") for value in tags["is_a"]]
        links = [value.split() for value in tags["relationship"]]
        parents += [(term, link[1], "part_of") for link in links if link[0] == "part_of" and link[1:]]
        retired |= {value.split()[0]: term for value in tags["alt_id"]}
    if not entries:
        raise InputError(f"{path} has no [Term] entries. Download the OBO file again.")
    columns = ["term", "name", "namespace", "obsolete"]
    return pd.DataFrame(entries, columns=columns), pd.DataFrame(parents, columns=_PARENTS), retired


def _read_table(grid: Grid) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    terms = grid.text(grid.column("term", "(go|term|bin)?(id|code)|term|child", default=0))

    def text(role: str, heading: str) -> pd.Series:
        cells = grid.maybe(role, heading)
        return pd.Series("", terms.index) if cells is None else cells

    def pairs(cells: pd.Series) -> list[tuple[str, str]]:
        items = split_lists(cells, r"[|;,]")
        items = items[~items.isin(MISSING)]
        return list(zip(terms.loc[items.index].tolist(), items.tolist(), strict=True))

    entries = pd.DataFrame(
        {
            "term": terms,
            "name": text("name", "(term|bin)?name|description|label"),
            "namespace": text("namespace", "namespace|aspect|ontology"),
            "obsolete": text("obsolete", "(is)?obsolete").str.lower().isin(["true", "1", "yes"]),
        }
    )
    retired = {old: term for term, old in pairs(text("alt_id", "altids?"))}
    parent = "isa|parents?(ids?|terms?)?"
    implied = dotted_parents(terms.tolist(), grid.path)
    if grid.optional("parent", parent) is None and implied is not None:
        return entries, implied, retired
    above = grid.text(grid.column("parent", parent, default=None if grid.header else 1))
    parents = [(*pair, "is_a") for pair in pairs(above)]
    parents += [(*pair, "part_of") for pair in pairs(text("part_of", "partof"))]
    return entries, pd.DataFrame(parents, columns=_PARENTS), retired


def dotted_parents(codes: list[str], path: Path) -> pd.DataFrame | None:
    """The hierarchy of codes such as 20.1.7, up to their roots; None for other codes."""
    dotted = [code for code in codes if re.fullmatch(DOTTED, code)]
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
        pd.DataFrame([(*link, "is_a") for link in sorted(above.items())], columns=_PARENTS) if above else None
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


def apply_ontology(table: Table, source: Annotations, ontology: Table) -> Table:
    """Annotations with current term IDs, without obsolete terms and those of another aspect."""
    current = table.rows["term"].map(ontology.retired)
    renamed = int((current.notna() & (current != "")).sum())
    table = replace(table, rows=table.rows.assign(term=table.rows["term"].where(current.isna(), current)))
    table = table.without(current == "", "obsolete term")
    declared = ontology.rows
    if source.aspect:
        other = declared["term"][~declared["namespace"].isin([_ASPECTS[source.aspect], ""])]
        table = table.without(table.rows["term"].isin(other.tolist()), "another aspect")
    used = set(table.rows["term"].unique())
    unknown = used - set(declared["term"].tolist())
    if renamed:
        table = table.noting(
            f"{renamed} annotations had an alternative term ID, and now have the current one."
        )
    if unknown:
        count = f"All {len(used)}" if unknown == used else len(unknown)
        table = table.noting(f"{count} terms, such as {min(unknown)}, are not in the ontology.")
    if table.terms is not None:
        # The ontology's own entries have the names.
        own = ~table.terms["term"].isin([*declared["term"].tolist(), *ontology.retired])
        table = replace(table, terms=table.terms[own])
    return table
