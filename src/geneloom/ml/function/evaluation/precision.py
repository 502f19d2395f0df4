"""The precision to expect for a gene that is really unknown.

Annotations are not missing at random. Where curators or a pipeline annotate nearly every gene that has some
evidence, a gene with that evidence and no annotation is likely one that they declined. So strong evidence is
rarer among unknown genes than among known ones. Chance gives a gene false evidence as often in both sets, so
what is missing is true evidence: the odds of a prediction fall by the factor by which its evidence is rarer.
Target-decoy estimates of a false discovery rate rest on the same reasoning (Elias and Gygi 2007).

Weak evidence, most of it false, can be as common among unknown genes as ever. But true evidence that is weak
is taken to be no commoner than strong evidence is, which bounds the share of it that can be true.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from geneloom.ml.function.bases import NETWORK, TANDEM
from geneloom.ml.function.contributions import STEP
from geneloom.ml.function.evaluation.calibration import Calibration, evidence_amounts
from geneloom.ml.function.evaluation.scoring import CrossValidation
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.pair_regression import log_odds, term_log_odds
from geneloom.ml.function.solve import logistic_regression
from geneloom.ml.kernels.compiled import spans

# About a prior deviation of 0.3 on each coefficient, chosen on the development half of the Arabidopsis test.
_PENALTY = 10.0
# Pairs are sampled in proportion to their held-out precision, so the fit is best where predictions are made.
_SAMPLED_PAIRS, _SAMPLED_GENES, _GENES_AT_ONCE = 150_000, 20_000, 1024
_SATURATION = 2.0
"""Evidence counts as equally rare from these log-odds up, a held-out precision of 0.88.

Above it so few unknown genes are left that a slope would only be extrapolated, and would cancel the score.
"""
_STRONG = 0.5
"""Evidence is strong from this held-out precision."""
# In a study of a few hundred unknown genes, evidence can be this much commoner among them by chance.
_CHANCE_EXCESS = 1.5
_SHIFT_PENALTY = 4.0
"""A prior deviation of 0.5 in log-odds on what later annotations may add to the correction."""


class Precision:
    """Held-out and expected precision for the pairs of unknown genes.

    Genes with annotated group-mates are compared with the known genes that had such mates in the gene split,
    and all others with the known genes of the group split.

    Attributes:
        amounts: For each gene, its `evidence_amounts`.
        calibration, strong_ratio: Those of the `_Stratum` of genes without annotated mates.
    """

    def __init__(
        self, evidence: Evidence, labels: Labels, validation: CrossValidation, terms: np.ndarray, seed: int
    ) -> None:
        """Learn from the terms at the positions `terms`."""
        self._evidence, self._labels, self._validation = evidence, labels, validation
        known, has_mates = labels.known, validation.mates > 0
        self.amounts = evidence_amounts(evidence, known)
        self._frequencies = term_log_odds(labels.matrix, known)
        self._counts = labels.by_group(evidence.groups)
        # In a study that borrows its evidence, genes without a reference homolog are a class of their own.
        reached = [evidence.layers[name].linked for name in evidence.borrowed]
        reached += [transfer.sum(axis=1) > 0 for transfer in evidence.transfers.values()]
        self._has_homolog = np.any([np.zeros(len(known), bool), *reached], axis=0)

        self._neglect = self._neglect_of_genes()
        rng = np.random.default_rng(seed)
        self._strata = {False: self._fit("group", known, ~known & ~has_mates, terms, rng)}
        self.calibration, self.strong_ratio = (
            self._strata[False].calibration,
            self._strata[False].strong_ratio,
        )
        if has_mates.any():
            # That few unknown genes have an annotated mate is itself a sign of selection.
            stratum = self._fit("gene", known & has_mates, ~known & has_mates, terms, rng)
            self._strata[True] = replace(stratum, even_odds=_odds(~known, known))
        self._shift = 0.0

    def held_out(self, genes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """For some genes' scores by terms, the precision of held-out genes with a like score and evidence."""
        stated = np.empty(scores.shape, np.float32)
        for has_mates, stratum in self._strata.items():
            own = (self._validation.mates[genes] > 0) == has_mates
            stated[own] = stratum.calibration.precision(scores[own], self.amounts[genes[own]])
        return stated

    def expected(self, genes: np.ndarray, terms: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """For pairs of unknown genes and terms with these held-out precisions, the precision to expect."""
        expected = np.empty(len(genes))
        for has_mates, stratum in self._strata.items():
            own = (self._validation.mates[genes] > 0) == has_mates
            design = self._design(genes[own], terms[own], held_out[own], has_mates)
            log_ratio = design @ stratum.if_unknown - stratum.even_odds - self._neglect[genes[own]]
            odds_if_known = log_odds(held_out[own]) + design @ stratum.if_true
            odds = odds_if_known + np.minimum(log_ratio, 0)
            bound = _CHANCE_EXCESS * self.strong_ratio * expit(odds_if_known) / np.exp(log_ratio)
            expected[own] = np.minimum(expit(odds), bound)
        return np.minimum(expit(log_odds(expected) + self._shift), held_out)

    def shift_by(self, shift: float) -> None:
        """Add what `later_shift` found to the log-odds of every expected precision."""
        self._shift = shift

    def _fit(
        self, split: str, known: np.ndarray, unknown: np.ndarray, terms: np.ndarray, rng: np.random.Generator
    ) -> _Stratum:
        """Calibrate on the genes of the mask `known`, and learn how those of `unknown` differ from them."""
        validation, labels = self._validation, self._labels
        held_out, row_of = validation.held_out[split], np.cumsum(labels.known) - 1
        rows = slice(None) if known is labels.known else row_of[known]
        calibration = Calibration.count(
            held_out[rows], labels.matrix[known], self.amounts[known], validation.folds["group"][known]
        )
        pool = np.sort(rng.permutation(np.flatnonzero(known | unknown))[:_SAMPLED_GENES])
        rate = min(1, _SAMPLED_PAIRS / max(labels.matrix[pool][:, terms].nnz, 1))
        samples = []
        for span in spans(len(pool), _GENES_AT_ONCE):
            genes = pool[span]
            scores = validation.scored.scores[genes]
            scores[known[genes]] = held_out[row_of[genes[known[genes]]]]
            stated = calibration.precision(scores[:, terms], self.amounts[genes])
            chosen = np.nonzero(rng.random(stated.shape, np.float32) < rate * stated)
            truth = labels.matrix[genes][:, terms].toarray()
            samples.append((genes[chosen[0]], terms[chosen[1]], stated[chosen], truth[chosen]))
        genes, terms, stated, truth = map(np.concatenate, zip(*samples, strict=True))

        design, is_known = self._design(genes, terms, stated, split == "gene"), known[genes]
        even_odds = _odds(unknown, known)
        if_true = logistic_regression(design[is_known], truth[is_known], log_odds(stated[is_known]), _PENALTY)
        if_unknown = logistic_regression(design, ~is_known, even_odds, _PENALTY)
        strong = is_known & (stated >= _STRONG)
        ratios = np.exp(design[strong] @ if_unknown - self._neglect[genes[strong]])
        if_unknown[-1] += even_odds
        return _Stratum(calibration, if_true, if_unknown, even_odds, ratios.mean() if strong.any() else 1.0)

    def _design(
        self, genes: np.ndarray, terms: np.ndarray, held_out: np.ndarray, has_mates: bool
    ) -> np.ndarray:
        """Pairs by what describes their evidence, with a last column of ones."""
        stated, scored = np.minimum(log_odds(held_out), _SATURATION), self._validation.scored
        columns: list[Any] = [stated, np.maximum(stated, 0)]
        columns += [
            self._frequencies[terms] - self._frequencies.mean(),
            self._has_homolog[genes],
            self._has_homolog[genes] * stated,
        ]
        if scored.sources:
            support = np.maximum(scored.steps[genes, :, terms], 0) * STEP
            bases = np.array([self._evidence.basis(name) for name in scored.sources])
            tandem, network = (support[:, bases == basis].sum(axis=1) for basis in (TANDEM, NETWORK))
            columns.append(tandem / (tandem + network + 1))
        if has_mates:
            known = self._labels.known[genes]
            mates = self._labels.known_in_group(self._evidence.groups)[genes] - known
            having = _entries(self._counts, self._evidence.groups[genes], terms)
            having = having - _entries(self._labels.matrix, genes, terms)
            columns += [having > 0, np.log1p(having), having / mates]
        return np.column_stack([*columns, np.ones(len(genes))]).astype(float)

    def _neglect_of_genes(self) -> np.ndarray:
        """For each gene, how much higher than for all the log-odds are that a gene of its class is unknown.

        Genes without a homolog are often unknown, with or without evidence for a term. So their evidence is
        rare if it is rare among genes like them.
        """
        known, classes = self._labels.known, (~self._has_homolog, self._has_homolog)
        odds = np.array([_odds(own & ~known, own & known) for own in classes]) - _odds(~known, known)
        return np.maximum(odds, 0)[self._has_homolog.astype(int)]


@dataclass(frozen=True)
class _Stratum:
    """Regressions on `Precision._design`.

    Attributes:
        if_true: What to add to the log-odds of the held-out precision.
        if_unknown: The log-odds that a pair with this evidence is of an unknown gene.
        even_odds: Those log-odds if annotations were missing at random.
        strong_ratio: How common strong evidence is among the unknown genes, against the known ones.
    """

    calibration: Calibration
    if_true: np.ndarray
    if_unknown: np.ndarray
    even_odds: float
    strong_ratio: float


def later_shift(expected: np.ndarray, confirmed: np.ndarray, groups: np.ndarray) -> float:
    """The log-odds to add so that predictions match later annotations; each homolog group counts once."""
    weights = 1 / np.bincount(groups)[groups]
    ones = np.ones((len(groups), 1))
    return float(logistic_regression(ones, confirmed, log_odds(expected), _SHIFT_PENALTY, weights)[0])


def _odds(unknown: np.ndarray, known: np.ndarray) -> float:
    return float(logit((unknown.sum() + 0.5) / (unknown.sum() + known.sum() + 1)))


def _entries(matrix: Any, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns].astype(float) if len(rows) else np.zeros(0)
