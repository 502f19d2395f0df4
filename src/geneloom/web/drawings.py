"""Where the nodes and edges of the app's two graphs go. drawings.html turns them into SVG with links."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle, pairwise

import networkx as nx

from geneloom.explain.wording import article_address
from geneloom.graph import schema
from geneloom.questions.catalogue import HOMOLOG_OF
from geneloom.questions.rank import RankedList
from geneloom.questions.search import GeneSummary
from geneloom.report.page import COLOURS, GREY
from geneloom.web.addresses import gene_address, term_address
from geneloom.web.evidence import NamedExplanation, PathNode

BOX = (148, 44)
"""The width and height of a node in the evidence graph, in pixels."""

_COLUMN, _ROW = 176, 54
_LINE_CHARACTERS = 24
_LAYERS_DRAWN = 4
_RADIUS, _RING_SIZE, _RING_CHARACTERS = 230, 880, 34


@dataclass(frozen=True)
class DrawnNode:
    """A node at (x, y), with its two short labels, its whole one, and where a click leads."""

    x: float
    y: float
    first: str
    second: str
    title: str
    href: str | None
    colour: str
    stands_out: bool
    angle: float = 0


@dataclass(frozen=True)
class Drawing:
    """Nodes, and edges as their SVG path, colour and title. The legend gives each layer's colour."""

    width: float
    height: float
    nodes: list[DrawnNode]
    edges: list[tuple[str, str, str]]
    legend: dict[str, str]
    box: tuple[int, int] = BOX


def evidence_graph(evidence: NamedExplanation) -> Drawing | None:
    """The paths of the layers that raised the score most, from the gene on the left to terms on the right."""
    layers = [layer for layer in evidence.layers if layer.paths]
    layers = ([layer for layer in layers if layer.added is None or layer.added > 0] or layers)[:_LAYERS_DRAWN]
    paths = [(layer.layer, path.nodes) for layer in layers for path in layer.paths]
    if not paths:
        return None
    last = max(len(nodes) for _, nodes in paths) - 1
    # The annotated genes and their terms line up on the right. A node may stand in several columns.
    placed = [
        (
            layer,
            [
                (node, place if place < len(nodes) - 2 else last + 1 - len(nodes) + place)
                for place, node in enumerate(nodes)
            ],
        )
        for layer, nodes in paths
    ]
    placed = [(layer, [(nodes[0][0], 0), *nodes[1:]]) for layer, nodes in placed]
    rows: dict[tuple[PathNode, int], int] = {}
    for _, nodes in placed:
        # A path's new nodes share a row, so that its edges pass behind no other node.
        row = max(rows.values(), default=-1) + 1
        rows |= {node: row for node in nodes if node not in rows}

    def centre(node: tuple[PathNode, int]) -> tuple[float, float]:
        return (node[1] + 0.5) * _COLUMN, (rows[node] + 0.5) * _ROW

    legend = _legend(layer.layer for layer in layers)
    edges: dict[str, tuple[str, str, str]] = {}
    for layer, nodes in placed:
        for start, end in pairwise(nodes):
            (x1, y1), (x2, y2) = centre(start), centre(end)
            x1, x2 = x1 + BOX[0] / 2, x2 - BOX[0] / 2
            # The edge changes rows in the gap beside the node that is not on the path's own row.
            gap = _COLUMN - BOX[0]
            left = x1 if y2 > y1 else x2 - gap
            line = f"M{x1} {y1}H{left}C{left + gap / 2} {y1} {left + gap / 2} {y2} {left + gap} {y2}H{x2}"
            colour, title = (GREY, "annotated with") if end is nodes[-1] else (legend[layer], layer)
            # An edge that layers share has the colour of the one that added most.
            edges.setdefault(line, (line, colour, title))
    nodes_drawn = [_box(node, *centre((node, column)), asked=column == 0) for node, column in rows]
    return Drawing(
        (last + 1) * _COLUMN, (max(rows.values()) + 1) * _ROW, nodes_drawn, list(edges.values()), legend
    )


def list_network(found: RankedList, about: Mapping[str, GeneSummary]) -> Drawing | None:
    """Genes on a ring, where no label can cover another, with each module's side by side."""
    if found.network.empty:
        return None
    graph = nx.from_pandas_edgelist(found.network, edge_attr=True)
    modules = nx.community.greedy_modularity_communities(graph)
    order = [
        gene for module in modules for gene in nx.dfs_preorder_nodes(graph.subgraph(module), min(module))
    ]
    order += sorted(set(graph) - set(order))
    listed = dict(zip(found.matches["gene"], found.matches["name"], strict=True))
    middle, nodes = _RING_SIZE / 2, {}
    for place, gene in enumerate(order):
        angle, text = 2 * math.pi * place / len(order), about[gene].description
        x, y = round(middle + _RADIUS * math.cos(angle), 1), round(middle + _RADIUS * math.sin(angle), 1)
        name = listed.get(gene, gene)
        if name.lower().startswith(gene.lower()):
            name = text.removeprefix(HOMOLOG_OF).partition(",")[0]
        name = _cut(name, _RING_CHARACTERS - len(gene))
        colour = COLOURS[-1] if gene in listed else "#ffffff"
        title = f"{gene} {text}".strip()
        nodes[gene] = DrawnNode(
            x, y, gene, name, title, gene_address(gene), colour, gene in listed, math.degrees(angle)
        )
    legend, edges = _legend(found.network["layer"].value_counts().index), []
    for source, target, layer in graph.edges(data="layer"):
        start, end = nodes[source], nodes[target]
        # Links between far genes bend towards the middle more.
        pull = 0.15 + 0.7 * math.dist((start.x, start.y), (end.x, end.y)) / (2 * _RADIUS)
        x, y = ((a + b) / 2 * (1 - pull) + middle * pull for a, b in ((start.x, end.x), (start.y, end.y)))
        line = f"M{start.x} {start.y}Q{x:.1f} {y:.1f} {end.x} {end.y}"
        edges.append((line, legend[layer], f"{source} and {target}: {layer}"))
    return Drawing(_RING_SIZE, _RING_SIZE, list(nodes.values()), edges, legend)


def _box(node: PathNode, x: float, y: float, asked: bool) -> DrawnNode:
    addresses: dict[str, Callable[[str], str | None]] = {
        schema.GENE.label: gene_address,
        schema.TERM.label: term_address,
        schema.ARTICLE.label: article_address,
    }
    href = addresses[node.label](node.id) if node.label in addresses else None
    # The end of a dotted name, as of stress.biotic.receptors, is what tells it from the others.
    name = node.name.rpartition(".")[2] if node.label == schema.TERM.label else node.name
    if node.label == schema.GENE.label and len(name) > _LINE_CHARACTERS:
        name = name.partition(", ")[0]
    first, second = _cut(node.id, _LINE_CHARACTERS - 4), _cut(name, _LINE_CHARACTERS)
    return DrawnNode(
        x, y, first, second, f"{node.id} {node.name}".strip(), href, schema.NODES[node.label].colour, asked
    )


def _legend(layers: Iterable[str]) -> dict[str, str]:
    return dict(zip(layers, cycle(COLOURS), strict=False))


def _cut(text: str, characters: int) -> str:
    return (
        text
        if len(text) <= characters
        else text[: max(characters - 1, 0)].rstrip(" ,") + "\N{HORIZONTAL ELLIPSIS}"
    )
