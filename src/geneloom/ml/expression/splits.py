"""Which samples train a model, which choose its settings, and which test it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geneloom.errors import InputError

HELD_OUT = 0.1
"""The share of validation samples, and of test samples, as in the NCNN paper."""
FEWEST = {"train": 10, "valid": 2, "test": 2}
"""A correlation needs two samples, and a model a few more."""
_SPELLINGS = {"training": "train", "val": "valid", "validation": "valid", "testing": "test"}


class Split(NamedTuple):
    """Row numbers, in the order of the samples' names, so that the order in a file does not matter."""

    train: np.ndarray
    valid: np.ndarray
    test: np.ndarray


def split_samples(
    samples: Sequence[str],
    *,
    parts: Sequence[str] | None = None,
    donors: Sequence[str] | None = None,
    seed: int = 0,
) -> Split:
    """Follow `parts` (train, valid or test for each sample), or else split 80:10:10 with donors whole.

    >>> [len(rows) for rows in split_samples([f"s{number}" for number in range(50)])]
    [40, 5, 5]
    """
    groups = np.asarray(samples if donors is None else donors, str)
    part_of = _drawn(groups, seed) if parts is None else _given(samples, parts, groups)
    order = np.argsort(np.asarray(samples, str), kind="stable")
    split = Split(*(order[part_of[order] == part] for part in Split._fields))
    for part, rows in split._asdict().items():
        if len(rows) < FEWEST[part]:
            raise InputError(
                f"The {part} part has {len(rows)} of the {len(samples)} samples, and needs at least "
                f"{FEWEST[part]}. Give more {'samples' if donors is None else 'donors'}, or another split."
            )
    return split


def _drawn(groups: np.ndarray, seed: int) -> np.ndarray:
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    wanted = max(round(HELD_OUT * len(groups)), FEWEST["test"])
    parts = np.full(len(sizes), "train")
    missing = {"test": wanted, "valid": wanted}
    for group in np.random.default_rng(seed).permutation(len(sizes)):
        part = max(missing, key=missing.__getitem__)
        # A donor with most of the samples must stay in training.
        if missing[part] > 0 and sizes[group] <= len(groups) / 3:
            parts[group] = part
            missing[part] -= sizes[group]
    return parts[group_of]


def _given(samples: Sequence[str], parts: Sequence[str], groups: np.ndarray) -> np.ndarray:
    words = [part.strip().lower() for part in parts]
    words = [_SPELLINGS.get(word, word) for word in words]
    side: dict[str, str] = {}
    for sample, word, group in zip(samples, words, groups.tolist(), strict=True):
        if word not in Split._fields:
            raise InputError(f"Sample {sample} has the split {word!r}. Write train, valid or test.")
        if side.setdefault(group, word) != word:
            raise InputError(
                f"Donor {group} has samples in both {side[group]} and {word}, which would flatter the model. "
                "Mend the split, or leave out `split` to have one drawn that keeps donors whole."
            )
    return np.array(words)
