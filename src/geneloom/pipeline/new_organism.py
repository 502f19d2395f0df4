"""The evaluate stage for a new organism, from what the layers stage exported of it and its references."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.labels.layer_roles import basis
from geneloom.labels.new_organism import is_own, paths_to_references, reference_species
from geneloom.labels.task import BranchBuilder, Task, training_annotations
from geneloom.labels.transfers import transfer_name
from geneloom.ml.function.assessment import Procedure
from geneloom.ml.function.bases import FAMILY
from geneloom.ml.function.transfer.assessment import NewOrganism, TransferAssessment
from geneloom.ml.function.transfer.species import Queries, References
from geneloom.ml.layer import Layer
from geneloom.ml.sequence.kernel_ridge import kernel_features
from geneloom.pipeline.evaluate import write_evaluation
from geneloom.store.names import reference_layer_file
from geneloom.store.proteins import read_protein_vectors
from geneloom.store.tables import Tables, layer_names, read_layers, read_metapaths

# Twice as many changed average precision by under 1%, from yeast to Arabidopsis and to E. coli.
_LANDMARKS = 2048
# A difference in median identity, or in the share with a homolog, beyond which the report warns.
_UNLIKE_DISTANCE = 0.15


def evaluate_new_organism(
    config: Config, tables: Tables, terms: Sequence[str] | None, procedure: Procedure, out: Path
) -> None:
    """Write the files of the evaluate stage into `out`."""
    species, genes = reference_species(config), tables["references"]
    # The references' genes choose the terms and give the labels, as a target's would.
    pooled = " and ".join(species)
    taught = training_annotations(config, tables["annotations"])
    taught = taught[taught["species"].isin(species)].assign(species=pooled)
    theirs = {"genes": genes.assign(group=0), "annotations": taught}
    theirs |= {name: tables[name] for name in ("terms", "negations")}
    # A term that nearly all known genes have is scored too, since none of the target's genes has it yet.
    settings = config.function.model_copy(update={"max_genes": config.function.max_genes or len(genes)})
    builder = BranchBuilder(
        config.model_copy(update={"target": pooled, "function": settings}), theirs, {}, {}, terms
    )
    branches = builder.branches(taught, "Check the references' annotations.")

    organism, procedure = _read(config, tables), replace(procedure, model="transfer", split="gene")
    assessments = [TransferAssessment(organism, branch, procedure) for branch in branches]
    task = Task([assessment.branch for assessment in assessments])
    account = _account(
        config.target, species, assessments[0], procedure.folds, organism.proteins.features is not None
    )
    write_evaluation(task, procedure, assessments, out, account)


def _read(config: Config, tables: Tables) -> NewOrganism:
    out, genes, references = tables.out, tables["genes"], tables["references"]
    ours, theirs = pd.Index(genes["gene"]), pd.Index(references["gene"])
    every = read_metapaths(out, config.target)
    paths = {name: every[name] for name in layer_names(out, without=config.function.without)}
    used = paths_to_references(paths, reference_species(config))

    embedding = ""
    features: Sequence[np.ndarray | None] = [None, None]
    for name, vectors in read_protein_vectors(out, ours.append(theirs), used).items():
        embedding, features = name, np.split(kernel_features(vectors, _LANDMARKS), [len(ours)])
    own = [name for name in used if is_own(paths[name])]
    networks = {
        name: _among(Layer.load(reference_layer_file(out, name)), theirs)
        for name in used
        if name not in (*own, embedding)
    }
    alignments = tables["alignments"]
    turned = alignments.rename(columns={"gene": "homolog", "homolog": "gene"})
    hits = _hits(alignments, ours, theirs)
    if hits.empty and not embedding:
        raise StudyError(f"No protein of {config.target} aligns with a reference's. Add a closer reference.")
    species = references["species"].map(transfer_name).to_numpy(str)
    return NewOrganism(
        genes=ours.to_numpy(str),
        groups=genes["group"].to_numpy(),
        proteins=Queries(genes["sequenced"].to_numpy(), hits, features[0]),
        layers=read_layers(out, own),
        references=References(species, networks, features[1], embedding),
        reference_proteins=Queries(
            references["sequenced"].to_numpy(),
            _hits(pd.concat([alignments, turned]), theirs, theirs),
            features[1],
        ),
        bases={name: basis(paths[name]) for name in used} | dict.fromkeys(species.tolist(), FAMILY),
    )


def _hits(alignments: pd.DataFrame, queries: pd.Index, subjects: pd.Index) -> pd.DataFrame:
    hits = alignments[["bits", "identity"]].assign(
        query=queries.get_indexer(alignments["gene"]), subject=subjects.get_indexer(alignments["homolog"])
    )
    return hits[(hits["query"] >= 0) & (hits["subject"] >= 0)]


def _among(layer: Layer, genes: pd.Index) -> Layer:
    """One species' layer as a layer of all the references' genes."""
    count = len(layer.genes)
    places = genes.get_indexer(layer.genes).astype(np.int32), np.arange(count, dtype=np.int32)
    placing = sparse.csr_array((np.ones(count, np.float32), places), (len(genes), count))
    factors = list(layer.factors)
    factors[0] = sparse.csr_array(placing @ factors[0])
    factors[-1] = sparse.csr_array(factors[-1] @ placing.T)
    ids = genes.to_numpy(str)
    return replace(layer, factors=tuple(factors), labels=(ids, *layer.labels[1:-1], ids))


def _account(
    target: str, references: list[str], assessment: TransferAssessment, folds: int, embedded: bool
) -> dict[str, Any]:
    """What the estimates rest on, in figures and in the report's words."""
    own = _distance(assessment.identities[assessment.has_evidence])
    stand_ins, count = _distance(assessment.stand_ins.identities), len(assessment.stand_ins.genes)
    named = " and ".join(references)

    def described(distance: dict[str, float]) -> str:
        identity = f" (median identity {distance['median_identity']:.0%})"
        return f"{distance['with_homolog']:.0%} have an annotated homolog" + identity * (
            distance["with_homolog"] > 0
        )

    return {
        "references": references,
        "held_out": count,
        "own": own,
        "stand_ins": stand_ins,
        "statement": (
            f"No gene of {target} is annotated, so no figure here was measured on it. The figures come from "
            f"{count:,} held-out genes of {named}, chosen to be at a like evolutionary distance from the "
            f"other annotated genes. Of those, {described(stand_ins)}; of the proteins of {target}, "
            f"{described(own)}.{distance_warning(own, stand_ins)} Each precision is that of held-out genes "
            "with a like score and as close a homolog, lowered because two species share less than the genes "
            f"of one do. Only functions that are known in {named} can be predicted, and some of those may "
            f"not exist in {target}."
        ),
        "methods": (
            f"Annotations were transferred from {named} by protein sequence. Each protein was scored by the "
            "annotations and network neighbours of its homologs, which were found by Smith-Waterman alignment"
            + (", and by a kernel ridge regression on ESM-2 embeddings" if embedded else "")
            + f". Accuracy and precision were estimated on {count:,} reference genes, held out in {folds} "
            "folds and sampled to match the identities of the organism's best annotated homologs."
        ),
    }


def distance_warning(own: dict[str, float], stand_ins: dict[str, float]) -> str:
    """A sentence, after a space, if the references had too few genes at the organism's distance."""
    gaps = [stand_ins["with_homolog"] - own["with_homolog"]]
    if own["with_homolog"] and stand_ins["with_homolog"]:
        gaps.append(stand_ins["median_identity"] - own["median_identity"])
    gap = max(gaps, key=abs)
    if abs(gap) <= _UNLIKE_DISTANCE:
        return ""
    place, error = ("closer to", "high") if gap > 0 else ("further from", "low")
    return (
        f" The match is poor: the held-out genes are {place} annotated genes, so the average precision is "
        f"probably too {error}."
    )


def _distance(identities: np.ndarray) -> dict[str, float]:
    found = identities[identities > 0]
    return {
        "with_homolog": len(found) / len(identities),
        "median_identity": float(np.median(found)) if len(found) else 0.0,
    }
