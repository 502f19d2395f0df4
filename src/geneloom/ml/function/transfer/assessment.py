"""A new organism's scores for one branch, their figures, and the pairs to list."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from geneloom.errors import InputError
from geneloom.ml.function import listing
from geneloom.ml.function.assessment import Procedure
from geneloom.ml.function.evaluation.calibration import Calibration, paper_cuts
from geneloom.ml.function.evaluation.metrics import mean_ap, measure
from geneloom.ml.function.inputs import Branch, Labels, Scored
from geneloom.ml.function.pair_regression import log_odds
from geneloom.ml.function.reasons import contributed
from geneloom.ml.function.transfer.distance import best_identities, hold_out
from geneloom.ml.function.transfer.model import TransferModel
from geneloom.ml.function.transfer.own_layers import with_own_layers
from geneloom.ml.function.transfer.species import Queries, References
from geneloom.ml.layer import Layer

# Genes of one genome share its biology and its curators; two species do not. From yeast to Arabidopsis and to
# E. coli, the log-odds that a prediction was annotated were this much below those of held-out yeast genes.
_SPECIES_GAP = 0.8
# Most homologs were this identical there. The gap is taken to close from here to full identity.
_GAP_IDENTITY = 0.35
# However high their scores, no class of those predictions was annotated more often than this.
_MAX_DISTANT_PRECISION = 0.9


@dataclass(frozen=True)
class NewOrganism:
    """All that is known of a target with no annotations and of its references, but for their annotations.

    Attributes:
        genes, groups: The target's, as in `Evidence`.
        proteins: The target's, with their hits among the references.
        layers: The target's own, such as its expression.
        reference_proteins: The references', with their hits among each other.
        bases: By layer name, one of `BASES`.
    """

    genes: np.ndarray
    groups: np.ndarray
    proteins: Queries
    layers: Mapping[str, Layer]
    references: References
    reference_proteins: Queries
    bases: Mapping[str, str]


class TransferAssessment:
    """Offers what `Assessment` does. Its figures are of reference genes that stand in for the target's.

    Args:
        source: The branch as the references' genes have it.

    Attributes:
        branch: The same terms for the target's genes, none of which is known.
        identities: For each of these genes, that of its best annotated homolog, or 0.
    """

    def __init__(self, organism: NewOrganism, source: Branch, procedure: Procedure) -> None:
        self._organism, self._source, self._procedure = organism, source, procedure
        labels, evidence, count = source.labels, source.evidence, len(organism.genes)
        self.wanted = np.arange(len(evidence.terms)) if source.named is None else source.named
        nothing = sparse.csr_array((count, len(evidence.terms)), dtype=bool)
        self.branch = replace(
            source,
            evidence=replace(evidence, genes=organism.genes, groups=organism.groups, bases=organism.bases),
            labels=Labels(nothing, np.zeros(count, bool)),
            negated=nothing,
        )
        self.identities = best_identities(organism.proteins, labels.known)
        self.has_evidence = organism.proteins.sequenced & (organism.proteins.features is not None)
        self.has_evidence |= self.identities > 0

        model = TransferModel(organism.references, labels, evidence.parents)
        stand_ins = hold_out(
            model, labels, organism.reference_proteins, self.identities[self.has_evidence], procedure
        )
        self.stand_ins, self._truth = stand_ins, labels.matrix[stand_ins.genes]
        sizes = self._truth[:, self.wanted].sum(axis=0)
        if not ((sizes > 0) & (sizes < len(stand_ins.genes))).any():
            raise InputError("The references have too few annotated proteins to estimate a precision from.")
        self._calibration = Calibration.count(
            stand_ins.scored.scores, self._truth, stand_ins.identities, stand_ins.folds
        )
        scored = model.score(labels, organism.proteins)
        self._scored = with_own_layers(
            scored, organism.layers, organism.groups, evidence.parents, procedure.seed
        )

    @property
    def scored(self) -> Scored:
        """The target's genes by the wanted terms."""
        if self._source.named is None:
            return self._scored
        return Scored(
            self._scored.scores[:, self.wanted], self._scored.steps[..., self.wanted], self._scored.sources
        )

    @property
    def extension_scores(self) -> np.ndarray:
        """The scores, since no gene has annotations of its own."""
        return self.scored.scores

    def held_out(self, genes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Genes by terms: the precision of stand-ins with a like score and as close a homolog."""
        return self._calibration.precision(scores, self.identities[genes])

    def expected(self, genes: np.ndarray, terms: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """For pairs with these held-out precisions, the precision to expect in another species."""
        distance = np.minimum((1 - self.identities[genes]) / (1 - _GAP_IDENTITY), 1)
        lowered = expit(log_odds(held_out.astype(float)) - _SPECIES_GAP * distance)
        return np.minimum(lowered, 1 - (1 - _MAX_DISTANT_PRECISION) * distance)

    def figures(self) -> tuple[dict[str, Any], pd.DataFrame]:
        """This branch's part of evaluation.json, and of metrics.tsv."""
        stand_ins, truth = self.stand_ins, self._truth[:, self.wanted]
        frequencies = np.broadcast_to(self._source.labels.matrix.mean(axis=0), stand_ins.by_alignment.shape)
        methods = {
            self._procedure.model: stand_ins.scored.scores,
            "term-frequency": frequencies,
            "alignment-transfer": stand_ins.by_alignment,
        }
        summaries, tables = {}, []
        for name, every in methods.items():
            scores = every[:, self.wanted]
            table, summaries[name] = measure(scores, truth)
            keys = {"split": "gene", "model": name, "term": self._source.evidence.terms[self.wanted]}
            tables.append(pd.DataFrame(keys).join(table))
        figures = {
            "splits": {"gene": summaries, "group": summaries},
            "splits_differ": False,
            "layers": self._layer_worth(),
            "calibration": self._calibration.reliability(),
        }
        return figures | dict.fromkeys(["linked_ap", "holdout", "later", "extension", "doubts"]), pd.concat(
            tables
        )

    def predictions(self) -> pd.DataFrame:
        """The listed pairs; genes and terms are positions."""
        source, scored = self._source, self._scored
        parents = source.evidence.parents
        terms = (
            np.flatnonzero(~listing.headings(source.labels, parents))
            if source.named is None
            else source.named
        )
        table = listing.candidates(
            scored.scores, self, np.flatnonzero(self.has_evidence), terms, self.branch.negated
        )
        table = listing.without_implied(table, parents, "precision")
        genes, terms = table["gene"].to_numpy(), table["term"].to_numpy()
        cuts = paper_cuts(self.stand_ins.scored.scores, self._truth)
        why = contributed(self.branch.evidence, scored, genes, terms)
        return table.assign(**why, mixed_family=False, paper_cut=table["score"] >= cuts[terms])

    def extensions(self) -> pd.DataFrame:
        """No rows, as no gene is known."""
        return _no_rows("score", "held_out_precision")

    def doubts(self) -> pd.DataFrame:
        """No rows, as no gene is known."""
        return _no_rows("score", "doubt", "rival_score").assign(rival=np.zeros(0, int))

    def _layer_worth(self) -> list[dict[str, Any]]:
        """Each source's share of the evidence for the target's likelier pairs, and its worth to stand-ins."""
        scored, held_out = self.scored, self.stand_ins.scored
        truth, summed = (
            self._truth[:, self.wanted],
            held_out.steps.sum(axis=1, dtype=np.int16)[:, self.wanted],
        )
        rows: list[dict[str, Any]] = []
        for source, name in enumerate(scored.sources):
            steps = scored.steps[:, source]
            row: dict[str, Any] = {
                "layer": name,
                "genes": int(steps.any(axis=1).sum()),
                "ap_alone": None,
                "ap_without": None,
            }
            if name in held_out.sources:
                added = held_out.steps[:, source, self.wanted]
                row |= {"ap_alone": mean_ap(added, truth), "ap_without": mean_ap(summed - added, truth)}
            rows.append(row | {"share": float((np.maximum(steps, 0) * scored.scores).sum())})
        total = max(sum(row["share"] for row in rows), 1e-9)
        return [row | {"share": row["share"] / total} for row in rows]


def _no_rows(*figures: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"gene": np.zeros(0, int), "term": np.zeros(0, int), **dict.fromkeys(figures, np.zeros(0))}
    )
