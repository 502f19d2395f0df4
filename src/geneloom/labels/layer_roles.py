"""What kind of evidence a layer is, told from the edges of its metapath."""

from geneloom.graph.metapath import Metapath
from geneloom.graph.schema import ANNOTATED_WITH, EDGES, HOMOLOG_OF, IN_GROUP
from geneloom.ml.function.bases import FAMILY

_HOMOLOGY = {HOMOLOG_OF.type, IN_GROUP.type}


def is_homology(path: Metapath) -> bool:
    """Whether a layer only says which genes are homologs."""
    return all(hop.edge.name in _HOMOLOGY for hop in path.hops)


def is_borrowed(path: Metapath) -> bool:
    """Whether a layer takes its links from the genes' homologs, so that group-mates share them."""
    return any(hop.edge.name in _HOMOLOGY for hop in path.hops) and not is_homology(path)


def basis(path: Metapath) -> str:
    """One of `BASES`. A layer that passes through homologs rests on what links those."""
    bases = (EDGES[hop.edge.name].basis for hop in path.hops if hop.edge.name != ANNOTATED_WITH.type)
    return next((each for each in bases if each != FAMILY), FAMILY)


def uses_annotations(path: Metapath, species: str) -> bool:
    """Whether a layer passes through the annotations of a reference species."""
    return any(
        hop.edge.name == ANNOTATED_WITH.type
        and ("species", species) in (*hop.start.filters, *hop.end.filters)
        for hop in path.hops
    )
