"""Cross-validation folds."""

from __future__ import annotations

import numpy as np

from geneloom.errors import InputError
from geneloom.ml.function.inputs import Labels

SPLITS = ("group", "gene")
# A group of over this share of a fold is placed first, or it would unbalance the folds beside it.
_LARGE_SHARE = 0.1


def assign_folds(groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold number for each gene, the same within a group, with about as many genes in each fold.

    The folds are not stratified: if they depended on labels, a gene's labels could change its own score.

    >>> np.bincount(assign_folds(np.arange(12) // 2, 3, seed=0))
    array([4, 4, 4])
    """
    if count < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {count}.")
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    is_large = sizes > _LARGE_SHARE * len(groups) / count
    fold_of, filled = np.empty(len(sizes), np.int64), np.zeros(count)
    for group in sorted(order[is_large[order]], key=lambda group: -sizes[group]):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]

    # The small groups, in random order, fill what room the large ones have left.
    small, room = order[~is_large[order]], np.maximum(len(groups) / count - filled, 0)
    middles = np.cumsum(sizes[small]) - sizes[small] / 2
    if len(small):
        fold_of[small] = np.searchsorted(np.cumsum(room) / room.sum() * sizes[small].sum(), middles, "right")
    return fold_of[group_of]


def split_folds(groups: np.ndarray, count: int, seed: int) -> dict[str, np.ndarray]:
    """Fold numbers for each of `SPLITS`; they are the same if no group has two genes."""
    by_group = assign_folds(groups, count, seed)
    all_alone = len(np.unique(groups)) == len(groups)
    return {
        "group": by_group,
        "gene": by_group if all_alone else assign_folds(np.arange(len(groups)), count, seed),
    }


def held_out_masks(fold_of: np.ndarray, labels: Labels) -> list[np.ndarray]:
    """For each fold that has known genes, a mask of them."""
    used = np.unique(fold_of[labels.known])
    if len(used) < 2:
        raise InputError(
            f"The {labels.known.sum()} annotated genes are too few, or lie in too few homolog groups, to "
            "learn from some and test on the others. Add annotations, or check that their gene IDs match."
        )
    return [labels.known & (fold_of == fold) for fold in used]
