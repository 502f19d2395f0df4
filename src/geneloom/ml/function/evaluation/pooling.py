"""One set of figures for a study from those of its branches of GO."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np


def pooled(figures: Sequence[Any], weights: Sequence[float]) -> Any:
    """Figures of one shape joined: counts are summed, other numbers averaged, and None is passed over.

    >>> pooled([{"pairs": 1, "ap": [0.5]}, {"pairs": 2, "ap": [1.0]}, None], [3, 1, 9])
    {'pairs': 3, 'ap': [0.625]}
    """
    weights = [weight for figure, weight in zip(figures, weights, strict=True) if figure is not None]
    figures = [figure for figure in figures if figure is not None]
    match figures:
        case []:
            return None
        case [dict() as first, _, *_]:
            return {key: pooled([figure[key] for figure in figures], weights) for key in first}
        case [list(), _, *_]:
            return [pooled(items, weights) for items in zip(*figures, strict=True)]
        case [int(), _, *_]:
            return sum(figures)
        case [float(), _, *_]:
            return float(np.average(figures, weights=weights))
    return figures[0]


def pooled_bins(branches: Sequence[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Bins of stated against observed precision, joined where their bounds are the same."""
    by_bounds = defaultdict(list)
    for bins in branches:
        for row in bins:
            by_bounds[row["low"], row["high"]].append(row)
    return [
        pooled(rows, [row["pairs"] for row in rows]) | {"low": low, "high": high}
        for (low, high), rows in sorted(by_bounds.items())
    ]
