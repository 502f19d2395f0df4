"""Annotations in the light of the study's ontology: current term IDs, and one branch of GO."""

from __future__ import annotations

from dataclasses import replace

from geneloom.errors import InputError
from geneloom.loaders.spec import Reading
from geneloom.loaders.table import Table

NAMESPACES = {"P": "biological_process", "F": "molecular_function", "C": "cellular_component"}


def with_current_terms(table: Table, ontology: Table) -> Table:
    """Annotations with the current ID of each term, and without obsolete terms that have no successor."""
    current = table.rows["term"].map(ontology.retired)
    if renamed := int((current.notna() & (current != "")).sum()):
        table = table.noting(f"A former term ID became the current one in {renamed:,} annotation(s).")
    table = replace(table, rows=table.rows.assign(term=table.rows["term"].where(current.isna(), current)))
    table = table.without(current == "", "obsolete term")

    declared, used = set(ontology.rows["term"].tolist()), set(table.rows["term"].unique())
    if unknown := used - declared:
        count = f"All {len(used)}" if unknown == used else len(unknown)
        table = table.noting(f"{count} terms, such as {min(unknown)}, are not in the ontology.")
    if table.terms is None:
        return table
    # The ontology's own entries have the names.
    return replace(table, terms=table.terms[~table.terms["term"].isin([*declared, *ontology.retired])])


def within_branch(table: Table, aspect: str, reading: Reading) -> Table:
    """The annotations of one branch, by the ontology. A file that tells branches was cut by its reader."""
    file_tells = "aspect" in table.columns
    terms = reading.ontology.rows if reading.ontology else None
    branches = table.rows["term"].map({} if terms is None else terms.set_index("term")["namespace"].to_dict())
    is_known = branches.isin(NAMESPACES.values())
    if not (file_tells or is_known.any()):
        raise InputError(
            f"{reading.where} does not say which branch of GO each term is in, so `aspect` has no effect. "
            "Add go-basic.obo as an ontology source, or remove `aspect`."
        )
    if not file_tells:
        table, branches = table.without(~is_known, "a term of no known aspect"), branches[is_known]
    return table.without(branches.isin(set(NAMESPACES.values()) - {NAMESPACES[aspect]}), "another aspect")
