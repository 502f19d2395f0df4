"""The file formats of `export annotations`. Each takes `AnnotationSet.table` and gives a file's bytes."""

from __future__ import annotations

import datetime
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.errors import InputError
from geneloom.labels.ontology import Ontology
from geneloom.progress import warn
from geneloom.version import VERSION

CURATED, PREDICTED = "curated", "predicted"

_GO = r"GO:\d{7}"
_BIN = r"\d+(?:\.\d+)*"
_ASPECTS = {"biological_process": "P", "molecular_function": "F", "cellular_component": "C"}
# What GO gives a row that states no relation (GORULE:0000059).
_RELATIONS = {"P": "acts_upstream_of_or_within", "F": "enables", "C": "located_in"}
_UNIDENTIFIED_TAXON = 32644
_EXCEL_ROWS = 1_048_575
_BREAKS = re.compile(r"[\t\r\n]+")


@dataclass(frozen=True)
class StudyFacts:
    """What a format needs to know of the study.

    Attributes:
        aspects: P, F or C, for each source that was read for one aspect alone.
        unassigned: gene and term, for the genes that are only filed as unknown, as under MapMan's BIN 35.
    """

    study: str
    taxon: int | None
    ontology: Ontology
    aspects: dict[str, str]
    min_precision: float
    unassigned: pd.DataFrame


def gaf(table: pd.DataFrame, facts: StudyFacts) -> bytes:
    """GAF 2.2. A predicted row has the evidence code IEA, and is assigned by geneloom."""
    table = _of_kind(table, _GO, "GAF", "GO terms")
    aspects = table["term"].map(_aspects(table, facts))
    if aspects.isna().any():
        fault = f"GAF needs the aspect of {table['term'][aspects.isna()].iloc[0]}, which the study lacks"
        if aspects.isna().all():
            raise InputError(f"{fault}. Add go-basic.obo as an ontology source, and run it again.")
        warn(f"{fault}. Annotations left out for that reason: {aspects.isna().sum():,} of {len(table):,}.")
    if facts.taxon is None:
        warn("The GAF names an unidentified species. Give the study's [species] table its NCBI `taxon`.")
    today, taxon = datetime.date.today().isoformat(), f"taxon:{facts.taxon or _UNIDENTIFIED_TAXON}"
    database = re.sub(r"[^\w.-]+", "_", facts.study)
    rows = table.assign(aspect=aspects)[aspects.notna()].fillna(
        {"symbol": table["gene"], "description": "", "source": "geneloom", "evidence": "", "date": ""}
    )
    # In a GAF a bar parts the values of a list, and these columns take one value.
    rows = rows.replace({"symbol": r"\|", "description": r"\|"}, "/", regex=True)
    header = [
        "!gaf-version: 2.2",
        f"!generated-by: geneloom {VERSION}",
        f"!date-generated: {today}",
        f"!Rows assigned by geneloom are predictions of precision {facts.min_precision} or more.",
        "!The others are curated, and assigned by their source in the study. Their references were not kept.",
    ]
    return _lines(
        [[line] for line in header]
        + [
            [
                *(database, row.gene, row.symbol, _RELATIONS[row.aspect], row.term),
                *(
                    f"{database}:{row.source}",
                    row.evidence or "IEA",
                    "",
                    row.aspect,
                    row.description,
                    "",
                    "gene",
                ),
                *(taxon, (row.date or today).replace("-", ""), row.source, "", ""),
            ]
            for row in rows.itertuples()
        ]
    )


def gmt(table: pd.DataFrame, facts: StudyFacts) -> bytes:
    """A set of each term's curated genes and, if it has predictions, a second set that holds them too."""
    ontology, genes = facts.ontology, pd.Index(table["gene"].unique()).sort_values()
    curated, every = (
        ontology.annotated(rows, genes).tocsc() for rows in (table[table["origin"] == CURATED], table)
    )
    curated, every = (np.split(matrix.indices, matrix.indptr[1:-1]) for matrix in (curated, every))
    # In front, since readers take 20.1_anything for the BIN 20.1.
    prefix = "with_predicted" if (table["origin"] == CURATED).any() else PREDICTED
    lines, ids = [], genes.to_numpy(object)
    for term, name, own, all_own in zip(ontology.terms, ontology.names, curated, every, strict=True):
        if len(own):
            lines.append([term, name or term, *ids[own]])
        if len(all_own) > len(own):
            added = f"{name or term} ({len(own):,} curated and {len(all_own) - len(own):,} predicted genes)"
            lines.append([f"{prefix}_{term}", added, *ids[all_own]])
    return _lines(lines)


def mapman(table: pd.DataFrame, facts: StudyFacts) -> bytes:
    """A MapMan mapping. DESCRIPTION starts with the origin. Genes with no function stay in their BIN."""
    table, ontology = _of_kind(table, _BIN, "A MapMan mapping", "MapMan BINs"), facts.ontology
    origins = [
        CURATED if pd.isna(value) else f"{PREDICTED}, precision {value:.3g}" for value in table["precision"]
    ]
    described = [
        f"({origin}) {text}".strip()
        for origin, text in zip(origins, table["description"].fillna(""), strict=True)
    ]
    deepest = facts.unassigned.sort_values("term").drop_duplicates("gene", keep="last")
    rows = pd.concat([table[["gene", "term"]].assign(text=described), deepest.assign(text="")])
    by_term = dict(list(rows.drop_duplicates(["gene", "term"]).groupby("term")))
    names = {
        term: name
        for term, name in zip(ontology.terms, ontology.names, strict=True)
        if re.fullmatch(_BIN, term)
    }
    lines = [["BINCODE", "NAME", "IDENTIFIER", "DESCRIPTION", "TYPE"]]
    for term in sorted(names, key=lambda code: [int(part) for part in code.split(".")]):
        heading = [f"'{term}'", f"'{names[term]}'"]
        lines.append([*heading, "''", "''", ""])
        if term in by_term:
            pairs = zip(by_term[term]["gene"], by_term[term]["text"], strict=True)
            lines += [[*heading, f"'{gene}'", f"'{text}'", "T"] for gene, text in pairs]
    return _lines(lines)


def gene2go(table: pd.DataFrame, facts: StudyFacts) -> bytes:
    """What topGO's readMappings reads: a gene, a tab, and its GO terms with commas between."""
    terms: dict[str, set[str]] = {}
    for gene, term in _of_kind(table, _GO, "gene2GO", "GO terms")[["gene", "term"]].to_numpy().tolist():
        terms.setdefault(gene, set()).add(term)
    return _lines([gene, ", ".join(sorted(terms[gene]))] for gene in sorted(terms))


def workbook(table: pd.DataFrame, facts: StudyFacts) -> bytes:
    """A sheet for each origin. Every name is stored as text, so none can become a date or a formula."""
    sheets = {
        PREDICTED: table[table["origin"] == PREDICTED].drop(columns=["source", "evidence", "date"]),
        CURATED: table[table["origin"] == CURATED].drop(columns=["precision", "basis"]),
    }
    if max(map(len, sheets.values())) > _EXCEL_ROWS:
        raise InputError("The annotations need more rows than a sheet of Excel has. Choose another format.")
    content, options = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(content, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        for origin, rows in sheets.items():
            rows.to_excel(writer, sheet_name=origin, index=False, freeze_panes=(1, 1))
            writer.sheets[origin].autofilter(0, 0, len(rows), len(rows.columns) - 1)
            for place, column in enumerate(rows):
                writer.sheets[origin].set_column(
                    place, place, 50 if column in ("name", "description") else 18
                )
    return content.getvalue()


FORMATS: dict[str, Callable[[pd.DataFrame, StudyFacts], bytes]] = {
    "gaf": gaf,
    "gmt": gmt,
    "mapman": mapman,
    "gene2go": gene2go,
    "xlsx": workbook,
}
SUFFIXES = {f".{name}": name for name in FORMATS} | {".map": "gene2go"}


def fitting_formats(terms: pd.Index) -> list[str]:
    """The formats that can hold some of these terms."""
    needs = {"gaf": _GO, "gene2go": _GO, "mapman": _BIN}
    return [name for name in FORMATS if name not in needs or terms.str.fullmatch(needs[name]).any()]


def _of_kind(table: pd.DataFrame, pattern: str, format: str, kind: str) -> pd.DataFrame:
    fits = table["term"].str.fullmatch(pattern).astype(bool)
    if len(table) and not fits.any():
        raise InputError(
            f"{format} holds only {kind}, and this study's terms look like {table['term'].iloc[0]}. "
            f"Choose one of {', '.join(fitting_formats(pd.Index(table['term'].unique())))}."
        )
    if not fits.all():
        warn(f"{format} holds only {kind}, which leaves out {(~fits).sum():,} of {len(fits):,} annotations.")
    return table[fits]


def _aspects(table: pd.DataFrame, facts: StudyFacts) -> dict[str, str]:
    """P, F or C for each term that the ontology places, or that a source of one aspect gave."""
    ontology = facts.ontology
    # With no labels, a term that the files do not place gets no branch by default.
    branches = ontology.branches(sparse.csr_array((1, len(ontology.terms))))
    given = zip(table["term"], table["source"].fillna(""), strict=True)
    return {term: facts.aspects[source] for term, source in given if source in facts.aspects} | {
        term: _ASPECTS[branch] for term, branch in zip(ontology.terms, branches, strict=True) if branch
    }


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    """These formats have no quoting, so a tab or a line break within a cell becomes a space."""
    return "".join("\t".join(_BREAKS.sub(" ", cell) for cell in row) + "\n" for row in rows).encode()
