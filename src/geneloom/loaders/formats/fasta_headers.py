"""What a protein's FASTA header says, as the databases and gene predictors write it."""

from __future__ import annotations

import re
from typing import NamedTuple

# Isoform suffixes of AUGUSTUS and BRAKER, funannotate, MAKER, Trinity with TransDecoder, and MaizeGDB.
_ISOFORM = re.compile(r"(?:\.t\d+|-T\d+|-mRNA-\d+|-[RP][A-Z]|_i\d+\.p\d+|\.p\d+|_[TP]\d{2,3})$")
_UNIPROT = re.compile(r"(?:sp|tr)\|([^|]+)\|(.*)")
# NCBI's older headers, and JGI's, put the protein's ID between bars.
_BETWEEN_BARS = re.compile(r"(?:gi\|\d+\|)?(?:ref|gb|emb|dbj)\|([^|]+)\|.*|jgi\|[^|]+\|(\d+)\|.*")
_BRACKETED = re.compile(r"\[(\w+)=((?:[^][]|\[[^][]*])*)]")
_ASSIGNED = re.compile(r'(?<![^\s;|])([A-Za-z][\w-]*)=("[^"]*"|.*?)(?=;|\s\||\s+[A-Za-z][\w-]*=|$)')
_ENSEMBL = re.compile(r"(?<!\S)(gene|transcript|gene_symbol):(\S+)")
_TAIR = re.compile(r"\| Symbols: ?([^|,]*)[^|]*\|([^|]*)")
_SGD = re.compile(r'(\S+) SGDID:[^"]*(?:"(.*)")?')
# What Prodigal, MAKER and TransDecoder write after the ID describes the prediction, not the protein.
_PREDICTOR_REMARKS = re.compile(r"^# \d.*|\bprotein\s+AED:.*|\S*~~.*|\btype:\w+ len:.*")
_NO_SYMBOL = ("", "no symbol available")


class Header(NamedTuple):
    """A header's parts, each empty where it has none.

    Attributes:
        protein: The ID of the protein.
        gene: The ID of its gene, if the header gives one or the protein's ID has an isoform suffix.
        other: Another ID that files may use: NCBI's gene number, or UniProt's entry name.
    """

    protein: str
    gene: str = ""
    symbol: str = ""
    description: str = ""
    transcript: str = ""
    other: str = ""


def parse_header(line: str) -> Header:
    """Read a header, given without its `>`.

    >>> parse_header("sp|P0A7V8|RS4_ECOLI Ribosomal protein S4 OS=Escherichia coli GN=rpsD PE=1")[:4]
    ('P0A7V8', 'P0A7V8', 'rpsD', 'Ribosomal protein S4')
    >>> parse_header("g12.t2").gene
    'g12'
    """
    first, rest = [*line.split(maxsplit=1), "", ""][:2]
    keys = {key: value.strip('" ') for key, value in _ASSIGNED.findall(rest)}
    if uniprot := _UNIPROT.fullmatch(first):
        accession, entry = uniprot.groups()
        description = re.sub(r"^Isoform \S+ of | ?\b(?:OS|OX|GN|PE)=.*", "", rest)
        return Header(accession, accession.partition("-")[0], keys.get("GN", ""), description, other=entry)
    if bars := _BETWEEN_BARS.fullmatch(first):
        first = bars[1] or bars[2]
    if ncbi := dict(_BRACKETED.findall(rest)):
        return _ncbi(first, rest, ncbi)
    if "gene" in (ensembl := dict(_ENSEMBL.findall(rest))):
        description = re.sub(r"\s*\[Source:.*", "", rest.partition(" description:")[2])
        symbol, transcript = ensembl.get("gene_symbol", ""), ensembl.get("transcript", "")
        return Header(first, ensembl["gene"], symbol, description, transcript)

    without_suffix = _ISOFORM.sub("", first)
    gene = without_suffix if without_suffix != first else ""
    if named := _TAIR.match(rest) or _SGD.match(rest):
        symbol = "" if named[1].strip() in (*_NO_SYMBOL, first) else named[1].strip()
        return Header(first, gene, symbol, (named[2] or "").strip())
    free_text = _ASSIGNED.sub("", _PREDICTOR_REMARKS.sub("", rest)).strip(" |;")
    description = keys.get("gene_product") or keys.get("product") or _without_organism(free_text)
    # Phytozome's locus is the gene; WormBase's, beside a gene, is the symbol. FlyBase lists the gene first.
    gene = keys.get("gene") or keys.get("locus") or keys.get("parent", "").partition(",")[0] or gene
    symbol = keys.get("locus", "") if "gene" in keys else ""
    return Header(first, gene, symbol, "" if description == gene else description, keys.get("transcript", ""))


def _ncbi(first: str, rest: str, keys: dict[str, str]) -> Header:
    """The headers of translated_cds.faa and of NCBI Datasets."""
    cross_reference = re.search(r"GeneID:(\d+)", keys.get("db_xref", ""))
    number = keys.get("GeneID") or (cross_reference[1] if cross_reference else "")
    free_text = rest.partition("[")[0].strip()
    symbol, description = keys.get("gene", ""), keys.get("protein", free_text)
    if "GeneID" in keys and " " not in free_text:
        symbol, description = free_text, ""
    protein = keys.get("protein_id", first)
    return Header(protein, keys.get("locus_tag") or number or symbol, symbol, description, other=number)


def _without_organism(text: str) -> str:
    return re.sub(r"\s*\[[A-Z][^][]* [^][]*]$", "", text)
