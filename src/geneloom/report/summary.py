"""The summary of a function run, which opens both the report and the web app."""

from pathlib import Path
from typing import Any

import pandas as pd

from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.questions.predictions import weak_rows
from geneloom.store.records import read_evaluation, read_prediction_counts, read_provenance

_LEADING_TERMS = 5


def summarise_run(out: Path, predictions: pd.DataFrame, terms: pd.DataFrame) -> dict[str, Any]:
    """What function/summary.html needs; `terms` comes from `term_overview`."""
    run, evaluation = read_provenance(out), read_evaluation(out)
    confident = predictions[predictions["precision"] >= CONFIDENT]
    model, summaries = evaluation["model"], evaluation["splits"][evaluation["split"]]
    baselines = [name for name in summaries if name != model]
    new_organism: Any = evaluation.get("new_organism")
    leading = terms[terms["specific"] > 0].head(_LEADING_TERMS)
    return {
        "simulated": run["simulated"],
        "run": run,
        "evaluation": evaluation,
        "model": model,
        "own": summaries[model],
        "by_group": evaluation["split"] == "group" and evaluation["splits_differ"],
        "summaries": summaries,
        "best_baseline": max(baselines, key=lambda name: summaries[name]["ap"]["mean"] or 0.0),
        "threshold": CONFIDENT,
        "new_organism": new_organism,
        "held_out": f"genes of {' and '.join(new_organism['references'])}" if new_organism else "known genes",
        # Release 0.2.0 stated the precision of held-out genes, and had none of the keys from "branches" on.
        "allows_for_unknown": "branches" in evaluation,
        "counts": read_prediction_counts(out),
        "found": {
            "predictions": len(predictions),
            "weak": int(weak_rows(predictions).sum()),
            "confident": len(confident),
            "genes": confident["gene"].nunique(),
            "terms": confident["term"].nunique(),
            "expected": round(confident["precision"].sum()),
            "bases": confident["basis"][confident["basis"] != ""].value_counts().to_dict(),
        },
        "domains": confident["domains"].value_counts().to_dict() if "domains" in confident else {},
        "check": _held_out_check(evaluation["calibration"]),
        "leading": leading.sort_values("confident", ascending=False, kind="stable").to_dict("records"),
    }


def _held_out_check(bins: list[dict[str, Any]]) -> dict[str, float] | None:
    """How many held-out predictions were confident, and the share of them that was right.

    >>> _held_out_check([dict(low=0.8, pairs=10, observed=0.5), dict(low=0.9, pairs=30, observed=1)])
    {'pairs': 40, 'observed': 0.875}
    """
    confident = [each for each in bins if round(each["low"], 6) >= CONFIDENT]
    pairs = sum(each["pairs"] for each in confident)
    right = sum(each["pairs"] * each["observed"] for each in confident)
    return {"pairs": pairs, "observed": right / pairs} if pairs else None
