"""Rows of gene and term, with their evidence, date, aspect and negation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists
from geneloom.loaders.taxa import line_taxa
from geneloom.loaders.terms import NEGATED, aspect_of, split_terms, unwrap

EVIDENCE_CODES = {
    "EXP": [269],
    "IDA": [314],
    "IPI": [353],
    "IMP": [315],
    "IGI": [316],
    "IEP": [270],
    "HTP": [6056],
    "HDA": [7005],
    "HMP": [7001],
    "HGI": [7003],
    "HEP": [7007],
    "IBA": [318],
    "IBD": [319],
    "IKR": [320],
    "IRD": [321],
    "ISS": [250, 31],
    "ISO": [266],
    "ISA": [247],
    "ISM": [255],
    "IGC": [317, 354],
    "RCA": [245],
    "TAS": [304],
    "NAS": [303],
    "IC": [305],
    "ND": [307],
    "IEA": [501, 7669, 256, 265, 322, 323, 363],
}
"""GO's evidence codes, with their numbers in the Evidence Ontology, from its gaf-eco-mapping.txt."""

_FROM_ECO = {f"ECO:{number:07}": code for code, numbers in EVIDENCE_CODES.items() for number in numbers}
_NOT = r"(?i)(.*[^a-z])?not([^a-z].*)?|true|yes|1"
_DATE = r"^((?:19|20)\d\d)[-/.]?(0[1-9]|1[0-2])[-/.]?(0[1-9]|[12]\d|3[01])(?:[ T].*)?$"


def annotation_rows(
    grid: Grid,
    *,
    cells: pd.Series | None = None,
    evidence: pd.Series | None = None,
    lists_genes: bool = False,
) -> Table:
    """Annotations from the roles gene and term, with any evidence, date, qualifier, aspect, name and taxon.

    Args:
        cells: The lists of terms, where they are not the role's cells as they stand.
        evidence: Likewise, the evidence codes.
        lists_genes: Whether a cell may list several genes.
    """
    columns = grid.roles["term"]
    refuse_numbers(grid, columns)
    places, terms, beside = split_terms(grid.text(*columns) if cells is None else cells)
    row, column = np.divmod(places, len(columns))
    # Of a row's several columns of terms, the empty ones count only if all are.
    kept = (terms != "") | ((np.bincount(row, terms != "")[row] == 0) & (column == 0))
    row, column, terms = row[kept], column[kept], pd.Series(terms[kept], dtype=object)
    denied = {term: term.removeprefix(NEGATED) for term in terms.unique() if term.startswith(NEGATED)}
    rows = pd.DataFrame({"gene": grid.text(*grid.roles["gene"]).to_numpy()[row], "term": terms})
    notes: tuple[str, ...] = ()

    if evidence is not None or (evidence := roles.text_of(grid, "evidence")) is not None:
        codes = {code: _FROM_ECO.get(code, code.upper().strip(". ")) for code in evidence.unique()}
        rows["evidence"] = evidence.map(codes).to_numpy()[row]
    if (dates := roles.text_of(grid, "date")) is not None:
        iso, notes = _iso_dates(dates)
        rows["date"] = iso.to_numpy()[row]
    qualified = [grid.matches(qualifier, _NOT)[row] for qualifier in grid.roles.get("qualifier", [])]
    if (negated := np.any([terms.isin(denied), *qualified], axis=0)).any():
        rows = rows.assign(term=terms.mask(terms.isin(denied), terms.map(denied)), negated=negated)
    if (taxa := line_taxa(grid)) is not None:
        rows["taxon"] = taxa.to_numpy()[row]

    if (words := roles.text_of(grid, "aspect")) is not None:
        aspects = words.map({word: aspect_of(word) for word in words.unique()}).to_numpy()[row]
    else:
        aspects = np.array([aspect_of(str(grid.label(at))) for at in columns], object)[column]
        if inline := {code: aspect for code, (_, aspect) in beside.items() if aspect}:
            aspects = terms.map(inline).fillna("").to_numpy()
    if aspects.any():
        rows["aspect"] = aspects

    names = pd.DataFrame(
        [(code, name) for code, (name, _) in beside.items() if name], columns=["term", "name"]
    )
    if (cells := roles.text_of(grid, "name")) is not None:
        is_alone = np.bincount(row)[row] == 1
        given = pd.DataFrame({"term": rows["term"], "name": cells.to_numpy()[row]})[is_alone]
        names = pd.concat([names, given.drop_duplicates()])
    table = Table(rows, len(rows), terms=names, notes=notes)
    table = with_listed_genes(table) if lists_genes else table
    return (
        replace(table, columns={"aspect": "as the terms are written"})
        if words is None and aspects.any()
        else table
    )


def with_listed_genes(table: Table) -> Table:
    """A row for each gene that a row lists, as tables by term or by article do."""
    rows = table.rows.reset_index(drop=True)
    # A semicolon before one digit is part of a symbol: PIP1;2.
    genes = split_lists(rows["gene"].map(unwrap).str.replace(r";(?!\d\b)", ",", regex=True), r"[,/|\s]+")
    return replace(
        table, rows=rows.loc[genes.index].assign(gene=genes.array).reset_index(drop=True), read=len(genes)
    )


def refuse_numbers(grid: Grid, columns: list[int]) -> None:
    """Refuse term codes that were saved as numbers."""
    is_decimal = grid.delimiter == ";" and grid.share(columns[0], r"\d+,\d+") > 0.3
    if is_decimal or (grid.stored_numbers(*columns) % 1 > 0).any():
        raise InputError(
            f"{grid.path}: a spreadsheet turned the term codes into decimal numbers, which makes 26.2 and "
            "26.20 one. Format the column as text, and fill it again from the original."
        )


def _iso_dates(cells: pd.Series) -> tuple[pd.Series, tuple[str, ...]]:
    """Dates that start with the year, as YYYY-MM-DD. Others are ambiguous, and are left empty."""
    distinct = pd.Series(cells.unique())
    iso = distinct.str.replace(_DATE, r"\1-\2-\3", regex=True).where(distinct.str.match(_DATE), "")
    odd = cells[cells.isin(distinct[(iso == "") & ~distinct.isin(MISSING)])]
    notes = (
        f"{len(odd):,} dates, such as {date} on line {line}, are not written YYYYMMDD or YYYY-MM-DD and "
        "cannot be used. Only a holdout in time needs them."
        for line, date in odd.head(1).items()
    )
    return cells.map(dict(zip(distinct, iso, strict=True))), tuple(notes)
