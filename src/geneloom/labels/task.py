"""From the exported tables to what a function model sees: the terms, the labels and the evidence."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.config import Config, Function
from geneloom.errors import StudyError
from geneloom.labels.ontology import Ontology, incidence
from geneloom.ml.function.inputs import Evidence, Holdout, Labels
from geneloom.ml.layer import Layer
from geneloom.progress import say

NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Task:
    """A study's question, and the same question as it stood earlier if the study has a holdout in time."""

    evidence: Evidence
    labels: Labels
    holdout: Holdout | None
    term_names: dict[str, str]


def build_task(
    config: Config,
    tables: Mapping[str, pd.DataFrame],
    layers: dict[str, Layer],
    terms: Sequence[str] | None = None,
) -> Task:
    """Assemble a task from what the layers stage exported; `terms` overrides the study's choice."""
    settings = config.function
    gene_table, annotations = tables["genes"], tables["annotations"]
    genes, ontology = pd.Index(gene_table["gene"]), Ontology(tables["terms"], settings.unknown)
    homologs = tables["homologs"]

    def learning_from(taught: pd.DataFrame, which: str) -> tuple[Evidence, Labels]:
        every = ontology.annotated(taught, genes)
        known = every.sum(axis=1) > 0
        if not known.any():
            raise StudyError(f"No gene of {config.target} has a known function to learn from. {which}")
        chosen = _choose(settings, ontology, every.sum(axis=0), int(known.sum()), terms or settings.terms)
        lineage = ontology.lineage[chosen][:, chosen]
        transfers = _transfers(config, homologs, taught, genes, ontology, chosen)
        if not layers and not transfers:
            raise StudyError(
                "No layer links any genes, so there is no evidence to predict from. Add a source."
            )
        evidence = Evidence(
            genes=genes.to_numpy(str),
            terms=ontology.terms[chosen].to_numpy(str),
            parents=sparse.csr_array(sparse.triu(lineage, 1) + sparse.tril(lineage, -1)),
            groups=gene_table["group"].to_numpy(),
            layers=layers,
            transfers=transfers,
        )
        return evidence, Labels(every[:, chosen], known)

    if settings.linked_only:
        linked = np.any([layer.linked for layer in layers.values()], axis=0)
        annotations = annotations[~annotations["gene"].isin(genes[~linked])]
    taught = training_annotations(config, annotations)
    evidence, labels = learning_from(taught, "Give the study an annotations source for that species.")
    earlier = taught
    if settings.holdout_after:
        earlier = taught[~(taught["date"] > settings.holdout_after.isoformat()).fillna(False)]
    later = annotations.drop(earlier.index)
    trusted = later["evidence"].fillna("").isin(["", *settings.holdout_evidence])
    later = later[trusted & (later["species"] == config.target)]

    holdout = None
    if not later.empty:
        same = len(earlier) == len(taught)
        then = (evidence, labels) if same else learning_from(earlier, "Give a later holdout_after.")
        matrix = ontology.annotated(later, genes)
        scored = ontology.positions(then[0].terms.tolist())
        stated = incidence(later["gene"], later["term"], genes, ontology.terms[scored])
        holdout = Holdout(*then, later=matrix[:, scored], stated=stated)
    elif settings.holdout_after or len(taught) < len(annotations):
        say("There is no holdout in time: no annotation is both later and of a code in holdout_evidence.")
    names = ontology.names[ontology.positions(evidence.terms.tolist())]
    return Task(evidence, labels, holdout, dict(zip(evidence.terms.tolist(), names, strict=True)))


def training_annotations(config: Config, annotations: pd.DataFrame) -> pd.DataFrame:
    """The annotations that predictions are made from: all but those of a source marked `later`."""
    return annotations[~annotations["source"].isin(config.later_sources)]


def _choose(
    settings: Function, ontology: Ontology, sizes: np.ndarray, known: int, named: Sequence[str] | None
) -> np.ndarray:
    if named:
        chosen = pd.unique(ontology.positions(named))
        for term in ontology.terms[chosen[sizes[chosen] == 0]]:
            raise StudyError(f"The term {term} has no genes of known function to learn from. Leave it out.")
        return chosen
    # A term that nearly all known genes have, such as the root of an ontology, tells no gene from another.
    fits = (sizes >= settings.min_genes) & (sizes <= (settings.max_genes or NEARLY_ALL * known))
    if settings.level:
        fits &= ontology.levels() == settings.level
    if not fits.any():
        raise StudyError(
            f"No term has {settings.min_genes} or more genes and fits [function]; the largest has "
            f"{sizes.max()}. Lower min_genes, or name the terms."
        )
    return np.array(sorted(np.flatnonzero(fits), key=lambda term: _natural(ontology.terms[term])))


def _natural(term: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", term))]


def _transfers(
    config: Config,
    homologs: pd.DataFrame,
    annotations: pd.DataFrame,
    genes: pd.Index,
    ontology: Ontology,
    chosen: np.ndarray,
) -> dict[str, sparse.csr_array]:
    """For each reference species, the share of a gene's annotated homologs that carry each term."""
    transfers = {}
    for species, theirs in annotations[annotations["species"] != config.target].groupby("species"):
        reference = pd.Index(theirs["gene"].unique())
        labels = ontology.annotated(theirs, reference)
        links = incidence(homologs["gene"], homologs["homolog"], genes, reference).astype(np.float32)
        voters = np.maximum(links @ (labels.sum(axis=1) > 0), 1)
        shares = sparse.diags_array(1 / voters) @ links @ labels[:, chosen].astype(np.float32)
        transfers[f"{species}_annotations"] = sparse.csr_array(shares, dtype=np.float32)
    return transfers
