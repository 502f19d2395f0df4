"""The predict stage: the lists for the bench, with all that names and places each gene."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.files import write_json, write_tsv
from geneloom.labels.captions import gene_captions
from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.store import names
from geneloom.store.records import PredictionCounts, read_evaluation

FILES = (names.PREDICTIONS, names.EXTENSIONS, names.DOUBTS, names.PREDICTION_COUNTS)
_LISTS = {
    names.PREDICTIONS: (
        ["precision", "score"],
        [
            "rank",
            "score",
            "precision",
            "evidence",
            "paper_cut",
            "held_out_precision",
            "basis",
            "mixed_family",
        ],
    ),
    names.EXTENSIONS: (["held_out_precision", "score"], ["score", "held_out_precision"]),
    names.DOUBTS: (["doubt"], ["score", "doubt", "rival", "rival_name", "rival_score"]),
}
"""For each list, what it is sorted by, and its columns between the term and the gene's captions."""


def predict(
    out: Path,
    tables: Mapping[str, pd.DataFrame],
    domains: Callable[[Sequence[str], Sequence[str]], np.ndarray] | None = None,
) -> pd.DataFrame:
    """Write `FILES` into `out`, from what `evaluate` wrote there, and return the table of predictions.tsv.

    `domains` gives the column of that name, from the genes and the terms.
    """
    term_names = tables["terms"].set_index("term")["name"]
    rows = pd.read_parquet(out / names.CANDIDATES)
    rows = rows.assign(term_name=rows["term"].map(term_names), rival_name=rows["rival"].map(term_names))
    captions = gene_captions(tables["genes"], tables["homologs"])
    lists = {}
    for name, (order, columns) in _LISTS.items():
        own = rows[rows["list"] == name].sort_values(order, ascending=False, kind="stable")
        lists[name] = own[["gene", "term", "term_name", *columns]].join(captions, on="gene")

    table = lists[names.PREDICTIONS].astype({"rank": int, "paper_cut": bool, "mixed_family": bool})
    if "mixed_group" in tables["genes"]:
        table["mixed_family"] |= table["gene"].map(tables["genes"].set_index("gene")["mixed_group"])
    if domains:
        table["domains"] = domains(table["gene"], table["term"])
    for name, listed in (lists | {names.PREDICTIONS: table}).items():
        write_tsv(out / name, listed)

    confident, genes = table[table["precision"] >= CONFIDENT], read_evaluation(out)["genes"]
    counts: PredictionCounts = {
        "predictions": len(table),
        "genes": table["gene"].nunique(),
        "terms": table["term"].nunique(),
        "confident": len(confident),
        "confident_genes": confident["gene"].nunique(),
        "paper_cut": int(table["paper_cut"].sum()),
        "unknown": genes["unknown"],
        "unknown_without_evidence": genes["unknown_without_evidence"],
        "extensions": len(lists[names.EXTENSIONS]),
        "doubts": len(lists[names.DOUBTS]),
    }
    write_json(out / names.PREDICTION_COUNTS, counts)
    return table
