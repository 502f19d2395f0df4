"""The readable paths behind predictions: for `explain`, and as evidence.parquet for the report."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geneloom.config import Config
from geneloom.explain.domain_check import DomainCheck
from geneloom.explain.paths import GraphPath, PathFinder, Search, both_ways
from geneloom.explain.wording import Wording, article_url
from geneloom.files import replacing
from geneloom.graph.metapath import Hop, Metapath, Step
from geneloom.graph.schema import GENE, HOMOLOG_OF
from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.labels.layer_roles import is_borrowed
from geneloom.labels.new_organism import paths_to_references, reference_species
from geneloom.labels.transfers import transfer_name
from geneloom.layer_paths import check_sources, evidence_sources
from geneloom.ml.function.contributions import read_pairs
from geneloom.store.names import CONTRIBUTIONS, EVALUATION, EVIDENCE, PREDICTIONS
from geneloom.store.records import read_evaluation
from geneloom.store.tables import Tables, layer_names, read_metapaths, read_result

if TYPE_CHECKING:
    from geneloom.graph.database import Database

PREDICTIONS_TRACED = 3000
LAYERS_TRACED = 4
PATHS_PER_LAYER = 2
_SPARE_PATHS = 2

Pair = tuple[str, str]
"""A gene and a term."""


@dataclass(frozen=True)
class EvidencePath:
    """A path of the graph from a gene to an annotated gene.

    Attributes:
        text: The path as a sentence.
        url: Where to read its article, if it has a real one.
        nodes: IDs from the gene to the annotated gene, and then the term that this one is annotated with.
        weight: How it ranks among the paths of its layer.
    """

    text: str
    url: str | None
    nodes: list[str]
    weight: float


class Tracer:
    """Finds the paths from genes to the genes that a model knew to have a term.

    Attributes:
        layers: The model's layers, and then the reference species' annotations, each with the species
            that its paths end in and its metapaths.
    """

    def __init__(self, annotation_index: AnnotationIndex, database: Database, out: Path) -> None:
        self._annotation_index, self._database = annotation_index, database
        config = annotation_index.config
        self._finder = PathFinder(database, evidence_sources(config))
        paths = read_metapaths(out, config.target)
        self._borrowed = {name for name, path in paths.items() if is_borrowed(path)}
        paths = {name: paths[name] for name in layer_names(out, without=config.function.without)}
        self.layers: dict[str, tuple[str | None, list[Metapath]]] = {
            name: (config.target, both_ways(path)) for name, path in paths.items()
        }
        if references := reference_species(config):
            self.layers = {
                name: (None, [path]) for name, path in paths_to_references(paths, references).items()
            }
            self._borrowed = set()
        for species in sorted(set(annotation_index.annotations["species"].unique()) - {config.target}):
            hop = Hop(Step(GENE.label), Step(HOMOLOG_OF.type), Step(GENE.label), 0)
            self.layers[transfer_name(species)] = species, [Metapath((hop,))]
        for name in read_evaluation(out).get("left_out", ()) if (out / EVALUATION).exists() else ():
            self.layers.pop(name, None)

    def trace(
        self, wanted: Mapping[str, Iterable[Pair]], limit: int, hidden: Collection[str] = ()
    ) -> dict[tuple[Pair, str], list[EvidencePath]]:
        """Up to `limit` paths, the best first, for each layer of `wanted` and each of its pairs.

        No path ends in a gene of `hidden`, which must hold any gene of a pair that has a known function.
        """
        members: dict[tuple[str, str | None], dict[str, str]] = {}
        found: dict[tuple[Pair, str], list[GraphPath]] = {}
        for layer, pairs in wanted.items():
            species, paths = self.layers[layer]
            genes: dict[str, list[str]] = {}
            for gene, term in pairs:
                genes.setdefault(term, []).append(gene)
                if (term, species) not in members:
                    members[term, species] = self._annotation_index.members(term, species)
            # Group-mates share their homologs' links, so a path to a mate would only repeat the homology.
            group_of = (
                self._annotation_index.gene_table["group"].to_dict()
                if layer in self._borrowed and genes
                else {}
            )
            searches = {}
            for term, starts in genes.items():
                only_group = group_of.get(starts[0]) if len(starts) == 1 else None
                ends = (end for end in members[term, species] if end not in hidden)
                searches[term] = Search(starts, [end for end in ends if group_of.get(end, -1) != only_group])
            for pair, best in self._finder.find(
                paths, searches, limit + _SPARE_PATHS * bool(group_of)
            ).items():
                own_group = group_of.get(pair[0])
                found[pair, layer] = [walk for walk in best if group_of.get(walk.nodes[-1], -1) != own_group][
                    :limit
                ]

        wording = Wording(self._database, (walk for walks in found.values() for walk in walks))
        return {
            (pair, layer): [
                self._path(walk, wording, pair[1], members[pair[1], self.layers[layer][0]][walk.nodes[-1]])
                for walk in walks
            ]
            for (pair, layer), walks in found.items()
        }

    def _path(self, walk: GraphPath, wording: Wording, asked: str, annotated: str) -> EvidencePath:
        name = annotated != asked and self._annotation_index.name(annotated)
        by_experiment = (walk.nodes[-1], annotated) in self._annotation_index.experimental
        text = wording.sentence(walk, f"{annotated} ({name})" if name else annotated, by_experiment)
        url = None if self._annotation_index.config.simulated else article_url(walk)
        return EvidencePath(text, url, [*walk.nodes, annotated], walk.weight)


def write_evidence(config: Config, database: Database, out: Path) -> Path:
    """Store gene, term, layer, text and url of the best paths behind the most precise predictions."""
    top = read_result(out, PREDICTIONS)[:PREDICTIONS_TRACED]
    genes, terms = top["gene"].tolist(), top["term"].tolist()
    annotation_index = AnnotationIndex(config, Tables(out))
    tracer = Tracer(annotation_index, database, out)
    layers_of = dict(zip(zip(genes, terms, strict=True), _strongest(out, top, tracer.layers), strict=True))
    wanted = {layer: [pair for pair, best in layers_of.items() if layer in best] for layer in tracer.layers}
    paths = tracer.trace(wanted, PATHS_PER_LAYER)

    rows = []
    for pair, layers in layers_of.items():
        for layer in [layer for layer in layers if paths[pair, layer]][:LAYERS_TRACED]:
            rows += [(*pair, layer, path.text, path.url) for path in paths[pair, layer]]
    if check_sources(config):
        verdicts = DomainCheck(annotation_index, database).explain(genes, terms)
        rows += [(*pair, "domains", said.text, None) for pair, said in zip(layers_of, verdicts, strict=True)]
    with replacing(out / EVIDENCE) as file:
        columns = ["gene", "term", "layer", "text", "url"]
        pd.DataFrame(rows, columns=columns, dtype="string").to_parquet(file, index=False)
    return out / EVIDENCE


def _strongest(out: Path, predictions: pd.DataFrame, layers: Iterable[str]) -> list[list[str]]:
    """For each prediction, the layers that added most to its score; all, if the model does not tell."""
    path = out / CONTRIBUTIONS
    with np.load(path) as stored:
        genes, terms = (
            pd.Index(stored[f"{axis}s"]).get_indexer(predictions[axis]) for axis in ("gene", "term")
        )
    names, added = read_pairs(path, genes, terms)
    if not names:
        return [list(layers)] * len(predictions)
    order = np.argsort(-added, kind="stable")[:, :LAYERS_TRACED]
    return [[names[i] for i in best if row[i] > 0] for row, best in zip(added, order, strict=True)]
