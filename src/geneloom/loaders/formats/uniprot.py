"""UniProtKB's table export, in TSV or xlsx, with any choice of columns: https://www.uniprot.org/help/return_fields."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.formats.format import Format
from geneloom.loaders.formats.gaf import with_standard_loci
from geneloom.loaders.rows.alias import alias_rows
from geneloom.loaders.rows.annotation import annotation_rows
from geneloom.loaders.rows.citation import citation_rows
from geneloom.loaders.rows.domain import domain_rows
from geneloom.loaders.table import Table, name_table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid, split_lists

_NAMES = (
    "genenamesprimary",
    "genenamesorderedlocus",
    "genenamesorf",
    "from",
    "genenames",
    "genenamessynonym",
)
_BRANCH = "geneontology(biologicalprocess|molecularfunction|cellularcomponent)"


def _recognise(grid: Grid) -> bool:
    return grid.has("entry", "entryname|reviewed|proteinnames|genenames.*|geneontology.*|organism(id)?")


def _names(grid: Grid) -> dict[str, pd.Series]:
    """Each entry's names. An accession names a protein, so the symbol comes first where there is one."""
    roles.required(grid, "gene", grid.headed("entry"))
    roles.assign(grid, names=[column for heading in _NAMES for column in grid.headed(heading)])
    if grid.has("organismid"):
        roles.assign(grid, taxon=grid.headed("organismid")[0])
    elif (
        len(
            species := {
                " ".join(name.split()[:2]) for at in grid.headed("organism") for name in grid.text(at)
            }
        )
        > 1
    ):
        raise InputError(
            f"{grid.path} holds several species ({', '.join(sorted(species)[:5])}). Export one, or add the "
            "column Organism (ID) and set `taxon`."
        )
    fields = {
        grid.header[column]: split_lists(grid.text(column), r"; |[ /]") for column in grid.roles["names"]
    }
    entries = grid.text(*grid.roles["gene"])
    firsts = pd.concat([*fields.values(), entries])
    return {"symbol": firsts[firsts != ""].groupby(level=0).first(), **fields}


def _with_names(table: Table, grid: Grid, fields: dict[str, pd.Series]) -> Table:
    if "gene" in grid.chosen:
        return table
    entries = grid.text(*grid.roles["gene"])
    return replace(table, names=with_standard_loci(name_table(entries, fields | {"ID": entries})))


def _read_annotations(grid: Grid) -> Table:
    fields, branches = _names(grid), grid.headed(_BRANCH)
    whole = roles.by_heading(grid, "geneontologygo", "geneontologyids")
    roles.assign(grid, term=whole if whole and len(branches) < 3 else branches, name=None)
    roles.required(grid, "term", [])
    return _with_names(annotation_rows(grid), grid, fields)


def _read_domains(grid: Grid) -> Table:
    fields = _names(grid)
    roles.required(
        grid, "domain", roles.by_heading(grid, "(crossreference)?interpro", "(crossreference)?pfam")
    )
    return _with_names(domain_rows(grid), grid, fields)


def _read_citations(grid: Grid) -> Table:
    fields = _names(grid)
    roles.required(grid, "article", grid.headed("pubmedid"))
    return _with_names(citation_rows(grid), grid, fields)


def _read_aliases(grid: Grid) -> Table:
    fields = _names(grid)
    roles.assign(grid, description=grid.headed("proteinnames"))
    return _with_names(alias_rows(grid, grid.text(*grid.roles["gene"]), fields), grid, fields)


UNIPROT = Format(
    "uniprot",
    "a UniProt table",
    _recognise,
    {
        "annotations": _read_annotations,
        "aliases": _read_aliases,
        "domains": _read_domains,
        "citations": _read_citations,
    },
)
