"""The grid stage: the DDeMON paper's search over SVM configurations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from geneloom.files import write_tsv
from geneloom.pipeline.embed import embed_layers
from geneloom.pipeline.function import FunctionRun
from geneloom.pipeline.layers import export_layers
from geneloom.store.keys import key_of
from geneloom.store.names import SVM_GRID
from geneloom.store.workspace import Workspace


def search_grid(workspace: Workspace, terms: Sequence[str]) -> str:
    """Search on the study's folds unless that is current, and give the name of the table's file."""
    settings, seed = workspace.config.function, workspace.config.seed

    def search() -> list[Path]:
        from geneloom.ml.function.ddemon.svm_grid import svm_grid
        from geneloom.ml.function.evaluation.folds import assign_folds

        task = FunctionRun(workspace, "svm", terms).task
        units = task.evidence.groups if settings.split == "group" else np.arange(len(task.evidence.genes))
        fold_of = assign_folds(units, settings.folds, seed)
        write_tsv(workspace.out / SVM_GRID, svm_grid(task.evidence, task.labels, fold_of, seed=seed))
        return [workspace.out / SVM_GRID]

    inputs = export_layers(workspace) | embed_layers(workspace)
    workspace.once("grid", key_of(inputs, settings.model_dump(mode="json"), list(terms), seed), search)
    return SVM_GRID
