"""A test at the new organism's evolutionary distance: reference genes that stand in for its proteins."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geneloom.ml.function.assessment import Procedure
from geneloom.ml.function.evaluation.folds import assign_folds
from geneloom.ml.function.inputs import Labels, Scored
from geneloom.ml.function.transfer.model import TransferModel
from geneloom.ml.function.transfer.species import Queries
from geneloom.progress import track

# The first band is for proteins with no annotated homolog.
_IDENTITY_BANDS = (0.01, 0.3, 0.35, 0.4, 0.5, 0.7)
_MAX_HELD_OUT = 6000
# Matching a distance that the references rarely have stops short at this many genes.
_MIN_MATCHED = 1500


@dataclass(frozen=True)
class StandIns:
    """Reference genes that were scored as if they were the new organism's.

    Attributes:
        genes: Their positions among the references.
        identities: What `best_identities` gave for them while they were held out.
        by_alignment: Genes by terms: the baseline, their homologs' annotations weighted by bit score.
    """

    genes: np.ndarray
    folds: np.ndarray
    scored: Scored
    identities: np.ndarray
    by_alignment: np.ndarray


def best_identities(queries: Queries, known: np.ndarray) -> np.ndarray:
    """For each query, the identity of its highest-scoring hit among the `known` references, or 0."""
    hits = queries.hits[known[queries.hits["subject"]]]
    best = hits.sort_values("bits", ascending=False, kind="stable").drop_duplicates("query")
    return np.bincount(best["query"], best["identity"], queries.count)


def hold_out(
    model: TransferModel, labels: Labels, references: Queries, wanted: np.ndarray, procedure: Procedure
) -> StandIns:
    """Hide known references in folds, and keep a sample that is as far from the rest as the new organism is.

    Args:
        references: All of them, with their hits among each other.
        wanted: What `best_identities` gave for the new organism's proteins.
    """
    rng = np.random.default_rng(procedure.seed)
    genes = rng.permutation(np.flatnonzero(labels.known & references.sequenced))[:_MAX_HELD_OUT]
    fold_of = np.sort(assign_folds(np.arange(len(genes)), procedure.folds, procedure.seed))
    parts = []
    for fold in track(np.unique(fold_of), "Holding out reference genes"):
        hidden = genes[fold_of == fold]
        visible = labels.hiding(np.isin(np.arange(references.count), hidden))
        queries = references.of(hidden)
        scored = model.score(visible, queries)
        identities = best_identities(queries, visible.known)
        parts.append((scored.scores, scored.steps, identities, _by_alignment(queries, visible)))
    scores, steps, identities, baseline = map(np.concatenate, zip(*parts, strict=True))
    kept = matched_sample(identities, wanted, rng)
    scored = Scored(scores[kept], steps[kept], model.sources)
    return StandIns(genes[kept], fold_of[kept], scored, identities[kept], baseline[kept])


def matched_sample(identities: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask over `identities` that gives each band of identity about its share of `wanted`."""
    bands, size = np.searchsorted(_IDENTITY_BANDS, identities), len(_IDENTITY_BANDS) + 1
    shares = (np.bincount(np.searchsorted(_IDENTITY_BANDS, wanted), minlength=size) + 0.5) / (len(wanted) + 1)
    available = np.bincount(bands, minlength=size)
    # The largest sample that matches exactly; then larger ones, in which the scarce bands fall short.
    total = max(np.min((available + 1) / shares), 1)
    while np.minimum(total * shares, available).sum() < min(_MIN_MATCHED, len(bands)):
        total *= 1.1
    places = pd.Series(rng.random(len(bands))).groupby(bands).rank().to_numpy()
    return places <= np.ceil(total * shares)[bands]


def _by_alignment(queries: Queries, labels: Labels) -> np.ndarray:
    """DiamondScore (Kulmanov and Hoehndorf 2020)."""
    bits = queries.links(queries.hits["bits"].to_numpy(), len(labels.known))
    return (bits @ labels.matrix).toarray() / np.maximum(bits @ labels.known, 1)[:, None].astype(np.float32)
