"""A metapath: a Cypher pattern from gene to gene, held as a value that prints its own Cypher."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from geneloom.cypher import literal
from geneloom.errors import StudyError, suggest
from geneloom.graph.schema import ANNOTATED_WITH, EDGES, GENE, NODES

MAX_HOPS = 8
Filters = tuple[tuple[str, Any], ...]

_VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|true|false|-?\d+(?:\.\d+)?"""
_FILTER = re.compile(rf"(\w+)\s*:\s*({_VALUE})")
_PAIR = rf"\w+\s*:\s*(?:{_VALUE})"
_BODY = rf"\s*\w*\s*:\s*(?P<name>\w+)\s*(?P<filters>\{{\s*{_PAIR}(?:\s*,\s*{_PAIR})*\s*\}}\s*)?"
_NODE = re.compile(rf"\s*\({_BODY}\)\s*")
_EDGE = re.compile(rf"(?P<left><?)-\[{_BODY}\]-(?P<right>>?)")


@dataclass(frozen=True)
class Step:
    """A node or a relationship of a pattern: its label or type, and the properties that it must have."""

    name: str
    filters: Filters = ()

    def cypher(self, variable: str = "", parameters: dict[str, Any] | None = None) -> str:
        """The text between the brackets. Values go into `parameters` if it is given."""
        if parameters is not None:
            parameters |= {f"{variable}_{key}": value for key, value in self.filters}
        pairs = ", ".join(
            f"{key}: {literal(value) if parameters is None else f'${variable}_{key}'}"
            for key, value in self.filters
        )
        return f"{variable}:{self.name}" + (f" {{{pairs}}}" if pairs else "")


@dataclass(frozen=True)
class Hop:
    """One relationship between two nodes; `direction` is 1 forwards, -1 backwards or 0 for either."""

    start: Step
    edge: Step
    end: Step
    direction: int

    def reversed(self) -> Hop:
        return Hop(self.end, self.edge, self.start, -self.direction)

    def arrow(self, variable: str = "", parameters: dict[str, Any] | None = None) -> str:
        """The relationship with its dashes, without the nodes."""
        left, right = "<" * (self.direction < 0), ">" * (self.direction > 0)
        return f"{left}-[{self.edge.cypher(variable, parameters)}]-{right}"

    def cypher(self, start: str, edge: str, end: str, parameters: dict[str, Any] | None = None) -> str:
        """The hop as a pattern with these three variables."""
        nodes = self.start.cypher(start, parameters), self.end.cypher(end, parameters)
        return f"({nodes[0]}){self.arrow(edge, parameters)}({nodes[1]})"


@dataclass(frozen=True)
class Metapath:
    """Hops from a gene of the target species to another.

    >>> path = Metapath.parse("(:Gene)-[:CITED_IN]->(:Article)<-[:CITED_IN]-(:Gene)", "yeast")
    >>> len(path.hops), path.symmetric
    (2, True)
    >>> print(path)
    (:Gene {species: 'yeast'})-[:CITED_IN]->(:Article)<-[:CITED_IN]-(:Gene {species: 'yeast'})
    """

    hops: tuple[Hop, ...]

    @classmethod
    def parse(cls, text: str, target: str) -> Metapath:
        """Read a pattern, whose two ends are taken to be genes of the species `target`."""
        matches = list(_scan(text))
        nodes = [
            _step(match, {label: ("id", *n.properties) for label, n in NODES.items()})
            for match in matches[::2]
        ]
        edges = [
            _step(match, {type_: ("source", *e.properties) for type_, e in EDGES.items()})
            for match in matches[1::2]
        ]
        if not 1 <= len(edges) <= MAX_HOPS:
            raise StudyError(f"A metapath has 1 to {MAX_HOPS} relationships, and this one has {len(edges)}.")
        for end in (0, -1):
            filters = {"species": target, **dict(nodes[end].filters)}
            if nodes[end].name != GENE.label or filters["species"] != target:
                raise StudyError(f"A metapath starts and ends at a (:Gene) of the target species, {target}.")
            nodes[end] = replace(nodes[end], filters=tuple(sorted(filters.items())))
        directions = [len(match["right"]) - len(match["left"]) for match in matches[1::2]]
        hops = zip(pairwise(nodes), edges, directions, strict=True)
        return cls(tuple(_checked(Hop(a, edge, b, way), target) for (a, b), edge, way in hops))

    @property
    def symmetric(self) -> bool:
        """Whether the path reads the same from both ends."""
        return self.hops == tuple(hop.reversed() for hop in reversed(self.hops))

    def __str__(self) -> str:
        return f"({self.hops[0].start.cypher()})" + "".join(
            f"{h.arrow()}({h.end.cypher()})" for h in self.hops
        )

    def cypher(self) -> str:
        """A query for the whole layer, which only a small graph can afford.

        Each hop has a MATCH of its own, so that a walk may go out and back along one edge, as it may
        in a matrix product.
        """
        last = len(self.hops)
        matches = [f"MATCH {hop.cypher(f'n{i}', f'r{i}', f'n{i + 1}')}" for i, hop in enumerate(self.hops)]
        weight = " * ".join(f"coalesce(r{i}.weight, 1.0)" for i in range(last))
        ending = f"WHERE n0 <> n{last}\nRETURN n0.id AS source, n{last}.id AS target, sum({weight}) AS weight"
        return "\n".join([*matches, ending])


def _scan(text: str) -> Iterator[re.Match[str]]:
    position, is_node = 0, True
    while is_node or position < len(text):
        match = (_NODE if is_node else _EDGE).match(text, position)
        if not match:
            expected = (
                "a node such as (:Gene {species: 'rice'})"
                if is_node
                else "a relationship such as -[:CITED_IN]->"
            )
            raise StudyError(f"Expected {expected} at {text[position : position + 40]!r}.")
        yield match
        position, is_node = match.end(), not is_node


def _step(match: re.Match[str], valid: dict[str, tuple[str, ...]]) -> Step:
    name = _among(match["name"], valid, "The graph has no")
    filters = {
        _among(key, valid[name], f"{name} has no property"): _value(text)
        for key, text in _FILTER.findall(match["filters"] or "")
    }
    return Step(name, tuple(sorted(filters.items())))


def _among(word: str, valid: Iterable[str], complaint: str) -> str:
    if word not in valid:
        raise StudyError(f"{complaint} {word}." + (suggest(word, valid) or f" It has {', '.join(valid)}."))
    return word


def _value(text: str) -> Any:
    if text[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return text == "true" if text.isalpha() else float(text) if "." in text else int(text)


def _checked(hop: Hop, target: str) -> Hop:
    edge = EDGES[hop.edge.name]
    ends, wanted = (hop.start.name, hop.end.name), (edge.start.label, edge.end.label)
    if not (hop.direction >= 0 and ends == wanted) and not (hop.direction <= 0 and ends[::-1] == wanted):
        raise StudyError(
            f"{edge.type} runs from :{wanted[0]} to :{wanted[1]}; check its nodes and its arrow."
        )
    gene = hop.start if hop.start.name == GENE.label else hop.end
    if edge.verb is None or (edge is ANNOTATED_WITH and dict(gene.filters).get("species", target) == target):
        raise StudyError(
            f"A layer through {edge.type} would show each gene its own answer. Only the annotations of a "
            "reference species may be used: as in (:Gene {species: 'rice'})-[:ANNOTATED_WITH]->(:Term)."
        )
    return hop
