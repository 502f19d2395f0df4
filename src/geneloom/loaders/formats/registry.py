"""The named formats. The first that recognises a file reads it."""

from __future__ import annotations

from geneloom.loaders.formats import (
    bed,
    biogrid,
    blast,
    ckn,
    counts,
    eggnog,
    gaf,
    gct,
    geo,
    gff,
    gmt,
    gpad,
    groups,
    interproscan,
    mapman,
    mitab,
    ncbi,
    orthofinder,
    pipelines,
    sif,
    string_db,
    tair,
    trrust,
    uniprot,
)
from geneloom.loaders.formats.gene_json import is_json
from geneloom.loaders.formats.obo import is_obo

PLAIN = "table"
"""The format of any table that is read by its headings."""

DISTINCTIVE = (
    gaf.GAF,
    gpad.GPAD,
    gpad.GPI,
    gct.GCT,
    geo.GEO,
    gff.GFF,
    mitab.MITAB,
    tair.TAIR,
    interproscan.INTERPROSCAN,
    eggnog.EGGNOG,
    mapman.MAPMAN,
    *pipelines.REPORTS,
    uniprot.UNIPROT,
    uniprot.IDMAPPING,
    string_db.STRING,
    biogrid.BIOGRID,
    ckn.CKN,
    trrust.TRRUST,
    orthofinder.ORTHOFINDER,
    groups.PROTEINORTHO,
    ncbi.GENE_INFO,
    counts.STAR,
    counts.HTSEQ,
    counts.FEATURECOUNTS,
    *counts.QUANTIFIERS,
    gmt.GMT,
)
"""A file of one of these is of no other kind."""
FORMATS = (
    *DISTINCTIVE,
    sif.SIF,
    blast.BLAST,
    bed.BED,
    string_db.STRING_ALIASES,
    ncbi.GENE2PUBMED,
    groups.GROUPS,
    groups.MCL,
)
DOCUMENTS = {"obo": ("ontology", is_obo), "json": ("annotations", is_json)}
"""The formats that are no tables: the kind that each can be, and how it is recognised."""
