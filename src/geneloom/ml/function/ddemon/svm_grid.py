"""The paper's search over 84 SVM configurations (DDeMON, section 4.4.1)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geneloom.ml.function.ddemon.svm import Kernel, Svm
from geneloom.ml.function.evaluation.folds import held_out_masks
from geneloom.ml.function.evaluation.metrics import term_metrics
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.parallel import parallel_map

COSTS = GAMMAS = (10.0, 1.0, 0.001, 0.0001)
# The paper speaks of four kernels and names three. LIBSVM's fourth, the sigmoid, makes up its 84.
KERNELS = (
    Kernel("linear"),
    *(Kernel(name, gamma) for name in ("rbf", "sigmoid") for gamma in GAMMAS),
    *(Kernel("poly", gamma, degree) for gamma in GAMMAS for degree in (2, 3, 5)),
)


def svm_grid(evidence: Evidence, labels: Labels, fold_of: np.ndarray, *, seed: int) -> pd.DataFrame:
    """Cross-validate every configuration on the folds that `fold_of` gives each gene.

    Returns:
        kernel, C, gamma and degree (empty where the kernel has none), then auc and ap, each the mean over
        terms; the best ap first. The best row was chosen on these folds, so its figures are optimistic.
    """
    embeddings_only = replace(evidence, layers={}, transfers={})  # A Dask worker needs no more.
    work = partial(_try_costs, embeddings_only, labels, held_out_masks(fold_of, labels), seed)
    rows = [row for rows in parallel_map(work, KERNELS, "SVM kernels") for row in rows]
    table = pd.DataFrame(rows).astype({"degree": "Int64"})
    return table.sort_values("ap", ascending=False, kind="stable", ignore_index=True)


def _try_costs(
    evidence: Evidence, labels: Labels, masks: Sequence[np.ndarray], seed: int, kernel: Kernel
) -> list[dict[str, Any]]:
    svm = Svm(evidence, seed=seed, device="cpu", kernel=kernel)
    folds = [(labels.hiding(mask), np.flatnonzero(mask)) for mask in masks]
    truth = labels.matrix[np.concatenate([genes for _, genes in folds])]
    gamma = None if kernel.name == "linear" else kernel.gamma
    degree = kernel.degree if kernel.name == "poly" else None
    rows = []
    for cost in COSTS:
        svm.cost = cost
        means = term_metrics(np.vstack([svm.score(*fold) for fold in folds]), truth)[["auc", "ap"]].mean()
        rows.append({"kernel": kernel.name, "C": cost, "gamma": gamma, "degree": degree, **means})
    return rows
