"""A table with a term on each row, and its parents."""

from __future__ import annotations

import pandas as pd

from geneloom.loaders.rows.annotation import refuse_numbers
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, plain, split_lists
from geneloom.loaders.terms import PARENTS, dotted_parents, unwrap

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


def read_term_parents(grid: Grid) -> Table:
    """Rows of term, name, namespace and obsolete, with `parents`, and the terms that others stand for."""
    column = _assign_columns(grid)
    terms = grid.text(column)
    implied = dotted_parents(terms.tolist(), grid.path)
    # Codes with their names and nothing else, as KEGG lists its pathways, have no parents to look for.
    is_flat = grid.roles.get("name") and not roles.unused(grid) and grid.fits(column, r"\S*\d\S*")
    if implied is None and not is_flat:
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
    hierarchy = parents[PARENTS] if grid.roles.get("parent") or implied is None else implied
    notes = ("It names the terms, and gives them no parents.",) if hierarchy.empty else ()
    return Table(rows, len(rows), parents=hierarchy, retired=retired, notes=notes)


def _assign_columns(grid: Grid) -> int:
    """Give the roles their columns, and return that of the terms."""
    headed = roles.by_heading(
        grid, "(child)?(go|term|bin|goterm)?(id|code|accession)", "term|go|child(term)?"
    )
    first = [column for column in grid.filled[:1] if column not in grid.headed(_HEADINGS["parent"][0])]
    column = roles.required(grid, "term", headed or first)
    refuse_numbers(grid, [column])
    for role, patterns in _HEADINGS.items():
        if columns := roles.by_heading(grid, *patterns):
            roles.optional(grid, role, columns)
    if grid.header or "parent" in grid.roles or 1 not in roles.unused(grid):
        return column
    if not (roles.share_ids(grid, column, 1) or grid.fits(1, r"\S*\d\S*")):
        roles.assign(grid, name=1)
    elif grid.chosen or len(set(grid.sample(column))) * 1.5 > len(set(grid.sample(1))):
        roles.assign(grid, parent=1)
    else:
        # A hierarchy has fewer parents than children.
        settings = "fields = { parent = 1, term = 2 }", "fields = { term = 1, parent = 2 }"
        raise roles.refusal(grid, [0, 1], "the parents seem to come first", *settings)
    return column
