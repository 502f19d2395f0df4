"""loom: a network that all terms share, trained on inner folds to weigh the features of the layers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from geneloom.ml.arrays import as_type, expit, to_numpy
from geneloom.ml.function.contributions import STEP
from geneloom.ml.function.evaluation.crossfit import kernels_for_folds
from geneloom.ml.function.evaluation.folds import assign_folds
from geneloom.ml.function.inputs import Evidence, Labels, Scored
from geneloom.ml.function.loom.corrections import RelatedTerms, StudyBias, TermCompetition
from geneloom.ml.function.loom.family import add_family_transfer
from geneloom.ml.function.loom.feature_builder import FeatureBuilder
from geneloom.ml.function.loom.features import Features
from geneloom.ml.function.loom.fusion import Fusion, fuse
from geneloom.ml.function.loom.stacker import MEMBERS, WIDTH, Examples, Stacker
from geneloom.ml.function.models import Description
from geneloom.ml.function.views import build_views
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.kernels.lanes import LANES

# With the column in which `fuse` counts the voters, a block fills four panels of the sparse kernels.
_TERMS_AT_ONCE = 127
# Inner folds build features for about this many gene-term pairs in all, which bounds the time of a fit.
# So small studies get more of them.
_TRAINING_PAIRS, _TRAINING_FOLD_LIMITS = 24_000_000, (2, 20)
_INNER_FOLD_LIMITS = (5, 10)
# The sampling only trades time against noise, as an offset in the loss undoes it.
_MIN_SAMPLING_RATE, _RATE_PER_FREQUENCY, _RATE_PER_FEATURE = 0.02, 3, 0.25
_MAX_EXAMPLES_PER_FOLD = 60_000
_COMPETITION_GENES = 300


class LoomModel:
    """The default function model; docs/methods/loom.md describes it.

    Features are built and scored on `device`. The network is so small that it trains on the CPU.
    """

    def __init__(self, evidence: Evidence, *, seed: int = 0, device: str = "auto") -> None:
        self._evidence, self._seed = evidence, seed
        self._kernels = kernels_for_folds(device, len(evidence.genes))
        self._views = build_views(evidence.layers)
        self.sources = [*evidence.layers, *evidence.transfers]
        # Terms are interleaved, so that each block is a fair sample of them all.
        blocks = -(-len(evidence.terms) // _TERMS_AT_ONCE)
        self._blocks = [np.arange(first, len(evidence.terms), blocks) for first in range(blocks)]

    @staticmethod
    def describe() -> Description:
        """The report's Methods."""
        return Description(
            "For each gene and term, the votes of annotated genes in every layer, short random walks and a "
            "ridge regression on the most informative layers were combined into one probability by a neural "
            "network that all terms share, with the gene's homolog group hidden. A logistic regression then "
            "added the annotations of the group's other genes."
        )

    def add_family_transfer(self, scored: Scored, labels: Labels, hidden: Sequence[np.ndarray]) -> None:
        """The second stage. That a model has one tells `cross_validate` to hide whole groups from `score`."""
        add_family_transfer(scored, self._evidence, labels, hidden, self._seed)

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """Genes by terms of probabilities, for genes whose homolog groups are unknown in `labels`."""
        return self.explain(labels, genes)[0]

    def explain(self, labels: Labels, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `score` gives, and genes by `sources` by terms of the log-odds added, in int8 `STEP`s."""
        rng, kernels = np.random.default_rng(self._seed), self._kernels
        fusion = fuse(self._views, labels, self._blocks[0], self._folds(2, rng) == 0, kernels.put)
        stacker, competition = self._train(labels, fusion, rng)

        builder = FeatureBuilder(self._evidence, self._views, fusion, labels, genes, kernels)
        scores = np.empty((len(genes), len(self._evidence.terms)), np.float32)
        steps = np.empty((len(genes), len(self.sources), scores.shape[1]), np.int8)
        for terms in self._blocks:
            features = builder.build(terms)
            # A slice copies several times faster than the positions that it stands for.
            columns = slice(terms[0], None, len(self._blocks))
            for span in spans(len(genes), max(kernels.values_at_once // (MEMBERS * WIDTH * len(terms)), 1)):
                few = features.of(span)
                log_odds, added = stacker.log_odds(few)
                scores[span, columns] = to_numpy(expit(competition.applied(log_odds)))
                by_source = (few.by_source(added, len(self.sources)) / STEP).round().clip(-127, 127)
                steps[span, :, columns] = to_numpy(as_type(by_source, "int8")).swapaxes(0, 1)
            del features, few  # Or two blocks' features would be in memory at once.
        related, bias = RelatedTerms(labels), StudyBias(self._evidence, self._views, labels.known)
        for span in spans(len(genes), max(kernels.values_at_once // scores.shape[1], LANES)):
            scores[span] = to_numpy(bias.applied(related.applied(kernels.put(scores[span])), genes[span]))
        return scores, steps

    def _train(
        self, labels: Labels, fusion: Fusion, rng: np.random.Generator
    ) -> tuple[Stacker, TermCompetition]:
        samples, whole_genes = [], []
        for turn, hidden in enumerate(self._inner_folds(labels, rng)):
            genes, terms = np.flatnonzero(hidden), self._blocks[turn % len(self._blocks)]
            features = FeatureBuilder(
                self._evidence, self._views, fusion, labels.hiding(hidden), genes, self._kernels
            ).build(terms)
            truth = labels.matrix[genes][:, terms].toarray()
            samples.append(_sample(features, truth, rng))
            few = rng.permutation(len(genes))[:_COMPETITION_GENES]
            whole_genes.append((features.of(few), truth[few]))
        stacker = Stacker.fit(Examples(*map(np.concatenate, zip(*samples, strict=True))), rng)
        return stacker, TermCompetition.fit(
            [(to_numpy(stacker.log_odds(features)[0]), truth) for features, truth in whole_genes]
        )

    def _inner_folds(self, labels: Labels, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Masks of known genes to hide in turn."""
        groups = self._evidence.groups
        count = int(np.clip(_TRAINING_PAIRS // (len(groups) * len(self._blocks[0])), *_TRAINING_FOLD_LIMITS))
        folds = int(np.clip(count, *_INNER_FOLD_LIMITS))
        while count:
            fold_of = self._folds(folds, rng)
            for fold in np.unique(fold_of[labels.known])[:count]:
                yield labels.known & (fold_of == fold)
                count -= 1

    def _folds(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return assign_folds(self._evidence.groups, count, int(rng.integers(2**32)))


def _sample(features: Features, truth: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The fields of `Examples`. False pairs are kept the more often, the more they look like true ones."""
    frequencies = to_numpy(features.frequencies[0])
    largest_feature = np.zeros(truth.shape, np.float32)
    for feature in features.combined or features.sources:
        np.maximum(largest_feature, to_numpy(features.pairs[feature]), out=largest_feature)
    sampling_rates = (
        _MIN_SAMPLING_RATE + _RATE_PER_FREQUENCY * frequencies + _RATE_PER_FEATURE * largest_feature**4
    )
    sampling_rates = np.minimum(sampling_rates, 1)
    kept = truth | (rng.random(truth.shape) < sampling_rates)
    kept &= rng.random(truth.shape) * kept.sum() < _MAX_EXAMPLES_PER_FOLD
    genes, terms = np.nonzero(kept)
    # Rare terms weigh more than their few genes would give them.
    return (
        features.inputs(genes, terms),
        truth[kept],
        sampling_rates[kept],
        frequencies[terms].astype(float) ** -0.5,
    )
