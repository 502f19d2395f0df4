"""The layers that predict best, joined into one profile of each gene."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geneloom.ml.arrays import Array, as_type, to_numpy
from geneloom.ml.function.evaluation.metrics import mean_ap
from geneloom.ml.function.inputs import Labels
from geneloom.ml.function.views import View, inverse, per_voter, rescaled

# A weaker view adds more noise and time than feature to the fusion. Its own votes still count.
_MIN_STRENGTH = 0.2


@dataclass(frozen=True)
class Fusion:
    """The strong views.

    Attributes:
        strengths: By position among the views, a weight of at most 1.
        profiles: For each strong view, its part of the genes' joint profiles, which have unit length.
    """

    strengths: dict[int, float]
    profiles: list[sparse.csr_array]


def fuse(
    views: Sequence[View],
    labels: Labels,
    terms: np.ndarray,
    half: np.ndarray,
    put: Callable[[np.ndarray], Array] = np.asarray,
) -> Fusion:
    """Weigh each view by how well its votes predict `terms` from the mask `half` to the rest, and back.

    The votes are counted on the device to which `put` takes an array.
    """
    truth = labels.matrix[:, terms]
    sides = [labels.known & half, labels.known & ~half]
    # The last column counts the voters.
    ballots = [put(np.column_stack([truth.toarray(), side]) & side[:, None]) for side in sides]
    ballots = [as_type(side, "float32") for side in ballots]
    tested = [np.flatnonzero(side) for side in reversed(sides)]
    answers = truth[np.concatenate(tested)]

    def precision(view: View) -> float:
        shares = []
        for side, genes in zip(ballots, tested, strict=True):
            votes = view.votes @ side
            shares.append(to_numpy(votes[genes, :-1]) * per_voter(to_numpy(votes[:, -1]))[genes, None])
        return mean_ap(np.vstack(shares), answers)

    by_chance = answers.nnz / max(np.prod(answers.shape), 1)
    gains = np.fmax([precision(view) - by_chance for view in views], 1e-6)
    weights = np.sqrt(gains / gains.max(initial=0))
    strengths = {position: float(w) for position, w in enumerate(weights) if w >= _MIN_STRENGTH}

    # A view's profile has length 1, or 0 for a gene that it does not reach.
    squared_lengths = np.zeros(len(half))
    for position, strength in strengths.items():
        squared_lengths += strength * (np.diff(views[position].profiles.indptr) > 0)
    profiles = [
        rescaled(views[position].profiles, inverse(squared_lengths / strength, 0.5), 1)
        for position, strength in strengths.items()
    ]
    return Fusion(strengths, profiles)
