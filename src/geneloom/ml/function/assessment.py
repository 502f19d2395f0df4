"""One model on one branch: its scores, their figures, and the pairs to list."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.errors import InputError
from geneloom.ml.function import doubts, listing
from geneloom.ml.function.evaluation.against_baselines import against_baselines, layer_worth
from geneloom.ml.function.evaluation.baselines import Degree, NormalisedLayer
from geneloom.ml.function.evaluation.calibration import paper_cuts
from geneloom.ml.function.evaluation.folds import SPLITS, held_out_masks
from geneloom.ml.function.evaluation.holdout import holdout_summary, new_annotations
from geneloom.ml.function.evaluation.metrics import mean_ap
from geneloom.ml.function.evaluation.precision import Precision, later_shift
from geneloom.ml.function.evaluation.scoring import cross_validate
from geneloom.ml.function.extension import Extension, extend
from geneloom.ml.function.inputs import Branch, Labels, Scored
from geneloom.ml.function.models import build_model
from geneloom.ml.function.reasons import reasons
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.parallel import meanwhile

_GENES_AT_ONCE = 2048


@dataclass(frozen=True)
class Procedure:
    """How a branch is assessed.

    Attributes:
        model: A name in `MODELS`.
        split: "group" or "gene". Both are measured; this one gives the known genes' stored scores.
        device: Where the model trains, if it has a choice.
    """

    model: str = "loom"
    folds: int = 5
    split: str = "group"
    seed: int = 0
    device: str = "auto"


class Assessment:
    """Cross-validates on construction; all else is worked out when it is first asked for.

    Attributes:
        wanted: The positions of the terms to give results for.
    """

    def __init__(self, branch: Branch, procedure: Procedure, description: str = "") -> None:
        self.branch, self.procedure = branch, procedure
        evidence, labels, seed = branch.evidence, branch.labels, procedure.seed
        self.wanted = np.arange(len(evidence.terms)) if branch.named is None else branch.named
        _refuse_unmeasurable(labels.of_terms(self.wanted))
        self._specific = np.flatnonzero(~listing.headings(labels, evidence.parents))
        self._listed = self._specific if branch.named is None else branch.named
        # The study as it stood earlier goes first and is let go, so the two are never in memory together.
        past = branch.holdout and branch.holdout.past
        in_time = self._test_in_time(self._assess_past(past)) if past else None
        model = build_model(procedure.model, evidence, seed=seed, device=procedure.device)
        self._validation = cross_validate(
            model,
            evidence,
            labels,
            folds=procedure.folds,
            split=procedure.split,
            seed=seed,
            description=" ".join(
                filter(None, ["Fitting", procedure.model, branch.name and f"to {branch.name}", description])
            ),
        )
        self._holdout, self._later = in_time or self._test_in_time(self)

    @cached_property
    def scored(self) -> Scored:
        """All genes by the wanted terms."""
        scored = self._validation.scored
        return Scored(self._only_wanted(scored.scores), self._only_wanted(scored.steps), scored.sources)

    @property
    def extension_scores(self) -> np.ndarray:
        """All genes by the wanted terms, with each gene's own other annotations as evidence."""
        return self._only_wanted(self._extension.scores)

    @property
    def has_evidence(self) -> np.ndarray:
        """For each gene, whether any known gene or annotated homolog reaches it."""
        return self._precision.amounts > 0

    def figures(self) -> tuple[dict[str, Any], pd.DataFrame]:
        """This branch's part of evaluation.json, and of metrics.tsv."""
        procedure, validation = self.procedure, self._validation
        evidence, labels = (
            self.branch.evidence.of_terms(self.wanted),
            self.branch.labels.of_terms(self.wanted),
        )
        splits = sorted(SPLITS, key=lambda name: name != procedure.split)
        measured = splits if validation.splits_differ else splits[:1]
        masks = {name: held_out_masks(validation.folds[name], labels) for name in measured}
        held_out = {name: self._only_wanted(validation.held_out[name]) for name in measured}
        # These two lines of work share nothing, and neither keeps every core busy.
        with meanwhile(self._own_figures) as own:
            summaries, metrics = against_baselines(
                evidence,
                labels,
                procedure.model,
                held_out,
                masks,
                self._networks,
                procedure.seed,
                procedure.device,
            )
            layers = layer_worth(evidence, labels, self.scored, self._networks, masks[procedure.split])
        linked = labels.known & (self._degree > 0)
        linked_ap = mean_ap(self.scored.scores[linked], labels.matrix[linked])
        figures = {
            "splits": {name: summaries.get(name, summaries[procedure.split]) for name in splits},
            "splits_differ": validation.splits_differ,
            "linked_ap": linked_ap if np.isfinite(linked_ap) else None,
            "layers": layers,
            "holdout": self._holdout,
            "later": self._later,
        }
        return figures | own.result(), metrics

    def predictions(self) -> pd.DataFrame:
        """The listed pairs of unknown genes; genes and terms are positions."""
        evidence, labels = self.branch.evidence, self.branch.labels
        if self._later:
            self._precision.shift_by(self._later["shift"])
        table = self._candidates(~labels.known)
        table = listing.without_implied(table, evidence.parents, "precision")
        genes, terms = table["gene"].to_numpy(), table["term"].to_numpy()
        cuts = paper_cuts(self._validation.held_out[self.procedure.split], labels.matrix[labels.known])
        why = reasons(evidence, labels, self._validation, genes, terms)
        return table.assign(**why, paper_cut=table["score"] >= cuts[terms])

    def extensions(self) -> pd.DataFrame:
        """gene, term, score and held_out_precision of further terms for known genes."""
        labels, extension = self.branch.labels, self._extension
        known, parts = np.flatnonzero(labels.known), []
        for span in spans(len(known), _GENES_AT_ONCE):
            genes = known[span]
            scores = extension.scores[genes][:, self._listed]
            stated = extension.precision(scores)
            excluded = (labels.matrix[genes] + self.branch.negated[genes])[:, self._listed].toarray()
            rows, columns = chosen = np.nonzero((stated >= listing.LISTED) & ~excluded)
            pairs = {"gene": genes[rows], "term": self._listed[columns], "score": scores[chosen]}
            parts.append(pd.DataFrame(pairs | {"held_out_precision": stated[chosen].astype(float).round(4)}))
        return listing.without_implied(pd.concat(parts), self.branch.evidence.parents, "held_out_precision")

    def doubts(self) -> pd.DataFrame:
        """What `doubts.doubted` gives, for the wanted terms."""
        table = doubts.doubted(
            self._probabilities, self.branch.labels, self.branch.evidence.parents, self._specific
        )
        return table[table["term"].isin(self.wanted)]

    def _own_figures(self) -> dict[str, Any]:
        """The figures that need no baseline."""
        branch = self.branch
        return {
            "calibration": self._precision.calibration.reliability(),
            "extension": self._extension.test,
            "doubts": doubts.planted_test(
                self._probabilities,
                branch.labels,
                branch.evidence.parents,
                self._specific,
                self.procedure.seed,
            ),
        }

    @cached_property
    def _precision(self) -> Precision:
        branch = self.branch
        return Precision(
            branch.evidence, branch.labels, self._validation, self._specific, self.procedure.seed
        )

    @cached_property
    def _probabilities(self) -> np.ndarray:
        """All genes by terms, with group-mates as evidence and each gene's own annotations hidden."""
        validation, known = self._validation, self.branch.labels.known
        scores = validation.scored.scores.copy()
        scores[known] = validation.held_out["gene"]
        # Only the scores of a model that tells its contributions are probabilities already.
        return (
            scores if validation.scored.sources else self._precision.held_out(np.arange(len(known)), scores)
        )

    @cached_property
    def _extension(self) -> Extension:
        branch = self.branch
        return extend(
            self._probabilities,
            branch.evidence,
            branch.labels,
            branch.own,
            self._precision.strong_ratio,
            self.procedure.seed,
        )

    @cached_property
    def _networks(self) -> dict[str, NormalisedLayer]:
        return {name: NormalisedLayer(layer) for name, layer in self.branch.evidence.layers.items()}

    @cached_property
    def _degree(self) -> np.ndarray:
        return Degree(list(self._networks.values()), len(self.branch.evidence.genes)).degree

    def _assess_past(self, past: Branch) -> Assessment:
        evidence = replace(past.evidence, embeddings=self.branch.evidence.embeddings)
        return Assessment(replace(past, evidence=evidence), self.procedure, "as it stood earlier")

    def _test_in_time(self, past: Assessment) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
        """What the later annotations say of `past`: the keys `holdout` and `later` of evaluation.json."""
        return self._ranks_of_later_annotations(past), self._fate_of_predictions(past)

    def _ranks_of_later_annotations(self, past: Assessment) -> dict[str, Any] | None:
        holdout = self.branch.holdout
        if not holdout or not holdout.later.nnz:
            return None
        labels = past.branch.labels.of_terms(past.wanted)
        new = new_annotations(labels, holdout.later[:, past.wanted])
        if not new.nnz:
            return None
        stated = sparse.csr_array(holdout.stated[:, past.wanted])
        return holdout_summary(past.scored.scores, past.extension_scores, self._degree, labels, new, stated)

    def _fate_of_predictions(self, past: Assessment) -> dict[str, Any] | None:
        """How the predictions for genes that were annotated later fared, and the shift that this teaches."""
        holdout = self.branch.holdout
        if not holdout or not holdout.confirmed.known.any():
            return None
        table = past._candidates(holdout.confirmed.known & ~past.branch.labels.known, past._specific)
        table = table[table["precision"] >= listing.LISTED]
        if table.empty:
            return None
        genes, stated = table["gene"].to_numpy(), table["precision"].to_numpy()
        confirmed = holdout.confirmed.matrix[genes, table["term"].to_numpy()]
        return {
            "genes": len(np.unique(genes)),
            "pairs": len(genes),
            "stated": float(stated.mean()),
            "confirmed": float(confirmed.mean()),
            "shift": later_shift(stated, confirmed, past.branch.evidence.groups[genes]),
        }

    def _candidates(self, among: np.ndarray, terms: np.ndarray | None = None) -> pd.DataFrame:
        genes, terms = np.flatnonzero(among & self.has_evidence), self._listed if terms is None else terms
        scores = self._validation.scored.scores
        return listing.candidates(scores, self._precision, genes, terms, self.branch.negated)

    def _only_wanted(self, values: np.ndarray) -> np.ndarray:
        return values if self.branch.named is None else values[..., self.wanted]


def _refuse_unmeasurable(labels: Labels) -> None:
    sizes = labels.matrix.sum(axis=0)
    if not ((sizes > 0) & (sizes < labels.known.sum())).any():
        raise InputError(
            "Every term belongs to all of the annotated genes or to none, so there is nothing to tell apart. "
            "Add genes with other functions to the annotations."
        )
