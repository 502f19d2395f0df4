"""A score for every gene, and the known genes' held-out scores in both kinds of folds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from geneloom.ml.function.evaluation.crossfit import cross_fit
from geneloom.ml.function.evaluation.folds import held_out_masks, split_folds
from geneloom.ml.function.inputs import Evidence, Labels, Scored
from geneloom.ml.function.models import Model

MIN_GENES_WITH_MATES = 20
"""With fewer known genes that have a known group-mate, what a mate is worth cannot be measured."""


@dataclass(frozen=True)
class CrossValidation:
    """One model's scores.

    Attributes:
        scored: All genes. The known ones are held out as the study's split says.
        held_out: By split, the known genes' scores.
        folds: By split, each gene's fold.
        mates: For each gene, the annotated group-mates behind its score: for a known gene, in the gene split.
    """

    scored: Scored
    held_out: dict[str, np.ndarray]
    folds: dict[str, np.ndarray]
    mates: np.ndarray

    @property
    def splits_differ(self) -> bool:
        """False if no group has two genes."""
        return not np.array_equal(self.folds["group"], self.folds["gene"])


def cross_validate(
    model: Model, evidence: Evidence, labels: Labels, *, folds: int, split: str, seed: int, description: str
) -> CrossValidation:
    """Score the unknown genes from all the known ones, and each fold of known genes from the others."""
    groups, known = evidence.groups, labels.known
    fold_of = split_folds(groups, folds, seed)
    by_group, by_gene = (held_out_masks(fold_of[name], labels) for name in ("group", "gene"))
    mates = np.zeros(len(known), int)
    for hidden in (~known, *by_gene):
        mates[hidden] = labels.hiding(hidden).known_in_group(groups)[hidden]
    transfer = getattr(model, "add_family_transfer", None)
    if (mates[known] > 0).sum() < MIN_GENES_WITH_MATES or (transfer and not evidence.homology):
        mates[:] = 0

    # An unknown gene whose mates must not reach it through the layers is scored in the fold that hides them.
    joins_fold = ~known & (labels.known_in_group(groups) > 0) & (transfer is not None or not mates.any())
    masks = [mask | (joins_fold & np.isin(groups, groups[mask])) for mask in by_group]
    refits = not transfer and not np.array_equal(fold_of["group"], fold_of["gene"])
    scored, *refitted = cross_fit(
        model, evidence, labels, [[~known & ~joins_fold, *masks], *[by_gene] * refits], description
    )
    held_out = dict.fromkeys(fold_of, scored.scores[known])
    if refitted:
        held_out["gene"] = refitted[0].scores
        if split == "gene":
            scored.scores[known], scored.steps[known] = refitted[0].scores, refitted[0].steps
    elif transfer and mates.any():
        sources = [scored.sources.index(name) for name in evidence.homology]
        rows = np.ix_(np.flatnonzero(known), np.array(sources))
        steps = scored.steps[rows]
        transfer(scored, labels, [~known, *by_gene])
        held_out["gene"] = scored.scores[known]
        if split == "group":
            scored.scores[known], scored.steps[rows] = held_out["group"], steps
    return CrossValidation(scored, held_out, fold_of, mates)
