"""What some genes looked like in the training samples: used to check and map new samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from geneloom.errors import InputError
from geneloom.ml.expression.dataset import input_scores
from geneloom.ml.expression.gaussian import precision_of
from geneloom.progress import say

MOST_UNUSUAL = 0.1
"""The share of samples that may lie outside the training samples' range before the scale is doubted."""
LEVEL_MARGIN = 0.75
SPREAD_FACTOR = 1.5
"""A sample is usual while its mean is within LEVEL_MARGIN spreads of the usual one, and its spread within
this factor. Logarithms to base 10 differ from those to base 2 by a factor of 3.3."""
BLATANT_SPREAD = 5
"""Values this many times more spread than any in training are no logarithms."""


def listed(names: Sequence[str] | np.ndarray, most: int = 20) -> str:
    """Names for a message.

    >>> listed(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


@dataclass(frozen=True)
class Reference:
    """Statistics of some genes in training. Each `values` is samples by those genes, NaN where missing."""

    mean: np.ndarray
    deviation: np.ndarray
    precision: np.ndarray
    """The inverse of the genes' shrunken correlations."""
    profile: np.ndarray
    """The mean of the samples' sorted values."""
    level: np.ndarray
    """The lowest, usual and highest mean of a sample that is on this scale."""
    spread: np.ndarray
    """The same for a sample's standard deviation."""
    likeness: np.ndarray
    """The usual correlation of a sample with `mean`."""

    @classmethod
    def of(cls, values: np.ndarray, mean: np.ndarray, deviation: np.ndarray, added: int = 0) -> Reference:
        """Measure some training samples. The last `added` came by adaptation, and are usual however few."""
        scores = input_scores(values, mean, deviation)
        groups = [group for group in np.split(values, [len(values) - added]) if len(group)]
        levels, spreads = zip(*map(_ranges, groups), strict=True)
        return cls(
            mean,
            deviation,
            precision_of(scores).numpy(),
            np.sort(groups[0]).mean(0),
            np.array([np.min(levels), levels[0][1], np.max(levels)]),
            np.array([np.min(spreads), spreads[0][1], np.max(spreads)]),
            np.array(min(_likeness(group, mean) for group in groups)),
        )

    def normalised(self, values: np.ndarray) -> np.ndarray:
        """Quantile normalisation: each sample keeps its ranks and takes the training samples' values."""
        from scipy.stats import rankdata

        places = (rankdata(values, axis=1, nan_policy="omit") - 0.5) / (~np.isnan(values)).sum(1)[:, None]
        steps = (np.arange(len(self.profile)) + 0.5) / len(self.profile)
        return np.interp(places, steps, self.profile).astype(np.float32)

    def check(self, values: np.ndarray, samples: np.ndarray, total: int) -> None:
        """Refuse complete samples, some of `total`, that are plainly on another scale; name unusual ones."""
        levels, spreads = values.mean(1), values.std(1)
        unusual = (levels < self.level[0]) | (levels > self.level[2])
        unusual |= (spreads < self.spread[0]) | (spreads > self.spread[2])
        blatant = spreads > BLATANT_SPREAD * self.spread[2]
        wrong = unusual if unusual.sum() > MOST_UNUSUAL * total else blatant
        if wrong.any():
            hint = "Counts need the training data's log transform, such as log2(1 + CPM). "
            raise InputError(
                f"{wrong.sum():,} of {total:,} samples ({listed(samples[wrong], 3)}) are on another "
                f"scale: their genes have mean {np.median(levels[wrong]):.3g} and standard deviation "
                f"{np.median(spreads[wrong]):.3g}, against {self.level[1]:.3g} and {self.spread[1]:.3g} in "
                f"training. {hint if blatant.any() else ''}Give values in the training data's units, or use "
                "--quantile to map another platform onto them."
            )
        many = len(values) > MOST_UNUSUAL * total
        if many and self.likeness > 0.5 and _likeness(values, self.mean) < self.likeness / 4:
            raise InputError(
                "The genes that were high in training are not high here, as happens when each gene has "
                "been centred or the IDs are shuffled or out of step with the values. Give expression "
                "levels, not z-scores or fold changes."
            )
        if unusual.any():
            say(f"Unlike the training samples, so trust their results less: {listed(samples[unusual])}")


def unmapping(mapped: np.ndarray, given: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The inverse of one sample's quantile normalisation, continued straight beyond its measured genes."""
    present = ~np.isnan(given)
    knots, first = np.unique(mapped[present], return_index=True)
    heights = given[present][first]
    slope = np.ptp(heights) / np.ptp(knots) if len(knots) > 1 else 0.0
    lowest = 0 if heights[0] >= 0 else -np.inf

    def unmap(values: np.ndarray) -> np.ndarray:
        beyond = values - values.clip(knots[0], knots[-1])
        return np.maximum(np.interp(values, knots, heights) + slope * beyond, lowest)

    return unmap


def _ranges(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest, usual and highest mean of a sample, and the same for its standard deviation."""
    levels, spreads = values.mean(1), values.std(1)
    level, spread = np.median(levels), np.median(spreads)
    return (
        _span(levels, level - LEVEL_MARGIN * spread, level + LEVEL_MARGIN * spread),
        _span(spreads, spread / SPREAD_FACTOR, spread * SPREAD_FACTOR).clip(min=spreads.min() / 2),
    )


def _span(observed: np.ndarray, low: float, high: float) -> np.ndarray:
    least, usual, most = np.quantile(observed, [0.005, 0.5, 0.995])
    margin = (most - least) / 2
    return np.array([min(low, least - margin), usual, max(high, most + margin)])


def _likeness(values: np.ndarray, mean: np.ndarray) -> float:
    centred, usual = values - values.mean(1, keepdims=True), mean - mean.mean()
    return float(
        np.median(centred @ usual / (np.linalg.norm(centred, axis=1) * np.linalg.norm(usual) + 1e-12))
    )
