"""Models side by side, with one loss and one budget, and a test of whether the graph helps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse, stats

from geneloom.ml.expression.architectures import Design
from geneloom.ml.expression.fitting import Fitter, Outcome
from geneloom.ml.expression.graphs import edge_count, shuffled
from geneloom.ml.expression.hyperparameters import GRAPH_MODELS, LAYERED_MODELS
from geneloom.progress import say


@dataclass(frozen=True)
class ComparedModel:
    """One trained model of a comparison."""

    name: str
    design: Design
    outcome: Outcome
    thresholds: dict[float, float] = field(default_factory=dict)
    """The validation error of each threshold that was tried."""

    def summary(self) -> dict[str, Any]:
        """The entry as a row of a table."""
        settings, outcome = self.design.settings, self.outcome
        layered, graphed = settings.model in LAYERED_MODELS, settings.model in GRAPH_MODELS
        return {
            "model": self.name,
            "depth": settings.depth if layered else None,
            "width": settings.width if layered else None,
            "threshold": settings.threshold if graphed else None,
            "edges": edge_count(self.design.edges) if graphed else None,
            "parameters": outcome.parameters,
            "epochs": len(outcome.history) - 1,
            "seconds": round(outcome.seconds, 1),
            "valid_mae": outcome.valid,
            "test_mae": outcome.test,
        }


def best_of_each(entries: Sequence[ComparedModel]) -> list[ComparedModel]:
    """For each name the entry with the lowest validation error, best first."""
    best: dict[str, ComparedModel] = {}
    for entry in sorted(entries, key=lambda entry: entry.outcome.valid):
        best.setdefault(entry.name, entry)
    return list(best.values())


def enter(fitter: Fitter, name: str, design: Design) -> ComparedModel:
    """Train a design, or recall how it did."""
    say(f"Training {name}")
    design, thresholds = fitter.settled(design)
    outcome = fitter.trial(design)
    say(f"  validation MAE {outcome.valid:.4f}")
    return ComparedModel(name, design, outcome, thresholds)


def run_grid(
    fitter: Fitter, base: Design, models: Sequence[str], depths: Sequence[int], widths: Sequence[int]
) -> list[ComparedModel]:
    """Each model at each depth and width that applies to it; a threshold is searched once for each model."""
    entries = []
    for model in models:
        design = Design(base.settings, base.graph if model in GRAPH_MODELS else None, seed=base.seed)
        unchanged = [(base.settings.depth, base.settings.width)]
        sizes = product(depths, widths) if model in LAYERED_MODELS else unchanged
        for depth, width in sizes:
            entries.append(enter(fitter, model, design.changed(model=model, depth=depth, width=width)))
            design = entries[-1].design
    return entries


def vary_graph(
    fitter: Fitter,
    ncnn: Design,
    graphs: Mapping[str, sparse.csr_array],
    target_graph: sparse.csr_array | None,
) -> list[ComparedModel]:
    """An NCNN with each of several graphs alone, and with the graph among the targets added."""
    designs = {
        f"ncnn, {name} only": replace(ncnn, graph=graph) for name, graph in graphs.items() if len(graphs) > 1
    }
    if target_graph is not None:
        designs["ncnn, with target graph"] = replace(ncnn, target_graph=target_graph)
    return [enter(fitter, name, design) for name, design in designs.items()]


def shuffle_graph(fitter: Fitter, ncnn: Design, count: int) -> list[ComparedModel]:
    """An NCNN on shuffled graphs, each trained from another seed, so their spread is all of chance."""
    seeds = range(ncnn.seed + 1, ncnn.seed + 1 + count)
    designs = (replace(ncnn, graph=shuffled(ncnn.edges, seed), seed=seed) for seed in seeds)
    return [enter(fitter, f"ncnn, shuffled graph {n}", design) for n, design in enumerate(designs, 1)]


def graph_effect(real: Outcome, shuffles: Sequence[Outcome]) -> dict[str, Any]:
    """How much lower the test error is with the real graph, with a 95% interval, and the verdict.

    The interval covers both the chance in a training run and the draw of test samples (Welch's t).
    """
    gains = np.array([outcome.by_sample - real.by_sample for outcome in shuffles])
    runs, samples = gains.shape
    # The real graph was trained once, so its run adds a whole variance to that of the shuffles' mean.
    variances = np.array([gains.mean(1).var(ddof=1) * (1 + 1 / runs), gains.mean(0).var(ddof=1) / samples])
    variances += np.finfo(np.float32).tiny
    freedom = variances.sum() ** 2 / (variances**2 / [runs - 1, samples - 1]).sum()
    gain, margin = float(gains.mean()), float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()))
    return {
        "real": real.test,
        "shuffled": [outcome.test for outcome in shuffles],
        "gain": {"mean": gain, "low": gain - margin, "high": gain + margin},
        "verdict": "helps" if gain > margin else "harms" if gain < -margin else "no evidence",
    }
