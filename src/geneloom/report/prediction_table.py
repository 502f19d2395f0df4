"""The predictions and their evidence, packed small enough to sit inside a page; function.js unpacks them."""

import base64
import gzip
import shlex
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.questions.predictions import implying, weak_rows
from geneloom.questions.specific_annotations import specific_annotations
from geneloom.store import names
from geneloom.store.tables import read_table

_PATH_COLUMNS = ["gene", "term", "layer", "text", "url"]
# Enough to tell the reader of a search why a gene has no predictions.
_ANNOTATIONS_NAMED = 2


def pack(
    out: Path,
    annotation_index: AnnotationIndex,
    predictions: pd.DataFrame,
    terms: pd.DataFrame,
    aliases: Mapping[str, list[str]],
) -> str:
    """Base64 of the gzipped JSON of some tables, each an object with a list for every column.

    Tables name a gene, a term, a homolog or a prediction by its row.

    Args:
        out: The output folder.
        annotation_index: Its genes and their annotations.
        predictions: As predictions.tsv.
        terms: From `term_overview`.
        aliases: By gene, of any species.
    """
    genes = annotation_index.gene_table[["symbol", "description"]].assign(known=_known(annotation_index))
    genes = genes.astype(object).fillna("").reset_index()
    pairs = read_table(out, "homologs").sort_values(["symbol", "description"], na_position="last")
    homologs = (
        pairs[["homolog", "symbol", "description"]].drop_duplicates("homolog").astype(object).fillna("")
    )
    pairs = _numbered(pairs[["gene", "homolog"]], gene=genes, homolog=homologs)

    traced = (out / names.EVIDENCE).exists()
    paths = pd.read_parquet(out / names.EVIDENCE) if traced else pd.DataFrame(columns=_PATH_COLUMNS)
    places = predictions[["gene", "term"]].assign(prediction=range(len(predictions)))
    rows = predictions.drop(columns=["term_name", "symbol", "description"], errors="ignore")
    codes = pd.Index(terms["term"])
    below = implying(annotation_index.ontology, codes, codes).tocsc()
    tables = {
        "genes": genes.assign(quoted=_quoted(genes["gene"]), aliases=_joined(genes["gene"], aliases)),
        "terms": terms.assign(
            quoted=_quoted(terms["term"]),
            below=[row.tolist() for row in np.split(below.indices, below.indptr[1:-1])],
        ),
        "homologs": homologs.assign(aliases=_joined(homologs["homolog"], aliases)),
        "pairs": pairs[pairs["gene"] >= 0].sort_values(["gene", "homolog"]),
        "predictions": _numbered(rows, gene=genes, term=terms),
        "support": pd.DataFrame({"weak": weak_rows(predictions).astype(int)}),
        "paths": paths.merge(places, on=["gene", "term"]).drop(columns=["gene", "term"]),
    }
    text = _object({name: _columns(table) for name, table in tables.items()})
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def _known(annotation_index: AnnotationIndex) -> pd.Series:
    """The first annotations of each gene that has any, as text."""
    rows = specific_annotations(annotation_index.annotations, annotation_index.ontology, ["gene"])
    rows = rows.groupby("gene").head(_ANNOTATIONS_NAMED)
    labels: dict[str, list[str]] = {}
    for gene, term, name in rows[["gene", "term", "name"]].to_numpy().tolist():
        labels.setdefault(gene, []).append(f"{term} {name}".strip())
    return pd.Series({gene: " and ".join(own) for gene, own in labels.items()}, dtype=object)


def _numbered(table: pd.DataFrame, **others: pd.DataFrame) -> pd.DataFrame:
    """A table with the IDs in some columns replaced by their rows in other tables."""
    return table.assign(
        **{key: pd.Index(other[key]).get_indexer(table[key]) for key, other in others.items()}
    )


def _joined(ids: pd.Series, aliases: Mapping[str, list[str]]) -> list[str]:
    return [" ".join(aliases.get(gene, ())) for gene in ids]


def _quoted(ids: pd.Series) -> list[str]:
    """Each ID as a shell needs it; empty where that is the ID itself."""
    return ["" if (quoted := shlex.quote(text)) == text else quoted for text in ids]


def _columns(table: pd.DataFrame) -> str:
    return _object({name: table[name].to_json(orient="values", double_precision=6) for name in table})


def _object(members: dict[str, str]) -> str:
    """A JSON object of members that are JSON already."""
    return "{" + ",".join(f'"{name}":{value}' for name, value in members.items()) + "}"
