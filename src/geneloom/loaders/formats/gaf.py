"""GO annotation files (GAF 2.1 and 2.2), and the choice of evidence."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.spec import EXPERIMENTAL, Annotations
from geneloom.loaders.table import MISSING, Table, name_table
from geneloom.loaders.tables.cells import Grid, split_lists

_DATABASE, _OBJECT, _SYMBOL, _QUALIFIER, _TERM, _EVIDENCE, _ASPECT, _SYNONYMS, _DATE = (
    0,
    1,
    2,
    3,
    4,
    6,
    8,
    10,
    13,
)


def is_gaf(grid: Grid) -> bool:
    """Whether a table is a GAF, with or without its version line."""
    declared = any("gaf-version" in line for line in grid.comments)
    return declared or (grid.width >= 15 and grid.share(_TERM, r"GO:\d{7}") > 0.9)


def read_gaf(grid: Grid, source: Annotations) -> Table:
    """The annotations that hold, keyed by the database's object, with its symbol and synonyms as names."""
    short = grid.lines[grid.lengths < 15]
    if len(short):
        raise InputError(
            f"{grid.path}, line {short[0]}: a GAF row has at least 15 tab-separated columns, and this one "
            "has fewer. The file may be truncated; download it again."
        )
    objects = grid.text(_OBJECT)
    table = Table.of(
        gene=objects,
        term=grid.text(_TERM),
        evidence=grid.text(_EVIDENCE),
        date=iso_dates(grid.text(_DATE), grid.path),
    )
    table = table.without(grid.text(_QUALIFIER).str.upper().str.contains(r"\bNOT\b"), "a NOT annotation")
    if source.aspect:
        table = table.without(grid.text(_ASPECT).loc[table.rows.index] != source.aspect, "another aspect")

    entries = pd.DataFrame({"id": objects, "symbol": grid.text(_SYMBOL), "synonyms": grid.text(_SYNONYMS)})
    entries = entries.drop_duplicates()
    fields = {
        "ID": entries["id"],
        "symbol": entries["symbol"],
        # UniProt joins the loci of one protein with a slash.
        "synonyms": split_lists(entries["synonyms"], r"[|/]"),
    }
    if grid.share(_DATABASE, "UniProt.*") > 0.5:
        # An accession names a protein, so the symbol is the better name for its gene.
        fields = {"symbol": fields.pop("symbol"), **fields}
    names = name_table(objects, fields)
    # UniProt recases AGI locus codes, whose standard form is in capitals.
    recased = names["name"].str.fullmatch(r"At[1-5CMcm]g\d{5}")
    return replace(table, names=names.assign(name=names["name"].mask(recased, names["name"].str.upper())))


def iso_dates(cells: pd.Series, path: Path) -> pd.Series:
    """Dates that start with the year, as YYYY-MM-DD; the others are ambiguous."""
    pattern = r"^(\d{4})[-/.]?(0[1-9]|1[0-2])[-/.]?([0-3]\d)(?:[ T].*)?$"
    wrong = cells[~cells.str.match(pattern) & ~cells.isin(MISSING)]
    if len(wrong):
        raise InputError(f"{path}, line {wrong.index[0]}: write the date {wrong.iloc[0]} as YYYY-MM-DD.")
    return cells.str.replace(pattern, r"\1-\2-\3", regex=True).mask(cells.isin(MISSING), "")


def select_evidence(table: Table, source: Annotations, path: Path) -> Table:
    """Keep the evidence codes that the source asks for, and never ND, which records a lack of data."""
    if "evidence" not in table.rows:
        if source.evidence or source.exclude_evidence:
            raise InputError(f"{path} has no evidence codes. Remove the source's choice of evidence.")
        return table

    def among(codes: list[str]) -> pd.Series:
        wanted = [code.upper() for code in codes]
        return (
            table.rows["evidence"].str.upper().isin([*wanted, *(EXPERIMENTAL * ("EXPERIMENTAL" in wanted))])
        )

    table = table.without(among(["ND"]), "evidence ND (no data)")
    table = table.without(among(source.exclude_evidence), "excluded evidence")
    return table.without(~among(source.evidence), "excluded evidence") if source.evidence else table
