"""What a run tells about each of its terms, as tables for the report and the web app."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.ml.function.contributions import read_pairs
from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.store import names
from geneloom.store.records import read_evaluation
from geneloom.store.tables import read_result, read_table

# As many as predictions.tsv lists for every term.
_BEST_CANDIDATES = 25


def term_metrics(folder: Path) -> pd.DataFrame:
    """The rows of metrics.tsv for the run's own folds, the model's before the baselines'."""
    evaluation, metrics = read_evaluation(folder), read_result(folder, names.METRICS)
    metrics = metrics[metrics["split"] == evaluation["split"]]
    return metrics.sort_values("model", key=lambda models: models != evaluation["model"], kind="stable")


def term_accuracy(folder: Path) -> pd.DataFrame:
    """Indexed by term: positives, auc, ap, and baseline_ap, which is that of its best baseline."""
    metrics = term_metrics(folder).set_index("term")
    own = ~metrics.index.duplicated()
    return metrics[own][["positives", "auc", "ap"]].assign(
        baseline_ap=metrics[~own].groupby("term")["ap"].max()
    )


def term_overview(out: Path, predictions: pd.DataFrame) -> pd.DataFrame:
    """`term_accuracy` with term, name, confident (the most first) and best_gene."""
    terms, confident = term_accuracy(out), predictions[predictions["precision"] >= CONFIDENT]
    terms["name"] = read_table(out, "terms").set_index("term")["name"].reindex(terms.index).fillna("")
    terms["confident"] = confident["term"].value_counts().reindex(terms.index, fill_value=0)
    terms["best_gene"] = confident.drop_duplicates("term").set_index("term")["gene"]
    return terms.sort_values(["confident", "ap"], ascending=False).reset_index()


def layer_shares(out: Path, annotation_index: AnnotationIndex, predictions: pd.DataFrame) -> pd.DataFrame:
    """term, layer, and its shares of the log-odds added for the known genes and the best candidates."""
    with np.load(out / names.CONTRIBUTIONS) as stored:
        genes, terms = pd.Index(stored["genes"]), pd.Index(stored["terms"])
    known, their_terms = annotation_index.labels[
        :, annotation_index.ontology.terms.get_indexer(terms)
    ].nonzero()
    best = predictions[predictions["rank"] <= _BEST_CANDIDATES]
    columns = np.r_[their_terms, terms.get_indexer(best["term"])]
    rows = genes.get_indexer([*annotation_index.genes[known], *best["gene"]])
    layers, added = read_pairs(out / names.CONTRIBUTIONS, rows, columns)
    sums = np.zeros((2, len(terms), len(layers)))
    np.add.at(sums, ((np.arange(len(rows)) >= len(known)).astype(int), columns), np.maximum(added, 0))
    shares = (sums / np.maximum(sums.sum(axis=2, keepdims=True), 1e-9)).reshape(2, -1)
    table = pd.MultiIndex.from_product([terms, layers], names=["term", "layer"]).to_frame(index=False)
    return table.assign(known=shares[0], candidates=shares[1]).iloc[
        np.argsort(-shares.sum(axis=0), kind="stable")
    ]
