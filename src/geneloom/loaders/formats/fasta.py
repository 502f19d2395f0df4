"""Protein sequences in FASTA."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.formats.fasta_headers import Header, parse_header
from geneloom.loaders.table import Table, name_table
from geneloom.loaders.tables.text import read_blocks, read_text

MAX_RESIDUES = 100_000
"""The longest known protein has 45,212 (Fallon et al. 2024)."""

_NOT_A_RESIDUE = re.compile(r"[^A-Za-z*.\-\s]")
_BASES, _SNIFFED_CHARACTERS = "ACGTUN", 100_000
# A, C, G, T and N make up a quarter of a typical protein.
_DNA_SHARE, _DNA_MIN_LENGTH = 0.95, 60
# BioMart writes this in place of a sequence.
_UNAVAILABLE = "SEQUENCEUNAVAILABLE"
_NCBI_PROTEIN = r"[A-Z]{2}_\d+\.\d+|[A-Z]{3}\d{5,7}\.\d+"


class _Record(NamedTuple):
    line: int
    header: Header
    sequence: str


def is_protein_fasta(path: Path) -> bool:
    """Whether a file starts like a FASTA file, with letters that are not nearly all bases."""
    try:
        start = next(read_blocks(path))[:_SNIFFED_CHARACTERS].lstrip()
    except InputError:
        return False
    letters = "".join(line.strip() for line in start.split("\n") if not line.startswith(">")).upper()
    return start.startswith(">") and sum(map(letters.count, _BASES)) < _DNA_SHARE * len(letters)


def read_fasta(path: Path, gene_field: str = "") -> Table:
    """A row for each record: gene, sequence, symbol and description, with the header's IDs as its names.

    Args:
        gene_field: The only part of the header to take as the gene's ID: "protein", "gene" or "symbol".
    """
    records = list(_records(path))
    rows = pd.DataFrame([record.header for record in records]).assign(
        line=[record.line for record in records], sequence=[record.sequence for record in records]
    )
    _refuse_dna(path, rows)
    rows["gene"] = _genes(rows)
    _refuse_duplicates(path, rows)

    # Stand-ins, until the study chooses among each record's names.
    ids = rows["gene"] + " " + rows["protein"]
    parts = ["gene", "symbol", "other", "transcript", "protein"]
    fields = {"gene": rows[gene_field]} if gene_field else {part: rows[part] for part in parts}
    sequences = rows["sequence"].str.replace("*", "X")
    table = Table(
        rows[["symbol", "description"]].assign(gene=ids, sequence=sequences)[
            ["gene", "sequence", "symbol", "description"]
        ],
        len(rows),
        names=name_table(ids, fields),
        notes=tuple(_notes(rows)),
    )
    table = table.without(ids.duplicated(), "the same record twice")
    return table.without(table.rows["sequence"] == "", "no sequence")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines of FASTA. A table with IDs first and a column `sequence` gives two for each row."""
    lines = read_text(path).split("\n")
    headings = [heading.strip('" ') for heading in lines[0].lower().split("\t")]
    if lines[0].startswith(">") or "sequence" not in headings[1:]:
        yield from enumerate(map(str.strip, lines), 1)
        return
    for number, cells in enumerate(csv.DictReader(lines[1:], headings, restval="", delimiter="\t"), 2):
        yield number, f">{cells[headings[0]]} {cells.get('description', '')}"
        yield number, cells["sequence"]


def _records(path: Path) -> Iterator[_Record]:
    start, header = 0, None
    lines: list[str] = []
    for number, line in _lines(path):
        if line.startswith(">"):
            if header:
                yield _record(path, start, header, lines)
            start, header, lines = number, parse_header(line[1:]), []
            if not header.protein:
                raise InputError(f"{path}, line {number}: the header has no ID. Write one after the >.")
        elif not line or line.startswith((";", "#")):
            continue
        elif header is None:
            raise InputError(
                f"{path}, line {number}: a FASTA file starts with a header such as >gene1, and this has "
                f"{line[:30]!r}. Give a FASTA file of proteins, or remove what comes before the first header."
            )
        elif wrong := _NOT_A_RESIDUE.search(line):
            cause = (
                "Two files may be joined with no line break."
                if wrong[0] == ">"
                else "A header may lack its >."
            )
            raise InputError(
                f"{path}, line {number}: the sequence of {header.protein} holds {wrong[0]!r}, which is no "
                f"amino acid. {cause} Mend the record or remove it."
            )
        else:
            lines.append(line)
    if header is None:
        raise InputError(f"{path} has no FASTA record. Give a file whose headers start with >.")
    yield _record(path, start, header, lines)


def _record(path: Path, line: int, header: Header, lines: list[str]) -> _Record:
    """Gaps and the final stop are taken out; gffread writes a stop as a dot."""
    sequence = "".join("".join(lines).split()).upper().replace("-", "").replace(".", "*").rstrip("*")
    if len(sequence) > MAX_RESIDUES:
        raise InputError(
            f"{path}, line {line}: {header.protein} has {len(sequence):,} letters, and a protein may have "
            f"{MAX_RESIDUES:,}. If this is a genome, predict its genes first, and give their proteins."
        )
    return _Record(line, header, "" if sequence == _UNAVAILABLE else sequence)


def _refuse_dna(path: Path, rows: pd.DataFrame) -> None:
    lengths = rows["sequence"].str.len()
    bases = rows["sequence"].map(lambda sequence: sum(map(sequence.count, _BASES)))
    if bases.sum() > _DNA_SHARE * lengths.sum():
        raise InputError(
            f"{path} holds DNA or RNA, not proteins. Give the protein file (often .faa or .pep.fa), or "
            "translate the coding sequences, as `gffread -y` and `seqkit translate` do."
        )
    for row in rows[(bases == lengths) & (lengths >= _DNA_MIN_LENGTH)].itertuples():
        # A repeat such as poly-asparagine or glycine-alanine is a protein.
        if set(row.sequence) >= set("ACG"):
            raise InputError(f"{path}, line {row.line}: {row.protein} is DNA or RNA. Translate or remove it.")


def _genes(rows: pd.DataFrame) -> pd.Series:
    """Where the header names no gene: the protein's ID, less a number such as .2 that counts isoforms."""
    proteins = rows["protein"]
    # Most genes have a first isoform. In an ID such as Tb927.2.57, the last number is seldom 1.
    numbered = proteins.str.contains(r"\.1(?:\.p)?$").mean() > 0.4
    if numbered and not proteins.str.fullmatch(_NCBI_PROTEIN).any():
        proteins = proteins.str.replace(r"\.\d{1,2}(?:\.p)?$", "", regex=True)
    return rows["gene"].mask(rows["gene"] == "", proteins)


def _refuse_duplicates(path: Path, rows: pd.DataFrame) -> None:
    distinct = rows.drop_duplicates(["gene", "protein", "sequence"])
    clashing = distinct[distinct.duplicated(["gene", "protein"], keep=False)]
    if len(clashing):
        protein = clashing["protein"].iloc[0]
        first, second = clashing["line"][clashing["protein"] == protein].iloc[:2]
        raise InputError(
            f"{path}, lines {first} and {second}: the ID {protein} is duplicated, with different sequences "
            f"({clashing['protein'].nunique():,} such IDs in all). An ID ends at the first space. Give each "
            "protein its own, or remove one record."
        )


def _notes(rows: pd.DataFrame) -> Iterator[str]:
    for wrong, what in (
        (rows["sequence"] == "", "have a header and no sequence, and are left out"),
        (rows["sequence"].str.contains("*", regex=False), "hold a stop, which is read as an unknown residue"),
    ):
        if wrong.any():
            first = rows[wrong].iloc[0]
            yield f"{wrong.sum():,} record(s) {what}; the first is {first['protein']}, line {first['line']}."
    ungrouped = rows["description"].str.contains(r"\bisoform X?\d") & rows["gene"].str.fullmatch(
        _NCBI_PROTEIN
    )
    if ungrouped.any():
        yield (
            f"{ungrouped.sum():,} records are isoforms whose headers name no gene. Unless an aliases source "
            "translates their IDs, each counts as a gene. NCBI's translated_cds.faa names the genes."
        )
