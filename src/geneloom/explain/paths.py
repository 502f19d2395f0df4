"""The best walks along a metapath from a gene to the annotated genes of a term.

Cypher follows the metapath hop by hop from both ends, and the two halves meet in the middle. One query
for the whole pattern would pass through every gene of every large article.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from math import sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

from geneloom import cypher
from geneloom.graph.metapath import Hop, Metapath
from geneloom.graph.schema import EDGES, GENE

if TYPE_CHECKING:
    from geneloom.graph.database import Database


class Link(NamedTuple):
    """An edge as a walk crosses it.

    Attributes:
        weight: The edge's weight over the geometric mean of its nodes' degrees, so that hubs count little.
        degree: How many edges of this type the end node has.
        details: The properties that its sentence needs, such as the type of an interaction.
        outward: For a directed interaction, whether the start acts on the end; else None.
    """

    hop: Hop
    start: str
    end: str
    weight: float
    degree: int
    details: tuple[Any, ...]
    outward: bool | None

    def reversed(self) -> Link:
        """The same edge from its other end, whose degree is not known."""
        outward = None if self.outward is None else not self.outward
        return Link(self.hop.reversed(), self.end, self.start, self.weight, 0, self.details, outward)


class GraphPath(NamedTuple):
    """The best walk through one middle node.

    Attributes:
        reached: How many annotated genes the middle node leads to.
        shortened: Whether the walk came back to a node, and `links` leaves that detour out.
    """

    links: tuple[Link, ...]
    weight: float
    reached: int
    shortened: bool

    @property
    def nodes(self) -> list[str]:
        return [self.links[0].start, *(link.end for link in self.links)]


class Search(NamedTuple):
    """Walks are wanted from each of `genes` to any of `ends`, which holds none of `genes`."""

    genes: Sequence[str]
    ends: Sequence[str]


class _Arrival(NamedTuple):
    """The best way to a node from some starts, and as a bit mask all the starts that lead there."""

    weight: float
    links: tuple[Link, ...]
    starts: int


Links = Mapping[str, list[Link]]


class PathFinder:
    """Finds walks over the edges of the named sources, and no others."""

    def __init__(self, database: Database, sources: Iterable[str]) -> None:
        self._database = database
        self._sources = sorted(sources)
        self._fetched: dict[Hop, dict[str, list[Link]]] = {}

    def find(
        self, paths: Iterable[Metapath], searches: Mapping[str, Search], limit: int
    ) -> dict[tuple[str, str], list[GraphPath]]:
        """For each gene and name of a search, up to `limit` walks along any of `paths`, the best first."""
        genes = {gene for search in searches.values() for gene in search.genes}
        ends = {end for search in searches.values() for end in search.ends}
        walks: dict[tuple[str, str], list[GraphPath]] = {}
        for path in paths:
            middle = (len(path.hops) + 1) // 2
            back = [hop.reversed() for hop in reversed(path.hops[middle:])]
            outward, met = self._follow(path.hops[:middle], genes, None if back else ends)
            # A last hop to genes is fetched whole and kept, as layers share their hop to the homologs.
            inward, _ = self._follow(back, ends, None if back and back[-1].end.name == GENE.label else met)
            heads = {gene: _spread([gene], outward) for gene in genes}
            for name, search in searches.items():
                tails = _spread(search.ends, inward)
                for gene in search.genes:
                    walks.setdefault((gene, name), []).extend(_joined(heads[gene], tails, limit))
        return {pair: _best(found, limit) for pair, found in walks.items()}

    def _follow(
        self, hops: Sequence[Hop], starts: set[str], ends: set[str] | None
    ) -> tuple[list[Links], set[str]]:
        """The links of each hop that can be reached from `starts`, and the nodes where the last arrives."""
        followed: list[Links] = []
        for place, hop in enumerate(hops, 1):
            if ends is not None and place == len(hops):
                links = self._fetch(hop, starts, ends)
            else:
                links = self._fetched.setdefault(hop, {})
                links |= self._fetch(hop, starts - links.keys(), None)
            followed.append(links)
            starts = {link.end for start in starts for link in links[start]}
        return followed, starts

    def _fetch(self, hop: Hop, starts: Collection[str], ends: set[str] | None) -> dict[str, list[Link]]:
        links: dict[str, list[Link]] = {start: [] for start in starts}
        if not starts or ends == set():
            return links
        nodes = {"starts": list(starts), "ends": None if ends is None else list(ends)}
        parameters: dict[str, Any] = {"sources": self._sources, "nodes": nodes}
        pattern = hop.cypher("a", "r", "b", parameters)
        edge = EDGES[hop.edge.name]
        wanted = ", ".join(f"r.{key}" for key in edge.details)
        query = cypher.read(
            "explain/links", label=hop.start.name, type=edge.type, pattern=pattern, details=wanted
        )
        for start, own_degree, found in self._database.read(query, parameters):
            # Sorted, so that the order of edges in the store cannot decide between equal walks.
            found.sort(key=lambda row: (row[0], str(row[3:])))
            links[start] = [
                Link(hop, start, end, weight / sqrt(own_degree * degree), degree, tuple(details), outward)
                for end, weight, degree, details, outward in found
            ]
        return links


def both_ways(path: Metapath) -> list[Metapath]:
    """A metapath and, if that differs, its reverse: a gene's regulators tell of it as its targets do."""
    return [path] if path.symmetric else [path, Metapath(tuple(h.reversed() for h in reversed(path.hops)))]


def _spread(starts: Sequence[str], hops: Sequence[Links]) -> dict[str, _Arrival]:
    front = {start: _Arrival(1.0, (), 1 << bit) for bit, start in enumerate(starts)}
    for links in hops:
        best: dict[str, tuple[float, Link]] = {}
        masks: dict[str, int] = {}
        for node, (weight, _, mask) in front.items():
            for link in links[node]:
                end, onward = link.end, weight * link.weight
                masks[end] = masks.get(end, 0) | mask
                if end not in best or onward > best[end][0]:
                    best[end] = onward, link
        front = {
            end: _Arrival(weight, (*front[link.start].links, link), masks[end])
            for end, (weight, link) in best.items()
        }
    return front


def _joined(heads: Mapping[str, _Arrival], tails: Mapping[str, _Arrival], limit: int) -> list[GraphPath]:
    # The root lets a middle node gain from leading to many annotated genes, but less than it loses as a hub.
    weights = {
        node: head.weight * tail.weight * sqrt(tail.starts.bit_count())
        for node, head in heads.items()
        if (tail := tails.get(node))
    }
    walks: list[GraphPath] = []
    for node in sorted(weights, key=weights.__getitem__, reverse=True):
        links = (*heads[node].links, *(link.reversed() for link in reversed(tails[node].links)))
        direct = _without_loops(links)
        shortened = len(direct) < len(links)
        reached = 1 if shortened else tails[node].starts.bit_count()
        walks = _best([*walks, GraphPath(direct, weights[node], reached, shortened)], limit)
        if len(walks) == limit:
            break
    return walks


def _without_loops(links: Sequence[Link]) -> tuple[Link, ...]:
    """A walk that comes back to a node, as through an article to the same homolog, less that detour."""
    kept: list[Link] = []
    for link in links:
        passed = [(step.hop.start.name, step.start) for step in (*kept, link)]
        arrival = link.hop.end.name, link.end
        kept = kept[: passed.index(arrival)] if arrival in passed else [*kept, link]
    return tuple(kept)


def _best(walks: Iterable[GraphPath], limit: int) -> list[GraphPath]:
    distinct: dict[tuple[str, ...], GraphPath] = {}
    for walk in sorted(walks, key=lambda walk: -walk.weight):
        # Shortened walks all tell of the same kinship, and would crowd out the layer's own evidence.
        distinct.setdefault(() if walk.shortened else tuple(walk.nodes), walk)
    return list(distinct.values())[:limit]
