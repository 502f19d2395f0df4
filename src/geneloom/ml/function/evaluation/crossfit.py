"""Scores of genes from models that never saw their annotations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from geneloom.ml.function.hierarchy import under_ancestors
from geneloom.ml.function.inputs import Evidence, Labels, Scored
from geneloom.ml.function.models import Model
from geneloom.ml.parallel import MAX_WORKERS, parallel_map
from geneloom.ml.walk import kernels_on

_FIT_BYTES_PER_GENE = 10_000
# What a fit holds on a GPU whatever the number of genes: the arrays of the pairs that it scores at once.
_FIT_BYTES_ON_CARD = 2**28


@runtime_checkable
class Explaining(Protocol):
    """A model whose scores are probabilities, and which tells what each of its `sources` added to them."""

    sources: list[str]

    def explain(self, labels: Labels, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `score` gives, and genes by sources by terms of log-odds in int8 `contributions.STEP`s."""


class Counting:
    """A model that only counts annotations. An ancestor has all its child's, so it never scores lower."""


def kernels_for_folds(device: str, genes: int) -> Any:
    """The kernels of `device` if it can hold the fits that `cross_fit` runs at once, else the CPU's."""
    return kernels_on(device, MAX_WORKERS * (_FIT_BYTES_PER_GENE * genes + _FIT_BYTES_ON_CARD))


def cross_fit(
    model: Model, evidence: Evidence, labels: Labels, splits: Sequence[Sequence[np.ndarray]], description: str
) -> list[Scored]:
    """Hide each mask's genes in turn and score them, with no term above its ancestors.

    Args:
        model: What to fit.
        evidence: What it was built for.
        labels: All the annotations.
        splits: Each a list of masks over the genes that do not overlap. All run as one parallel batch.
        description: For the progress bar.

    Returns:
        For each split, the genes of its masks in the order of `evidence.genes`.
    """
    sources = model.sources if isinstance(model, Explaining) else []
    covered = [np.any(masks, axis=0) for masks in splits]
    results = [
        Scored(
            np.empty((genes.sum(), len(evidence.terms)), np.float32),
            np.empty((genes.sum(), len(sources), len(evidence.terms)), np.int8),
            sources,
        )
        for genes in covered
    ]
    jobs = [(split, mask) for split, masks in enumerate(splits) for mask in masks if mask.any()]
    work, hidden = partial(_fit, model, evidence.parents, labels), [mask for _, mask in jobs]
    fits = parallel_map(work, hidden, description, task_bytes=_FIT_BYTES_PER_GENE * len(evidence.genes))
    for (scores, steps), (split, mask) in zip(fits, jobs, strict=True):
        rows = mask[covered[split]]
        results[split].scores[rows], results[split].steps[rows] = scores, steps
    return results


def _fit(
    model: Model, parents: sparse.csr_array, labels: Labels, hidden: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    visible, genes = labels.hiding(hidden), np.flatnonzero(hidden)
    if isinstance(model, Explaining):
        scores, steps = model.explain(visible, genes)
    else:
        scores = model.score(visible, genes)
        steps = np.empty((len(genes), 0, scores.shape[1]), np.int8)
    return scores if isinstance(model, Counting) else under_ancestors(scores, parents), steps
