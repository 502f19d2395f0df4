"""The expression report: how well genes are inferred, which to trust, and whether the graph helps."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter1d

from geneloom.report.page import GREY, write_page
from geneloom.report.svg import draw

TRUSTED = 0.8
"""The test correlation from which a gene counts as well inferred: about two thirds of its variance."""
DOUBTFUL = 0.5
"""Below this, the inferred values explain under a quarter of a gene's variance."""

_SIZES = ("depth", "width", "edges", "parameters", "epochs")


def write_report(
    path: Path,
    summary: dict[str, Any],
    genes: pd.DataFrame,
    rivals: Mapping[str, np.ndarray],
    histories: Mapping[str, np.ndarray],
    *,
    simulated: bool,
) -> Path:
    """Write the page.

    Args:
        genes: Columns gene, mae, mae_in_units, correlation and perhaps symbol, for the summary's model.
        rivals: Each other model's test MAE, in the order of `genes`.
        histories: Each model's validation MAE by epoch.
    """
    model = summary["model"]
    errors = {model: genes["mae"].to_numpy(), **rivals}
    # A few nearly constant genes have huge errors as z-scores, and would squeeze the rest into a corner.
    limit = 1.15 * max(float(np.quantile(values, 0.995)) for values in errors.values()) or 1.0
    pairs = [(model, name) for name in rivals]
    pairs += [("ncnn", name) for name in ("dgex", "gcn") if name in rivals and "ncnn" in rivals]
    scatters = [
        {
            "ours": ours,
            "theirs": theirs,
            "share": (errors[ours] < errors[theirs]).mean(),
            "svg": draw(f"{ours} against {theirs}", partial(_scatter, errors, ours, theirs, limit)),
        }
        for ours, theirs in pairs
    ]
    correlation = genes["correlation"]
    ordered = genes.sort_values("correlation", ascending=False).round(3)
    return write_page(
        path,
        "expression.html",
        simulated=simulated,
        run=summary,
        trusted={"from": TRUSTED, "share": (correlation >= TRUSTED).mean()},
        doubtful={"below": DOUBTFUL, "count": int((~(correlation >= DOUBTFUL)).sum())},
        density=draw("Density of the genes' errors", partial(_density, errors, limit)),
        correlations=draw("Histogram of the genes' correlations", partial(_correlations, correlation)),
        learning=draw("Validation error by epoch", partial(_learning, histories, list(errors))),
        scatters=scatters,
        sizes=[key for key in _SIZES if any(row[key] is not None for row in summary["models"])],
        fields=list(ordered),
        genes=ordered.astype(object).where(ordered.notna(), None).to_numpy().tolist(),
    )


def _density(errors: Mapping[str, np.ndarray], limit: float, axes: Axes) -> None:
    edges = np.linspace(0, limit, 161)
    for name, values in errors.items():
        density = np.histogram(values, edges)[0] / (len(values) * edges[1])
        axes.plot(edges[1:] - edges[1] / 2, gaussian_filter1d(density, 16 * len(values) ** -0.2), label=name)
    axes.set(xlabel="Test MAE of a gene (z-scores)", ylabel="Density", xlim=(0, limit), ylim=(0, None))
    axes.legend()


def _correlations(correlation: pd.Series, axes: Axes) -> None:
    axes.hist(correlation.dropna().clip(0, 1), bins=40, range=(0, 1))
    axes.axvline(TRUSTED, color=GREY, linestyle="--", linewidth=1)
    axes.set(xlabel="Correlation of inferred and measured values", ylabel="Genes", xlim=(0, 1))


def _learning(histories: Mapping[str, np.ndarray], names: list[str], axes: Axes) -> None:
    for name, history in histories.items():
        label = "blend (its network alone)" if name == "blend" else name
        axes.plot(range(1, len(history)), history[1:], label=label, color=f"C{names.index(name)}")
    axes.set(xlabel="Epoch", ylabel="Validation MAE")
    axes.locator_params(axis="x", integer=True)
    axes.legend()


def _scatter(errors: Mapping[str, np.ndarray], ours: str, theirs: str, limit: float, axes: Axes) -> None:
    axes.scatter(errors[theirs], errors[ours], s=4, alpha=0.4, linewidths=0, rasterized=True)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
    axes.set(xlabel=f"MAE of {theirs}", ylabel=f"MAE of {ours}", xlim=(0, limit), ylim=(0, limit))
