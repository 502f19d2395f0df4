"""The figures of a function run."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geneloom.ml.function.evaluation.metrics import wilson_interval
from geneloom.questions.term_tables import term_accuracy
from geneloom.report.page import COLOURS, GREY, number
from geneloom.report.svg import make_figure
from geneloom.store.records import read_evaluation

Summaries = dict[str, dict[str, Any]]
"""Each method's summary by its name, the model's before the baselines'."""


def figures(folder: Path) -> dict[str, Figure]:
    """Every figure of the run whose files are in a folder, by name."""
    evaluation = read_evaluation(folder)
    summaries = evaluation["splits"][evaluation["split"]]
    return {
        "precision_recall": precision_recall(summaries),
        "roc": roc(summaries),
        "calibration": calibration(evaluation["calibration"]),
        "terms": term_scatter(term_accuracy(folder)),
        "layers": layers(evaluation["layers"]),
    }


def precision_recall(summaries: Summaries) -> Figure:
    """Precision against recall, averaged over terms."""

    def plot(axes: Axes) -> None:
        _curves(axes, summaries, ("pr", "recall", "precision"), "ap")
        _unit_square(axes, "Recall", "Precision")

    return make_figure("Precision against recall for the model and the baselines", plot, (4.6, 3.8))


def roc(summaries: Summaries) -> Figure:
    """The true against the false positive rate, averaged over terms."""

    def plot(axes: Axes) -> None:
        _curves(axes, summaries, ("roc", "fpr", "tpr"), "auc")
        _unit_square(axes, "False positive rate", "True positive rate")

    return make_figure("ROC curves of the model and the baselines", plot, (4.6, 3.8))


def calibration(bins: list[dict[str, Any]]) -> Figure:
    """The share of held-out predictions that were right, against the precision stated for them."""
    stated, observed, pairs = (_values(bins, key) for key in ("stated", "observed", "pairs"))

    def plot(axes: Axes) -> None:
        _diagonal(axes)
        axes.vlines(stated, *wilson_interval(observed, pairs), linewidth=1)
        axes.plot(stated, observed, "o-", markersize=4, clip_on=False)
        _unit_square(axes, "Stated held-out precision", "Share that was right")

    return make_figure("Observed against stated precision", plot)


def term_scatter(terms: pd.DataFrame) -> Figure:
    """Each term's average precision beside that of its best baseline."""

    def plot(axes: Axes) -> None:
        _diagonal(axes)
        axes.plot(terms["baseline_ap"], terms["ap"], "o", markersize=4, alpha=0.55, markeredgewidth=0)
        _unit_square(axes, "AP of the term's best baseline", "AP of the model")

    return make_figure("Average precision of each term, against its best baseline", plot)


def layers(rows: list[dict[str, Any]]) -> Figure:
    """Each layer's share of the evidence or, for a model that has no shares, its accuracy alone."""
    shared = any(row["share"] is not None for row in rows)
    key, label = ("share", "Share of the evidence") if shared else ("ap_alone", "AP of the layer alone")
    rows = sorted(rows, key=lambda row: row[key] or 0.0)

    def plot(axes: Axes) -> None:
        bars = axes.barh(range(len(rows)), _values(rows, key), tick_label=[row["layer"] for row in rows])
        axes.bar_label(bars, [number(row[key], ".0%" if shared else ".2f") for row in rows], padding=3)
        axes.set(xlabel=label, xticks=[])
        axes.margins(x=0.12, y=0.02)
        axes.grid(False)

    longest = max((len(row["layer"]) for row in rows), default=0)
    return make_figure(f"{label}, by layer", plot, (3.6 + 0.07 * longest, 0.6 + 0.22 * len(rows)))


def _curves(axes: Axes, summaries: Summaries, keys: tuple[str, str, str], area: str) -> None:
    curve, x, y = keys
    for place, (name, summary) in enumerate(summaries.items()):
        axes.plot(
            np.array(summary[curve][x], float),
            np.array(summary[curve][y], float),
            label=f"{name} ({area.upper()} {number(summary[area]['mean'], '.2f')})",
            color=COLOURS[place % len(COLOURS)],
            linewidth=1.2 if place else 2.4,
            zorder=2 if place else 3,
        )
    axes.figure.legend(loc="outside lower center", ncols=2)


def _unit_square(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y, xlim=(-0.01, 1.01), ylim=(-0.01, 1.02))


def _diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)


def _values(rows: list[dict[str, Any]], key: str) -> np.ndarray:
    return np.array([row[key] for row in rows], float)
