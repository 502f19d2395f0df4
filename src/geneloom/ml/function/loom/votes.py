"""The votes that reach some genes, from their neighbours and along walks of two and three links."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from geneloom.ml.arrays import Array, library
from geneloom.ml.function.views import View, inverse
from geneloom.ml.layer import panel_multiplier


class Votes(NamedTuple):
    """Each array is of the receiving genes by the columns that were counted.

    Attributes:
        direct: For each view, the votes of the gene's neighbours.
        two_links: For each strong view, the votes of the walks whose second and last link is in it.
        three_links: The votes of all walks of three links; None if no view is strong.
    """

    direct: Sequence[Array]
    two_links: Sequence[Array]
    three_links: Array | None


class VoteCounter:
    """Counts the votes for the genes at the positions `receivers`, on the device of `kernels`.

    A walk may change between the strong views, whose weights by position are `strengths`, and may pass
    through unknown genes. Each panel of columns goes through all the views while it is in the cache, and a
    last link is followed only to the receivers.
    """

    def __init__(
        self, views: Sequence[View], strengths: Mapping[int, float], receivers: np.ndarray, kernels: Any
    ) -> None:
        self._kernels, self._strengths, self._receivers = kernels, strengths, kernels.put(receivers)
        self._to_receivers = [panel_multiplier(view.votes, kernels, "float32", receivers) for view in views]
        self._to_all = [panel_multiplier(views[position].votes, kernels, "float32") for position in strengths]
        degree = sum((views[p].votes.degree * strength for p, strength in strengths.items()), np.zeros(1))
        self._per_link = kernels.put(inverse(degree)[:, None])

    def count(self, ballots: Array) -> Votes:
        """From genes by columns of what each gene votes."""
        views, strong = len(self._to_receivers), len(self._strengths)
        if not views:
            return Votes([], [], None)
        shape = (views + strong + bool(strong), len(self._receivers), ballots.shape[1])
        votes = self._kernels.by_panels(self._count, ballots, shape[0] * shape[1]).reshape(shape)
        return Votes(votes[:views], votes[views : views + strong], votes[-1] if strong else None)

    def _count(self, panel: Array) -> Array:
        """The arrays of `Votes`, one below the other."""
        xp = library(panel)
        direct = [multiply(panel) for multiply in self._to_receivers]
        if not self._strengths:
            return xp.concatenate(direct)
        # The next call to a multiplier overwrites its result.
        direct = [
            1 * votes if position in self._strengths else votes for position, votes in enumerate(direct)
        ]
        second = self._steps(self._to_all, self._passed_on(self._steps(self._to_all, panel)))
        two_links = [step[self._receivers] for step in second]
        third = self._steps([self._to_receivers[p] for p in self._strengths], self._passed_on(second))
        return xp.concatenate([*direct, *two_links, reduce(iadd, third)])

    def _steps(self, multipliers: Sequence[Any], panel: Array) -> list[Array]:
        """One link further in each strong view, times its strength."""
        steps = [multiply(panel) for multiply in multipliers]
        for step, strength in zip(steps, self._strengths.values(), strict=True):
            step *= strength
        return steps

    def _passed_on(self, steps: list[Array]) -> Array:
        """What has reached each gene, shared among its links."""
        return reduce(iadd, steps) * self._per_link
