"""The graph's labels and relationship types: those that the kinds of source declare, and the predictions."""

from __future__ import annotations

from geneloom.sources.annotations import ANNOTATED_WITH, NOT_ANNOTATED_WITH
from geneloom.sources.citations import ARTICLE
from geneloom.sources.domains import HAS_DOMAIN
from geneloom.sources.elements import GENE, HOMOLOG_OF, TERM, Edge, Node
from geneloom.sources.homologs import HOMOLOG_GROUP, IN_GROUP
from geneloom.sources.network import INTERACTS_WITH
from geneloom.sources.positions import NEAR
from geneloom.sources.registry import CLASSES

__all__ = [
    "ANNOTATED_WITH", "ARTICLE", "EDGES", "GENE", "HAS_DOMAIN", "HOMOLOG_GROUP", "HOMOLOG_OF",
    "INTERACTS_WITH", "IN_GROUP", "LOCUS_ORDER_SOURCE", "NEAR", "NODES", "NOT_ANNOTATED_WITH", "PREDICTED",
    "PREDICTIONS_SOURCE", "TERM", "Edge", "Node",
]  # fmt: skip

PREDICTED = Edge(
    "PREDICTED", GENE, TERM, (), ("model", "rank", "score", "precision", "held_out_precision", "basis")
)

EDGES = {edge.type: edge for kind in CLASSES.values() for edge in kind.edge_types}
EDGES[PREDICTED.type] = PREDICTED
NODES = {node.label: node for edge in EDGES.values() for node in (edge.start, edge.end)}

# A study's own source names cannot hold a dot, so these cannot clash with them.
PREDICTIONS_SOURCE = "geneloom.predictions"
LOCUS_ORDER_SOURCE = "geneloom.locus_order"
