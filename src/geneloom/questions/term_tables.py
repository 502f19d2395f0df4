"""What a run tells about each of its terms, as tables for the report and the web app."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.labels.ontology import Ontology
from geneloom.ml.function.contributions import read_pairs
from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.questions.predictions import implying
from geneloom.store import names
from geneloom.store.records import read_evaluation
from geneloom.store.tables import read_result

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


def term_overview(out: Path, ontology: Ontology, predictions: pd.DataFrame) -> pd.DataFrame:
    """`term_accuracy` with term, name and its confident predictions.

    confident counts the genes of the term and of those below it, and best_gene leads them. specific counts
    only the term's own rows, and the terms with most of those come first.
    """
    terms, confident = term_accuracy(out), predictions[predictions["precision"] >= CONFIDENT]
    rows, places = implying(ontology, pd.Index(confident["term"]), terms.index).nonzero()
    genes = pd.Series(confident["gene"].to_numpy()[rows], terms.index[places]).groupby(level=0)
    terms["name"] = ontology.names[ontology.terms.get_indexer(terms.index)]
    terms["confident"] = genes.nunique().reindex(terms.index, fill_value=0)
    terms["specific"] = confident["term"].value_counts().reindex(terms.index, fill_value=0)
    terms["best_gene"] = genes.first()
    return terms.sort_values(["specific", "ap"], ascending=False).reset_index()


def layer_shares(out: Path, annotation_index: AnnotationIndex, predictions: pd.DataFrame) -> pd.DataFrame:
    """term, layer, and its shares of the log-odds added for the known genes and the best candidates."""
    with np.load(out / names.CONTRIBUTIONS) as stored:
        genes, terms = pd.Index(stored["genes"]), pd.Index(stored["terms"])
    known, their_terms = annotation_index.labels[
        :, annotation_index.ontology.terms.get_indexer(terms)
    ].nonzero()
    listed, places = implying(annotation_index.ontology, pd.Index(predictions["term"]), terms).nonzero()
    best = pd.DataFrame({"gene": predictions["gene"].to_numpy()[listed], "place": places}).drop_duplicates()
    best = best.groupby("place").head(_BEST_CANDIDATES)
    columns = np.r_[their_terms, best["place"]]
    rows = genes.get_indexer([*annotation_index.genes[known], *best["gene"]])
    layers, added = read_pairs(out / names.CONTRIBUTIONS, rows, columns)
    sums = np.zeros((2, len(terms), len(layers)))
    np.add.at(sums, ((np.arange(len(rows)) >= len(known)).astype(int), columns), np.maximum(added, 0))
    shares = (sums / np.maximum(sums.sum(axis=2, keepdims=True), 1e-9)).reshape(2, -1)
    table = pd.MultiIndex.from_product([terms, layers], names=["term", "layer"]).to_frame(index=False)
    return table.assign(known=shares[0], candidates=shares[1]).iloc[
        np.argsort(-shares.sum(axis=0), kind="stable")
    ]
