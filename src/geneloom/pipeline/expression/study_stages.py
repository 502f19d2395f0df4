"""The stages that need a study. Each is skipped, before torch is even imported, if nothing has changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from geneloom.errors import InputError
from geneloom.files import read_json, write_json, write_tsv
from geneloom.ml.expression.hyperparameters import GRAPH_MODELS, MODELS
from geneloom.pipeline.expression.section import check_model, data_key, graph_key, section_of
from geneloom.progress import say
from geneloom.store import names
from geneloom.store.keys import key_of
from geneloom.store.workspace import Workspace


def train(workspace: Workspace, model: str | None = None) -> dict[str, Any]:
    """Train a model into OUT/model, and give the summary of how it did, with the path of its `report`."""
    section = section_of(workspace)
    name, data = check_model(model or section.model), data_key(workspace)
    graphs = graph_key(workspace, name) if name in GRAPH_MODELS else None
    predicts_functions = bool(workspace.config.sources_of("annotations"))
    # A study that also predicts functions has its own metrics.tsv and report.html.
    folder = workspace.out / names.EXPRESSION_FOLDER if predicts_functions else workspace.out

    def work() -> list[Path]:
        from geneloom.ml.expression.model_comparison import ComparedModel
        from geneloom.ml.expression.model_folder import save_model
        from geneloom.ml.expression.trained import TrainedModel
        from geneloom.pipeline.expression.gene_names import aliases_of
        from geneloom.pipeline.expression.preparation import design_of, fitter_of, opened_data, task_of
        from geneloom.pipeline.expression.result_files import write_results

        with opened_data(workspace) as scaled:
            aliases = aliases_of(workspace, scaled.genes.tolist())
            task, passed = task_of(workspace, scaled, aliases)
            fitter = fitter_of(workspace, task, data)
            say(f"Training {name} on the {'GPU' if fitter.device == 'cuda' else 'CPU'}")
            design, thresholds = fitter.settled(design_of(workspace, task, name))
            module, outcome = fitter.fit(design)
            trained = TrainedModel.of(task, design, module, outcome, passed)
            kept = {gene: aliases[gene] for gene in trained.genes if gene in aliases}
            files = save_model(replace(trained, aliases=kept), workspace.out / names.MODEL_FOLDER)
            baseline = design_of(workspace, task, "linear").changed(epochs=0, threshold=0.0)
            entries = [
                ComparedModel(name, design, outcome, thresholds),
                ComparedModel("ridge", baseline, fitter.trial(baseline)),
            ]
        return files + write_results(workspace, folder, task, entries, entries, aliases)

    workspace.once(
        "expression train",
        key_of(data, graphs, name, predicts_functions, section.model_dump()),
        work,
    )
    return _summary(folder)


def compare(
    workspace: Workspace,
    models: Sequence[str] | None = None,
    depths: Sequence[int] | None = None,
    widths: Sequence[int] | None = None,
    shuffles: int = 3,
) -> dict[str, Any]:
    """Train several models into OUT/comparison, and give the summary, with the path of its `report`."""
    section = section_of(workspace)
    possible = [name for name in MODELS if section.graphs or name not in GRAPH_MODELS]
    chosen = [check_model(name) for name in dict.fromkeys(models or possible)]
    grid = list(dict.fromkeys(depths or [section.depth])), list(dict.fromkeys(widths or [section.width]))
    if min(*grid[0], *grid[1]) < 1 or shuffles < 2:
        raise InputError("Depths and widths must be at least 1, and an interval needs at least 2 shuffles.")
    data, folder = data_key(workspace), workspace.out / names.COMPARISON_FOLDER
    graphed = next((name for name in ("ncnn", "gcn") if name in chosen), None)
    graphs = graphed and graph_key(workspace, graphed)

    def work() -> list[Path]:
        from geneloom.ml.expression import model_comparison as comparison
        from geneloom.pipeline.expression.gene_names import aliases_of
        from geneloom.pipeline.expression.preparation import (
            design_of,
            fitter_of,
            graph_of,
            opened_data,
            task_of,
        )
        from geneloom.pipeline.expression.result_files import write_results

        with opened_data(workspace) as scaled:
            aliases = aliases_of(workspace, scaled.genes.tolist())
            task, _ = task_of(workspace, scaled, aliases)
            fitter, base = fitter_of(workspace, task, data), design_of(workspace, task, graphed or chosen[0])
            landmarks = scaled.genes[task.landmarks]
            singles = {
                name: graph_of(workspace, [name], landmarks) for name in section.graphs if "ncnn" in chosen
            }
            entries = comparison.run_grid(fitter, base, chosen, *grid)
            shown, effect = comparison.best_of_each(entries), None
            if ncnn := next((entry for entry in shown if entry.name == "ncnn"), None):
                controls = comparison.shuffle_graph(fitter, ncnn.design, shuffles)
                effect = comparison.graph_effect(ncnn.outcome, [entry.outcome for entry in controls])
                entries += controls + comparison.vary_graph(fitter, ncnn.design, singles, base.target_graph)
        return write_results(workspace, folder, task, shown, entries, aliases, graph=effect)

    workspace.once(
        "expression compare", key_of(data, graphs, chosen, grid, shuffles, section.model_dump()), work
    )
    return _summary(folder)


def landmarks(workspace: Workspace, count: int) -> dict[str, Any]:
    """Choose landmarks into OUT/landmarks.tsv, and give them with their validation error."""
    table, summary = workspace.out / names.LANDMARKS, workspace.out / names.LANDMARK_SUMMARY

    def work() -> list[Path]:
        import pandas as pd

        from geneloom.ml.device import resolve_device
        from geneloom.ml.expression.landmarks import choose_landmarks, judge_landmarks
        from geneloom.pipeline.expression.preparation import opened_data

        with opened_data(workspace) as scaled:
            chosen = choose_landmarks(scaled, count, workspace.config.seed)
            errors = judge_landmarks(scaled, chosen, workspace.config.seed, resolve_device(workspace.device))
        genes = scaled.genes[chosen].tolist()
        write_tsv(table, pd.DataFrame({"gene": genes}))
        write_json(summary, {"valid_mae": errors, "genes": genes})
        return [table, summary]

    workspace.once("expression landmarks", key_of(data_key(workspace), count), work)
    return read_json(summary) | {"table": table}


def _summary(folder: Path) -> dict[str, Any]:
    return read_json(folder / names.EXPRESSION_SUMMARY) | {"report": folder / names.REPORT}
