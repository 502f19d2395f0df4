"""Tables that list and compare the runs of an output folder."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from geneloom.errors import StudyError
from geneloom.store import names
from geneloom.store.records import read_evaluation, read_prediction_counts
from geneloom.store.runs import run_folder, run_folders
from geneloom.store.tables import read_result

_LISTED = ["run", "current", "model", "terms", "split", "seed", "ap", "auc", "confident", "folder"]


def list_runs(out: Path) -> pd.DataFrame:
    """A row for each run, indexed by its name, the current one first."""
    rows = []
    for name, folder in run_folders(out).items():
        evaluation = read_evaluation(folder)
        model, split = evaluation["model"], evaluation["split"]
        means = [evaluation["splits"][split][model][metric]["mean"] for metric in ("ap", "auc")]
        predicted = (folder / names.PREDICTION_COUNTS).exists()
        confident = read_prediction_counts(folder)["confident"] if predicted else None
        settings = model, evaluation["terms"], split, evaluation["seed"]
        rows.append((name, folder == out, *settings, *means, confident, folder))
    return pd.DataFrame(rows, columns=_LISTED).astype({"confident": "Int64"}).set_index("run")


def compare_runs(out: Path, runs: Sequence[str], metric: str) -> pd.DataFrame:
    """Terms by runs: a metric of each run's own model, for the terms that all of them scored."""
    columns = {}
    for name in runs or run_folders(out):
        folder = run_folder(out, name)
        evaluation, metrics = read_evaluation(folder), read_result(folder, names.METRICS)
        own = metrics[(metrics["model"] == evaluation["model"]) & (metrics["split"] == evaluation["split"])]
        measured = own.set_index("term").select_dtypes("number")
        if metric not in measured:
            raise StudyError(f"There is no metric {metric!r}. Metrics: {', '.join(measured)}.")
        columns[name] = measured[metric]
    if not columns:
        raise StudyError(f"{out} holds no run. Make one with `geneloom run`.")
    table = pd.concat(columns, axis=1, join="inner").rename_axis(columns="run")
    if table.empty:
        raise StudyError(f"The runs {', '.join(columns)} share no term. Name runs that do.")
    return table
