"""The report of a function run, built from the files in its output folder alone."""

from pathlib import Path
from typing import Any

import pandas as pd

from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.report import function_figures as figures
from geneloom.report.page import write_page
from geneloom.report.prediction_table import pack
from geneloom.store import names
from geneloom.store.records import (
    Evaluation,
    read_evaluation,
    read_layer_summaries,
    read_provenance,
    read_source_account,
)
from geneloom.store.tables import read_result, read_table


def write_report(out: Path) -> Path:
    """Write report.html into the output folder of a study that has been evaluated and has predictions."""
    run, evaluation = read_provenance(out), read_evaluation(out)
    predictions = read_result(out, names.PREDICTIONS)
    genes = read_table(out, "genes")[["gene", "symbol", "description"]]
    paths = pd.read_parquet(out / names.EVIDENCE) if (out / names.EVIDENCE).exists() else None
    confident = predictions[predictions["precision"] >= CONFIDENT]
    terms = _terms(out, evaluation, confident)

    model, summaries = evaluation["model"], evaluation["splits"][evaluation["split"]]
    baselines = [name for name in summaries if name != model]
    return write_page(
        out / names.REPORT,
        "function.html",
        simulated=run["simulated"],
        run=run,
        evaluation=evaluation,
        account=read_source_account(out),
        layers=read_layer_summaries(out),
        summaries=summaries,
        best_baseline=max(baselines, key=lambda name: summaries[name]["ap"]["mean"] or 0.0),
        threshold=CONFIDENT,
        found={
            "predictions": len(predictions),
            "confident": len(confident),
            "genes": confident["gene"].nunique(),
            "terms": confident["term"].nunique(),
        },
        domains=confident["domains"].value_counts().to_dict() if "domains" in confident else {},
        check=_held_out_check(evaluation["calibration"]),
        leading=terms[terms["confident"] > 0].head(5).to_dict("records"),
        figures={
            "pr": figures.precision_recall(summaries),
            "roc": figures.roc(summaries),
            "calibration": figures.calibration(evaluation["calibration"]),
            "terms": figures.term_accuracy(terms),
            "layers": figures.layers(evaluation["layers"]),
        },
        packed=pack(predictions, genes, terms, paths),
    )


def _terms(out: Path, evaluation: Evaluation, confident: pd.DataFrame) -> pd.DataFrame:
    """A row a term: name, positives, auc, ap, baseline_ap, confident (the most first) and best_gene."""
    metrics = read_result(out, names.METRICS)
    metrics = metrics[metrics["split"] == evaluation["split"]]
    own = metrics["model"] == evaluation["model"]
    terms = metrics[own].set_index("term")[["positives", "auc", "ap"]]
    terms["baseline_ap"] = metrics[~own].groupby("term")["ap"].max()
    terms["name"] = read_table(out, "terms").set_index("term")["name"]
    terms["name"] = terms["name"].fillna("")
    terms["confident"] = confident["term"].value_counts().reindex(terms.index, fill_value=0)
    terms["best_gene"] = confident.drop_duplicates("term").set_index("term")["gene"]
    return terms.sort_values(["confident", "ap"], ascending=False).reset_index()


def _held_out_check(bins: list[dict[str, Any]]) -> dict[str, float] | None:
    """How many held-out predictions were confident, and the share of them that was right.

    >>> _held_out_check([dict(low=0.8, pairs=10, observed=0.5), dict(low=0.9, pairs=30, observed=1)])
    {'pairs': 40, 'observed': 0.875}
    """
    confident = [each for each in bins if round(each["low"], 6) >= CONFIDENT]
    pairs = sum(each["pairs"] for each in confident)
    right = sum(each["pairs"] * each["observed"] for each in confident)
    return {"pairs": pairs, "observed": right / pairs} if pairs else None
