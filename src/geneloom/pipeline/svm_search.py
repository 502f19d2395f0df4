"""The grid stage: the DDeMON paper's search over SVM configurations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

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

        tables = {}
        for branch in FunctionRun(workspace, "svm", terms).task.branches:
            evidence = branch.evidence
            units = evidence.groups if settings.split == "group" else np.arange(len(evidence.genes))
            fold_of = assign_folds(units, settings.folds, seed)
            tables[branch.name] = svm_grid(evidence, branch.labels, fold_of, seed=seed)
        table = pd.concat(tables, names=["branch", None]).reset_index("branch", drop=len(tables) == 1)
        write_tsv(workspace.out / SVM_GRID, table)
        return [workspace.out / SVM_GRID]

    inputs = export_layers(workspace) | embed_layers(workspace)
    workspace.once("grid", key_of(inputs, settings.model_dump(mode="json"), list(terms), seed), search)
    return SVM_GRID
