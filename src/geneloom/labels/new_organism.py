"""A study of a new organism: a target with proteins and no annotations, beside reference species."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from geneloom.config import Config
from geneloom.graph.metapath import Hop, Metapath, Step
from geneloom.graph.schema import GENE, HOMOLOG_OF
from geneloom.labels.layer_roles import is_borrowed, is_homology
from geneloom.sources.proteins import RESEMBLES


def reference_species(config: Config) -> list[str]:
    """The species with both proteins and annotations, if the study is of a new organism; else none."""

    def species_of(sources: Iterable) -> set[str]:
        return {source.species or config.target for source in sources}

    sequenced = species_of(config.sources_of("proteins").values())
    annotated = species_of(source for source in config.sources_of("annotations").values() if not source.later)
    is_new = config.target in sequenced and config.target not in annotated
    return sorted(sequenced & annotated) if is_new else []


def within_reference(path: Metapath) -> tuple[str, Metapath] | None:
    """For a layer that is borrowed from another species: that species, and the path among its genes."""
    first, *inner, last = path.hops if len(path.hops) > 2 else [path.hops[0]] * 2
    species = dict(first.end.filters).get("species")
    through_homologs = first.edge.name == last.edge.name == HOMOLOG_OF.type
    if inner and through_homologs and species and first.end == last.start:
        return species, Metapath(tuple(inner))
    return None


def is_embedding(path: Metapath) -> bool:
    """Whether a layer links the genes whose proteins have like embeddings."""
    return [hop.edge.name for hop in path.hops] == [RESEMBLES.type]


def is_own(path: Metapath) -> bool:
    """Whether a layer holds what was measured in the target itself, apart from its sequences."""
    return not (is_borrowed(path) or is_homology(path) or is_embedding(path))


def paths_to_references(paths: Mapping[str, Metapath], references: Iterable[str]) -> dict[str, Metapath]:
    """For each layer that a new organism learns from, its way from a gene to a reference's gene."""
    gene, references = Step(GENE.label), set(references)
    found = {}
    for name, path in paths.items():
        if is_embedding(path):
            found[name] = Metapath((Hop(gene, Step(RESEMBLES.type), gene, 1),))
        elif is_own(path):
            found[name] = Metapath((*path.hops, Hop(path.hops[-1].end, Step(HOMOLOG_OF.type), gene, 1)))
        elif (inner := within_reference(path)) and inner[0] in references:
            found[name] = Metapath(path.hops[:-1])
    return found
