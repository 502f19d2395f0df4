"""UniProtKB's idmapping.dat, and its table export with any columns: https://www.uniprot.org/help/return_fields."""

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
from geneloom.loaders.taxa import taxa_in

_NAMES = (
    "genenamesprimary",
    "genenamesorderedlocus",
    "genenamesorf",
    "from",
    "genenames",
    "genenamessynonym",
)
_BRANCH = "geneontology(biologicalprocess|molecularfunction|cellularcomponent)"
_OWN_NAMES = (
    "Gene_Name",
    "Gene_OrderedLocusName",
    "Gene_ORFName",
    "Gene_Synonym",
    "UniProtKB-ID",
    "GeneID",
    "RefSeq",
    *(f"{site}{part}" for site in ("Ensembl", "EnsemblGenome") for part in ("", "_TRS", "_PRO")),
    *("Araport", "dictyBase", "FlyBase", "HGNC", "MGI", "RGD", "SGD", "WormBase", "ZFIN"),
)
"""The types in idmapping.dat that name a gene or its product. Others name families, pathways or genomes."""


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


def _is_idmapping(grid: Grid) -> bool:
    """An accession, a type of ID and the ID. Each entry has its UniProtKB-ID and its taxon."""
    first = (grid.bare or grid)[:500]
    is_entry = first.matches(0, r"[A-Z]\d[A-Z\d]{4,8}") & first.matches(1, "UniProtKB-ID|NCBI_TaxID")
    return grid.width == 3 and bool(is_entry.any())


def _read_idmapping(grid: Grid) -> Table:
    grid = replace(grid.bare or grid, roles=grid.roles)
    roles.assign(grid, gene=0, type=1, alias=2, description=None)
    accessions, types, names = grid.extract(0, r"^(?P<value>[^-]*)"), grid.text(1), grid.text(2)
    taxa = taxa_in(names.where(types == "NCBI_TaxID", "")).groupby(accessions).transform("max")
    fields = {sort: names[types == sort] for sort in _OWN_NAMES}
    is_name = types.isin(_OWN_NAMES)
    return alias_rows(grid, accessions[is_name], fields, taxa=taxa).noting(
        f"{(~is_name).sum():,} lines are of other types of ID, such as families, and are not used."
    )


IDMAPPING = Format(
    "idmapping", "UniProt's idmapping.dat", _is_idmapping, {"aliases": _read_idmapping}, takes_fields=False
)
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
