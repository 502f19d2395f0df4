"""GO annotation files, GAF 1.0 to 2.2: https://geneontology.org/docs/go-annotation-file-gaf-format-2.2/."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.annotation import annotation_rows
from geneloom.loaders.table import Table, name_table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists

_DATABASE, _OBJECT, _SYMBOL, _TERM, _ASPECT, _SYNONYMS = 0, 1, 2, 4, 8, 10
_COLUMNS = 15
_CODE = r"[A-Za-z]+:\d+"


def _recognise(grid: Grid) -> bool:
    is_declared = any("gaf-version" in line for line in grid.comments)
    return is_declared or (grid.width >= _COLUMNS and grid.fits(_TERM, _CODE) and grid.fits(_ASPECT, "[A-Z]"))


def _read(grid: Grid) -> Table:
    """Annotations keyed by the database's object, with its symbol and synonyms as its other names."""
    roles.check_lengths(grid, _COLUMNS, "a GAF row")
    if len(shifted := grid.lines[~grid.matches(_TERM, f"{_CODE}|") | ~grid.matches(_ASPECT, ".?")]):
        raise InputError(
            f"{grid.path}, line {shifted[0]}: a GAF has its term in column 5 and its aspect in 9. Mend it."
        )
    roles.assign(grid, gene=_OBJECT, term=_TERM, qualifier=3, evidence=6, aspect=_ASPECT, taxon=12, date=13)
    table = annotation_rows(grid)
    if "gene" in grid.chosen:
        return table
    roles.assign(grid, names=[_SYMBOL, _SYNONYMS])
    entries = pd.DataFrame(
        {column: grid.text(column) for column in (_OBJECT, _SYMBOL, _SYNONYMS)}
    ).drop_duplicates()
    # UniProt joins the loci of one protein with a slash.
    fields = {
        "ID": entries[_OBJECT],
        "symbol": entries[_SYMBOL],
        "synonyms": split_lists(entries[_SYNONYMS], "[|/]"),
    }
    if grid.share(_DATABASE, "UniProt.*") > 0.5:
        # An accession names a protein, so the symbol is the better name for its gene.
        fields = {"symbol": fields.pop("symbol"), **fields}
    return replace(table, names=with_standard_loci(name_table(entries[_OBJECT], fields)))


def with_standard_loci(names: pd.DataFrame) -> pd.DataFrame:
    """UniProt recases AGI locus codes, whose standard form is in capitals."""
    recased = names["name"].str.fullmatch(r"At[1-5CMcm]g\d{5}")
    return names.assign(name=names["name"].mask(recased, names["name"].str.upper()))


GAF = Format("gaf", "a GO annotation file (GAF)", _recognise, {"annotations": _read})
