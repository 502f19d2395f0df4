"""Gene-gene networks for other programs: a layer or all fused, whole or round one gene."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import matmul
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.errors import InputError
from geneloom.files import replacing, spreadsheet_safe
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.kernels.strongest import strongest
from geneloom.ml.layer import Layer, multiplied_out
from geneloom.ml.neighbours import require_count
from geneloom.progress import track
from geneloom.store.records import read_evaluation
from geneloom.store.run_record import RunRecord

if TYPE_CHECKING:
    import networkx as nx

SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}
_BLOCK = 512
_EDGES_PER_NEIGHBOUR = 2


@dataclass(frozen=True)
class Network:
    """A weighted adjacency, from the gene of the row to the gene of the column, with the IDs of both axes."""

    matrix: sparse.csr_array
    genes: np.ndarray
    directed: bool

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an npz file for `scipy.sparse.load_npz`, which also holds `genes`, or an edge list."""
        path = Path(path).expanduser()
        if path.suffix not in (*SEPARATORS, ".npz"):
            raise InputError(f"{path} must end in {', '.join(SEPARATORS)} or .npz.")
        with replacing(path) as file:
            if path.suffix == ".npz":
                sparse.save_npz(file, self.matrix)
                with zipfile.ZipFile(file, "a") as npz, npz.open("genes.npy", "w") as member:
                    np.save(member, self.genes.astype(str), allow_pickle=False)
                return
            with file.open("w", encoding="utf-8", newline="") as text:
                for place, edges in enumerate(self._edge_lists()):
                    separator = SEPARATORS[path.suffix]
                    edges.to_csv(text, sep=separator, index=False, header=not place, float_format="%.6g")

    def _edge_lists(self) -> Iterator[pd.DataFrame]:
        """source, target and weight, a block of genes at a time; an undirected edge comes once."""
        ids = spreadsheet_safe(pd.DataFrame({"gene": self.genes}))["gene"].to_numpy()
        for start in range(0, len(ids), _BLOCK):
            block = self.matrix[start : start + _BLOCK]
            edges = block.tocoo() if self.directed else sparse.triu(block, start + 1)
            yield pd.DataFrame(
                {"source": ids[edges.row + start], "target": ids[edges.col], "weight": edges.data}
            )


def network(study: RunRecord, layer: str | None, neighbours: int | None) -> Network:
    """A layer or, without one, the fused network; each gene keeps its strongest `neighbours`, or all."""
    if neighbours is not None and neighbours < 1:
        raise InputError(f"neighbours is {neighbours}. Keep at least one, or give None to keep all.")
    parts = _fused(study, _model_layers(study)) if layer is None else list(study.layers(layer).values())
    genes, directed = parts[0].genes, layer is not None and not parts[0].symmetric
    total, numbers = _Sum(parts), np.arange(len(genes))
    blocks = [numbers[span] for span in spans(len(genes), _BLOCK)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = pool.map(partial(total.strongest, count=neighbours or len(genes)), blocks)
        matrix = sparse.vstack(list(track(rows, "Multiplying out", len(blocks))), format="csr")
    if neighbours and not directed:
        matrix = matrix.maximum(matrix.T)
    return Network(sparse.csr_array(matrix).sorted_indices(), genes, directed)


def neighbourhood(study: RunRecord, gene: str, neighbours: int) -> nx.MultiDiGraph:
    """A gene and its nearest in the fused network, with an edge for each layer that links two of them.

    The gene keeps all its edges, and each of the others its strongest few in each layer.
    """
    import networkx as nx

    require_count(neighbours, "neighbours")
    annotation_index, layers = study.annotation_index, _model_layers(study)
    nearest = _Sum(_fused(study, layers)).strongest(annotation_index.genes.get_indexer([gene]), neighbours)
    order = np.argsort(-nearest.data, kind="stable")
    genes = [gene, *annotation_index.genes[nearest.indices[order]]]
    annotations = (
        annotation_index.annotations[annotation_index.annotations["gene"].isin(genes)]
        .groupby("gene")["term"]
        .unique()
    )

    graph = nx.MultiDiGraph(name=gene)
    for member, about in annotation_index.gene_table.loc[genes, ["symbol", "description"]].iterrows():
        terms = [f"{term} {annotation_index.name(term)}".strip() for term in annotations.get(member, [])]
        graph.add_node(member, name=member, centre=member == gene, terms="; ".join(terms), **about.dropna())
    for name, layer in layers.items():
        among = multiplied_out([layer], genes)
        kept = (
            strongest(among, _identity(len(genes)), _EDGES_PER_NEIGHBOUR, np.arange(len(genes))).toarray() > 0
        )
        kept[0] = kept[:, 0] = True
        weights = among.toarray() * (np.triu(kept | kept.T) if layer.symmetric else kept)
        for row, column in zip(*weights.nonzero(), strict=True):
            details = {
                "interaction": name,
                "weight": float(weights[row, column]),
                "directed": not layer.symmetric,
            }
            graph.add_edge(genes[row], genes[column], f"e{graph.number_of_edges()}", **details)
    return graph


def _model_layers(study: RunRecord) -> dict[str, Layer]:
    layers = study.layers()
    if not layers:
        raise InputError("No layer of this study links any genes, so it has no network. Add a source.")
    return layers


def _fused(study: RunRecord, layers: dict[str, Layer]) -> list[Layer]:
    """Layers whose sum is the fused network.

    Each is scaled by the roots of its genes' degrees and weighted by its share of the model's evidence, or
    all alike if the model does not tell or saw other layers. A directed layer gives half its weight to each
    direction.
    """
    told = read_evaluation(study.out)["layers"] if study.evaluated_on_these_layers else []
    shares = {entry["layer"]: entry["share"] for entry in told if entry["layer"] in layers and entry["share"]}
    shares = shares or dict.fromkeys(layers, 1.0)
    parts = []
    for name, share in shares.items():
        layer = layers[name]
        ways = [layer] if layer.symmetric else [layer, layer.T]
        for way, back in zip(ways, reversed(ways), strict=True):
            factors = list(way.factors)
            factors[0] = _inverse_roots(way.degree) @ factors[0] * (share / sum(shares.values()) / len(ways))
            factors[-1] = factors[-1] @ _inverse_roots(back.degree)
            parts.append(replace(way, factors=tuple(factors)))
    return parts


def _inverse_roots(degree: np.ndarray) -> sparse.csr_array:
    return sparse.diags_array(np.where(degree > 0, degree, np.inf) ** -0.5, format="csr", dtype=np.float32)


class _Sum:
    """A sum of layers as one product, each layer cut in the middle of its metapath."""

    def __init__(self, layers: list[Layer]) -> None:
        self._outward, inward = [], []
        for layer in layers:
            middle = (len(layer.factors) + 1) // 2
            self._outward.append(layer.factors[:middle])
            inward.append(reduce(matmul, layer.factors[middle:] or [_identity(len(layer.genes))]))
        self._inward = sparse.vstack(inward, format="csr")

    def strongest(self, genes: np.ndarray, count: int) -> sparse.csr_array:
        """The `count` highest entries in some genes' rows, without self-pairs."""
        halfway = [reduce(matmul, rest, first[genes]) for first, *rest in self._outward]
        return strongest(sparse.hstack(halfway, format="csr"), self._inward, count, genes)


def _identity(size: int) -> sparse.csr_array:
    return sparse.eye_array(size, format="csr", dtype=np.float32)
