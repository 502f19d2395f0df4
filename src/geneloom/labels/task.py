"""From the exported tables to what a function model sees: the terms, the labels and the evidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.graph.metapath import Metapath
from geneloom.labels.layer_roles import basis, is_borrowed, is_homology, uses_annotations
from geneloom.labels.ontology import Ontology, incidence
from geneloom.labels.term_choice import fitting_terms, in_natural_order, named_terms
from geneloom.labels.transfers import homolog_shares, transfer_name, were_copied
from geneloom.ml.function.inputs import Branch, Evidence, Holdout, Labels, OwnAnnotations
from geneloom.ml.layer import Layer
from geneloom.progress import say

_REDATED_CODES = ("IEA", "IBA")
"""GO dates the annotations of these codes anew at each release."""


@dataclass(frozen=True)
class Task:
    """A study's question.

    Attributes:
        branches: One for each branch of GO that has terms to predict; one in all for another ontology.
        left_out: The reference annotations, and any layers through them, that the labels were copied from.
    """

    branches: list[Branch]
    left_out: list[str] = field(default_factory=list)


def training_annotations(config: Config, annotations: pd.DataFrame) -> pd.DataFrame:
    """The annotations that predictions are made from: all but those of a source marked `later`."""
    return annotations[~annotations["source"].isin(config.later_sources)]


def build_task(
    config: Config,
    tables: Mapping[str, pd.DataFrame],
    layers: Mapping[str, Layer],
    paths: Mapping[str, Metapath],
    terms: Sequence[str] | None = None,
    *,
    only_named: bool = False,
    features: Mapping[str, np.ndarray] | None = None,
) -> Task:
    """Assemble a task from what the layers stage exported.

    Args:
        paths: The metapath of each layer.
        terms: The terms to give results for, in place of the study's choice.
        only_named: Learn no terms but those to give results for, where some are named.
        features: Those of `Evidence`.
    """
    builder = BranchBuilder(config, tables, layers, paths, terms, only_named, features)
    settings, annotations = config.function, tables["annotations"]
    taught = training_annotations(config, annotations)
    branches = builder.branches(taught, "Give the study an annotations source for that species.")
    if not (branches[0].evidence.layers or branches[0].evidence.transfers):
        raise StudyError("No layer links any genes, so there is no evidence to predict from. Add a source.")
    earlier = taught
    if settings.holdout_after:
        earlier = taught[~(taught["date"] > settings.holdout_after.isoformat()).fillna(False)]
    later = annotations.drop(earlier.index)
    later = later[later["species"] == config.target]
    trusted = later[later["evidence"].fillna("").isin(["", *settings.holdout_evidence])]
    if trusted.empty and (settings.holdout_after or len(taught) < len(annotations)):
        say("There is no holdout in time: no annotation is both later and of a code in holdout_evidence.")
    if later.empty:
        return Task(branches, builder.left_out)

    by_date = len(earlier) < len(taught)
    # A gene whose only annotation was dated anew would pass for one that was unknown.
    confirming = later[:0] if by_date and later["evidence"].isin(_REDATED_CODES).any() else later
    if trusted.empty and confirming.empty:
        return Task(branches, builder.left_out)
    past = builder.branches(earlier, "Give a later holdout_after.", lenient=True) if by_date else branches
    holdouts = {branch.name: builder.holdout(branch, by_date, trusted, confirming) for branch in past}
    return Task([replace(branch, holdout=holdouts.get(branch.name)) for branch in branches], builder.left_out)


class BranchBuilder:
    """Makes the branches of one study from a set of its annotations."""

    def __init__(
        self,
        config: Config,
        tables: Mapping[str, pd.DataFrame],
        layers: Mapping[str, Layer],
        paths: Mapping[str, Metapath],
        terms: Sequence[str] | None,
        only_named: bool = False,
        features: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self._features = features or {}
        self._config, self._tables, self._only_named = config, tables, only_named
        self._named = terms or config.function.terms
        self._genes = pd.Index(tables["genes"]["gene"])
        self._ontology = Ontology(tables["terms"], config.function.unknown)

        taught = training_annotations(config, tables["annotations"])
        labels = self._ontology.annotated(taught, self._genes)
        self._branch_of = self._ontology.branches(labels)
        self.left_out: list[str] = []
        for species, shares in self._shares(taught).items():
            if were_copied(labels, labels.sum(axis=1) > 0, shares):
                through = [name for name in layers if uses_annotations(paths[name], species)]
                self.left_out += [transfer_name(species), *through]
                say(
                    f"The annotations of {config.target} were transferred from those of {species}: they "
                    "agree, and hardly any unknown gene has an annotated homolog. Those would give each "
                    "held-out gene its own answer, so they are no evidence here."
                )
        self._layers = {name: layer for name, layer in layers.items() if name not in self.left_out}
        self._homology = tuple(name for name in self._layers if is_homology(paths[name]))
        self._borrowed = tuple(name for name in self._layers if is_borrowed(paths[name]))
        self._bases = {name: basis(paths[name]) for name in self._layers}

    def branches(self, taught: pd.DataFrame, remedy: str, lenient: bool = False) -> list[Branch]:
        """The branches that `taught` gives; `lenient` passes over named terms that have no genes in it."""
        settings, ontology = self._config.function, self._ontology
        direct = ontology.direct(taught, self._genes)
        every = direct @ ontology.lineage
        if not every.nnz:
            raise StudyError(f"No gene of {self._config.target} has a known function to learn from. {remedy}")
        sizes = every.sum(axis=0)
        shares = {transfer_name(species): its for species, its in self._shares(taught).items()}
        shares = {name: its for name, its in shares.items() if name not in self.left_out}
        named, standing = (
            named_terms(names or [], ontology, sizes + lenient) for names in (self._named, settings.terms)
        )
        named, standing = named[sizes[named] > 0], standing[sizes[standing] > 0]
        negations = training_annotations(self._config, self._tables["negations"])
        negated = (
            incidence(negations["gene"], negations["term"], self._genes, ontology.terms) @ ontology.lineage.T
        )

        branches = []
        for name in sorted(set(self._branch_of)):
            within = self._branch_of == name
            known = direct[:, within].sum(axis=1) > 0
            fitting = fitting_terms(settings, ontology, sizes * within, int(known.sum()))
            wanted = named[within[named]] if self._named else in_natural_order(fitting, ontology)
            if not len(wanted):
                continue
            others = np.concatenate([fitting, standing[within[standing]], wanted])
            learnt = wanted if self._only_named else in_natural_order(others, ontology)
            lineage = ontology.lineage[learnt][:, learnt]
            evidence = Evidence(
                genes=self._genes.to_numpy(str),
                terms=ontology.terms[learnt].to_numpy(str),
                parents=sparse.csr_array(sparse.triu(lineage, 1) + sparse.tril(lineage, -1)),
                groups=self._tables["genes"]["group"].to_numpy(),
                layers=self._layers,
                transfers={source: its[:, learnt] for source, its in shares.items()},
                features=self._features,
                bases=self._bases,
                homology=self._homology,
                borrowed=self._borrowed,
            )
            branches.append(
                Branch(
                    name,
                    evidence,
                    Labels(every[:, learnt], known),
                    OwnAnnotations(direct, ontology.lineage, learnt),
                    negated=sparse.csr_array(negated[:, learnt]),
                    named=pd.Index(learnt).get_indexer(wanted) if self._named else None,
                )
            )
        if not branches:
            raise StudyError(
                f"No term has {settings.min_genes} or more genes and fits [function]; the largest has "
                f"{sizes.max()}. Lower min_genes, or name the terms."
            )
        return branches

    def holdout(self, then: Branch, refit: bool, trusted: pd.DataFrame, confirming: pd.DataFrame) -> Holdout:
        """A branch as it stood earlier, with the later annotations that test it and that confirm it."""
        ontology, genes, scored = self._ontology, self._genes, then.own.scored
        confirmed = ontology.direct(confirming, genes)
        return Holdout(
            past=then if refit else None,
            later=ontology.annotated(trusted, genes)[:, scored],
            stated=ontology.direct(trusted, genes)[:, scored],
            confirmed=Labels(
                (confirmed @ ontology.lineage)[:, scored],
                confirmed[:, self._branch_of == then.name].sum(axis=1) > 0,
            ),
        )

    def _shares(self, taught: pd.DataFrame) -> dict[str, sparse.csr_array]:
        references = taught[taught["species"] != self._config.target].groupby("species")
        return {
            str(species): homolog_shares(self._tables["homologs"], theirs, self._genes, self._ontology)
            for species, theirs in references
        }
