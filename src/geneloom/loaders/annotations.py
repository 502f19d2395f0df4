"""Gene-term annotations, with the choice of their evidence and branch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.formats.choice import is_document, read_table
from geneloom.loaders.formats.gene_json import read_json
from geneloom.loaders.plain.gene_terms import read_gene_terms
from geneloom.loaders.rows.annotation import EVIDENCE_CODES
from geneloom.loaders.spec import EXPERIMENTAL, BaseSource
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.terms import NAMESPACES, declare_terms, dotted_parents


def read_annotations(
    path: Path,
    source: BaseSource,
    *,
    evidence: Sequence[str] | None = None,
    exclude_evidence: Sequence[str] = (),
    aspect: str | None = None,
) -> Table:
    """Rows of gene and term as the file has them, with the terms' names and any hierarchy in their codes.

    `aspect` takes effect here if the file tells each term's branch; `Table.columns` then has that role.
    """
    table = (
        read_json(path) if is_document(path, source, "json") else read_table(path, source, read_gene_terms)
    )
    table = table.without(table.rows["term"].isin(MISSING), "no term")
    table = _select_evidence(table, evidence, exclude_evidence, path)
    if aspect and "aspect" in table.rows:
        table = table.without(~table.rows["aspect"].isin([aspect, ""]), "another aspect")
    return _with_terms(table, path)


def _select_evidence(
    table: Table, wanted: Sequence[str] | None, unwanted: Sequence[str], path: Path
) -> Table:
    """Keep the evidence codes that the source asks for, and never ND, which records a lack of data."""
    if "evidence" not in table.rows:
        if wanted or unwanted:
            raise InputError(f"{path} has no evidence codes. Remove the source's choice of evidence.")
        return table

    def expanded(codes: Sequence[str]) -> set[str]:
        upper = {code.upper() for code in codes}
        return upper | set(EXPERIMENTAL) if "EXPERIMENTAL" in upper else upper

    keep, drop, present = expanded(wanted or ()), expanded(unwanted), set(table.rows["evidence"].unique())
    for code in sorted((keep | drop) - present - {*EVIDENCE_CODES, "EXPERIMENTAL"}):
        raise InputError(f"{path}: {code} is no evidence code of GO or of this file. Correct the setting.")
    for code in sorted(present - keep - drop if keep or drop else ()):
        if code.startswith("ECO:"):
            raise InputError(
                f"{path} has the evidence {code}, whose GO code is not known here. Add it to `evidence` or "
                "to `exclude_evidence`, or use the GAF of these annotations."
            )
    table = table.without(table.rows["evidence"] == "ND", "evidence ND (no data)")
    table = table.without(table.rows["evidence"].isin(drop), "excluded evidence")
    return table.without(~table.rows["evidence"].isin(keep), "excluded evidence") if keep else table


def _with_terms(table: Table, path: Path) -> Table:
    """Take labels such as `20.1 stress.biotic` apart, and declare each term with its name and branch."""
    rows = table.rows
    named = [] if table.terms is None else table.terms[["term", "name"]].to_numpy().tolist()
    codes, terms = declare_terms([*((label, "") for label in rows["term"].unique()), *named], path)
    rows = rows.assign(term=rows["term"].map(codes))
    if "aspect" in rows:
        branches = rows[rows["aspect"] != ""].drop_duplicates("term").set_index("term")["aspect"]
        terms["namespace"] = terms["term"].map(branches).map(NAMESPACES).fillna("")
        rows = rows.drop(columns="aspect")
        terms = terms[terms["term"].isin(rows["term"])]
    return replace(table, rows=rows, terms=terms, parents=dotted_parents(terms["term"].tolist(), path))
