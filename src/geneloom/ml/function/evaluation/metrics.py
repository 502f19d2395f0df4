"""How well scores rank the true annotations. Tied scores never gain from the order of the genes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from geneloom.ml.kernels.score_tables import histograms, sorted_columns

if TYPE_CHECKING:
    import pandas as pd

TOP_COUNTS = (10, 50)
_Z95 = 1.96
_RECALLS = np.linspace(0, 1, 51)
# Useful thresholds lie at low false-positive rates, so the ROC curve is sampled most densely there.
_FALSE_RATES = _RECALLS**2
_FMAX_THRESHOLDS = 100


@dataclass(frozen=True)
class Ranked:
    """The scores of one term, each array in rising order."""

    positives: np.ndarray
    everyone: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, members: np.ndarray) -> Ranked:
        """From every gene's score and the positions, or a mask, of the positives."""
        return cls(np.sort(scores[members]), np.sort(scores))

    @property
    def negatives(self) -> int:
        """How many genes lack the term."""
        return len(self.everyone) - len(self.positives)

    @property
    def measurable(self) -> bool:
        """Whether there are both positives and negatives."""
        return len(self.positives) > 0 and self.negatives > 0

    def calls(self, cuts: np.ndarray, side: Any = "left") -> tuple[np.ndarray, np.ndarray]:
        """The numbers of true and of false calls at or above each cut; side "right" leaves out ties."""
        true = len(self.positives) - np.searchsorted(self.positives, cuts, side)
        return true, len(self.everyone) - np.searchsorted(self.everyone, cuts, side) - true

    def precisions(self) -> np.ndarray:
        """The precision with the cut at each positive."""
        true, false = self.calls(self.positives)
        return true / (true + false)

    def false_rates(self) -> np.ndarray:
        """The share of negatives that outrank each positive; a tie counts half."""
        return (self.calls(self.positives)[1] + self.calls(self.positives, "right")[1]) / (2 * self.negatives)

    def ap(self) -> float:
        """Average precision."""
        return float(self.precisions().mean())

    def auc(self) -> float:
        """The area under the ROC curve."""
        return float(1 - self.false_rates().mean())

    def precision_at(self, count: int) -> float:
        """The share of positives among the best `count` genes, expected over the orders of ties."""
        count = min(count, len(self.everyone))
        cut = self.everyone[-count]
        (true, false), (true_above, false_above) = self.calls(cut), self.calls(cut, "right")
        above = true_above + false_above
        return float(true_above + (count - above) * (true - true_above) / (true + false - above)) / count


def ranked_terms(scores: np.ndarray, truth: sparse.csr_array) -> list[Ranked]:
    """One `Ranked` for each column of genes-by-terms scores and annotations."""
    members = sparse.csr_array(truth.T)
    terms = np.arange(scores.shape[1]).repeat(np.diff(members.indptr))
    positives = np.split(scores[members.indices, terms], members.indptr[1:-1])
    return [
        Ranked(np.sort(own), column) for own, column in zip(positives, sorted_columns(scores), strict=False)
    ]


def mean_ap(scores: np.ndarray, truth: sparse.csr_array) -> float:
    """Average precision, averaged over the terms that have positives and negatives."""
    values = [term.ap() for term in ranked_terms(scores, truth) if term.measurable]
    return float(np.mean(values)) if values else np.nan


def term_metrics(
    scores: np.ndarray, truth: sparse.csr_array, groups: np.ndarray | None = None
) -> pd.DataFrame:
    """A row for each term: positives, auc and ap with 95% intervals, and precision at `TOP_COUNTS`.

    Args:
        scores: Genes by terms.
        truth: Genes by terms.
        groups: Each gene's homolog group. Group-mates stand or fall together, so an interval counts
            them as one observation.
    """
    return _table(ranked_terms(scores, truth), truth, groups)


def measure(
    scores: np.ndarray, truth: sparse.csr_array, groups: np.ndarray | None = None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """What `term_metrics` gives, and its means over terms with Fmax and the mean PR and ROC curves."""
    ranked = ranked_terms(scores, truth)
    table = _table(ranked, truth, groups)
    return table, _means(table, truth) | {"fmax": fmax(scores, truth)} | _mean_curves(ranked)


def _table(ranked: list[Ranked], truth: sparse.csr_array, groups: np.ndarray | None) -> pd.DataFrame:
    import pandas as pd

    names = ["auc", "ap", *(f"precision_at_{count}" for count in TOP_COUNTS)]
    rows = [
        [term.auc(), term.ap(), *map(term.precision_at, TOP_COUNTS)]
        if term.measurable
        else [np.nan] * len(names)
        for term in ranked
    ]
    table = pd.DataFrame(rows, columns=names)
    genes, terms = truth.nonzero()
    table.insert(0, "positives", np.bincount(terms, minlength=len(table)))
    units = sparse.csr_array(
        (np.ones(len(genes)), (terms, genes if groups is None else groups[genes])),
        shape=(len(table), truth.shape[0] if groups is None else groups.max() + 1),
    )
    observations = np.clip(truth.shape[0] - table["positives"], 1, np.maximum(np.diff(units.indptr), 1))
    for name in ("auc", "ap"):
        table[f"{name}_low"], table[f"{name}_high"] = wilson_interval(table[name], observations)
    return table


def _means(table: pd.DataFrame, truth: sparse.csr_array) -> dict[str, Any]:
    table = table.dropna()
    independent = _independent_terms(truth[:, table.index])
    summary: dict[str, Any] = {}
    for name in ("auc", "ap"):
        errors = (table[f"{name}_high"] - table[f"{name}_low"]) / (2 * _Z95)
        summary[name] = _mean_with_interval(table[name].to_numpy(), errors.to_numpy(), independent)
    for count in TOP_COUNTS:
        shares = table[f"precision_at_{count}"].to_numpy()
        errors = np.sqrt(shares * (1 - shares) / count)
        summary[f"precision_at_{count}"] = _mean_with_interval(shares, errors, independent)
    return summary


def _mean_curves(ranked: list[Ranked]) -> dict[str, Any]:
    precisions, true_rates = [], []
    for term in ranked:
        if term.measurable:
            found = np.maximum(np.ceil(_RECALLS * len(term.positives) - 1e-9).astype(int), 1)
            precisions.append(term.precisions()[-found])
            true_rates.append(_true_rates(term))
    return {
        "pr": {"recall": _RECALLS.tolist(), "precision": np.mean(precisions, axis=0).tolist()},
        "roc": {"fpr": _FALSE_RATES.tolist(), "tpr": np.mean(true_rates, axis=0).tolist()},
    }


def fmax(scores: np.ndarray, truth: sparse.csr_array) -> float:
    """The best F1 of precision and recall averaged over genes, as in CAFA (Radivojac et al. 2013).

    Genes with none of the terms are left out. The cuts are percentiles of the true pairs' scores.
    """
    annotated, (genes, terms) = np.diff(truth.indptr) > 0, truth.nonzero()
    true_scores = scores[genes, terms]
    cuts = np.unique(np.quantile(true_scores, np.linspace(0, 1, _FMAX_THRESHOLDS), method="lower"))
    all_pairs = histograms(scores, cuts)[0]
    true_pairs = np.zeros_like(all_pairs)
    np.add.at(true_pairs, (genes, np.searchsorted(cuts, true_scores, "right")), 1)
    called, right = (counts[annotated, :0:-1].cumsum(axis=1) for counts in (all_pairs, true_pairs))
    precision = (right / np.maximum(called, 1)).sum(axis=0) / (called > 0).sum(axis=0)
    recall = (right / right[:, -1:]).mean(axis=0)
    return float(np.max(2 * precision * recall / (precision + recall)))


def _true_rates(term: Ranked) -> np.ndarray:
    """The ROC curve at `_FALSE_RATES`; it runs straight through ties."""
    cuts = np.unique(term.positives)[::-1]
    true, false = np.stack([term.calls(cuts, "right"), term.calls(cuts)], axis=-1).reshape(2, -1)
    return np.interp(_FALSE_RATES, false / term.negatives, true / len(term.positives), left=0)


def wilson_interval(share: Any, observations: Any) -> tuple[Any, Any]:
    """The ends of the 95% interval of a share (Wilson 1927); the arguments may be arrays."""
    slack = _Z95**2 / observations
    reach = np.sqrt(slack * share * (1 - share) + slack**2 / 4)
    low, high = ((share + slack / 2 + sign * reach) / (1 + slack) for sign in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)


def _independent_terms(truth: sparse.csr_array) -> float:
    """The effective number of terms (Kish 1965), with the cosine of two terms' genes as their correlation.

    >>> _independent_terms(sparse.csr_array([[1, 1], [0, 0]])), _independent_terms(sparse.eye_array(2))
    (1.0, 2.0)
    """
    members = truth.astype(float)
    total = members @ members.sum(axis=0) ** -0.5
    return float(truth.shape[1] ** 2 / (total @ total))


def _mean_with_interval(values: np.ndarray, errors: np.ndarray, independent: float) -> dict[str, float]:
    """The spread between terms sets the interval, unless the terms' own errors are larger."""
    mean = float(values.mean())
    reach = _Z95 * float(np.sqrt(max(values.var(), np.mean(errors**2)) / independent))
    return {"mean": mean, "low": max(mean - reach, 0.0), "high": min(mean + reach, 1.0)}
