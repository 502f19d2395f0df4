"""A prediction's evidence for the app: `explain`'s paths, with the kind and the name of each node."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from geneloom.explain.explanation import LayerEvidence, Prediction
from geneloom.explain.tracer import EvidencePath
from geneloom.graph import schema
from geneloom.graph.metapath import Metapath
from geneloom.questions.catalogue import HOMOLOG_OF
from geneloom.questions.search import GeneSummary
from geneloom.results import Results
from geneloom.store.records import read_layer_summaries


@dataclass(frozen=True)
class PathNode:
    """A node on a path: its label in the graph, its ID, and what a person calls it."""

    label: str
    id: str
    name: str


@dataclass(frozen=True)
class NamedPath:
    """A path from the gene to an annotated gene and its term, as a sentence and as nodes."""

    text: str
    url: str | None
    nodes: list[PathNode]


@dataclass(frozen=True)
class LayerPaths:
    """The log-odds that a layer added to the score, if the model tells, and its best paths."""

    layer: str
    added: float | None
    paths: list[NamedPath]


@dataclass(frozen=True)
class NamedExplanation:
    """Why a gene scores as it does for a term. The layer that added most comes first."""

    gene: str
    asked: Prediction
    layers: list[LayerPaths]
    notes: list[str]


def find_evidence(
    results: Results, gene: str, term: str, term_name: Callable[[str], str]
) -> NamedExplanation:
    """For a term that the model did not score, this is the evidence for the nearest above it that it did."""
    profile, notes = results.term(term), []
    scored = {other.term for other in profile.scored_nearby}
    if above := [other for other in profile.ancestors if other.term in scored]:
        notes.append(
            f"The model does not score {profile.term} itself, so this is for {above[-1].term} above it."
        )
    why = results.explain(gene, above[-1].term if above else profile.term)
    assert why.asked
    genes = results.describe({node for layer in why.layers for path in layer.paths for node in path.nodes})
    defined = read_layer_summaries(results.out)

    def named(layer: LayerEvidence) -> LayerPaths:
        hops = (
            Metapath.parse(defined[layer.layer]["path"], why.gene.species).hops
            if layer.layer in defined
            else ()
        )
        labels = [schema.GENE.label, *(hop.end.name for hop in hops)]
        paths = [
            NamedPath(path.text, path.url, _nodes(path, labels, genes, term_name)) for path in layer.paths
        ]
        return LayerPaths(layer.layer, layer.added, paths)

    notes += [*([why.domains.text] if why.domains else []), *why.notes]
    notes += [" ".join(why.low_score.sentences())] if why.low_score else []
    return NamedExplanation(why.gene.id, why.asked, [named(layer) for layer in why.layers], notes)


def _nodes(
    path: EvidencePath, labels: list[str], genes: dict[str, GeneSummary], term_name: Callable[[str], str]
) -> list[PathNode]:
    *walked, term = path.nodes
    # An ID alone does not tell a gene from an article, as Entrez and PubMed both use numbers.
    other = next((label for label in labels if label != schema.GENE.label), schema.GENE.label)
    guessed = [schema.GENE.label if node in genes else other for node in walked]
    kinds = labels if len(labels) == len(walked) and labels == labels[::-1] else guessed
    nodes = [
        PathNode(
            label, node, _gene_name(genes[node]) if label == schema.GENE.label else schema.NODES[label].noun
        )
        for label, node in zip(kinds, walked, strict=True)
    ]
    return [*nodes, PathNode(schema.TERM.label, term, term_name(term))]


def _gene_name(gene: GeneSummary) -> str:
    """Its own names or else its species, since a path shows its homologs already."""
    return gene.species if gene.description.startswith(HOMOLOG_OF) else gene.description or gene.species
