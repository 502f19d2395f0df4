"""How a kind of source declares its nodes and edges, and the few that several kinds share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from geneloom.ml.function.bases import FAMILY, NETWORK


@dataclass(frozen=True)
class Node:
    """A kind of node. Each also has a unique `id`, and `loaded`, true while a source lists it.

    Attributes:
        lists: Those of the properties that collect the values of all sources. The others take the first.
        noun: What a sentence puts before the node's ID.
        caption: The property that a sentence gives in brackets after the ID.
        colour: In Neo4j Browser, as is `diameter`.
    """

    label: str
    properties: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    noun: str = ""
    caption: str | None = None
    colour: str = "#c5ccd4"
    diameter: int = 80


class Crossing(NamedTuple):
    """How a path of evidence crosses an edge.

    Attributes:
        from_gene: Whether it comes from a gene, and not from a node such as an article.
        details: The values of the properties that `Edge.details` names.
        outward: For an edge with `directed: true`, whether the path runs along it; else None.
    """

    from_gene: bool
    details: Sequence[Any]
    outward: bool | None


def verbs(from_gene: str, to_gene: str) -> Callable[[Crossing], str]:
    """The words for an edge between a gene and another node: "is cited in", and then "also cites"."""
    return lambda crossing: from_gene if crossing.from_gene else to_gene


@dataclass(frozen=True)
class Edge:
    """A kind of relationship. Each also has `source`, the name of the source that made it.

    Attributes:
        identity: Properties that tell apart the edges of one source between the same two nodes.
        values: Its other properties. A layer multiplies the `weight` of its edges, 1 where there is none.
        verb: What joins the two nodes in a sentence of evidence. An edge without one is in no layer.
        details: The properties that `verb` needs.
        basis: What predictions.tsv calls a prediction that rests on such edges.
    """

    type: str
    start: Node
    end: Node
    identity: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    verb: Callable[[Crossing], str] | None = field(default=None, compare=False)
    details: tuple[str, ...] = ()
    basis: str = NETWORK

    @property
    def properties(self) -> tuple[str, ...]:
        return self.identity + self.values


GENE = Node(
    "Gene",
    ("species", "symbol", "description", "aliases", "chromosome", "start", "end", "protein_length"),
    lists=("aliases",),
    caption="symbol",
    colour="#a6d4f2",
    diameter=96,
)
TERM = Node("Term", ("name", "namespace"), noun="term", caption="name", colour="#f7cf73", diameter=96)

CHILD_OF = Edge("CHILD_OF", TERM, TERM, ("relation",), verb=lambda _: "is related to")


def _homology(crossing: Crossing) -> str:
    identity, length = crossing.details
    if identity is None:
        return IS_HOMOLOG
    return f"is {identity:.0%} identical over {length:,} residues to"


IS_HOMOLOG = "is a homolog of"
HOMOLOG_OF = Edge(
    "HOMOLOG_OF",
    GENE,
    GENE,
    values=("identity", "coverage", "evalue", "bits", "length", "weight"),
    verb=_homology,
    details=("identity", "length"),
    basis=FAMILY,
)
"""Between two species it runs from the target's gene. Its properties are known only for aligned proteins."""
