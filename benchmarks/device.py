"""Check and time on a GPU everything that can run on one. It needs no Neo4j and no data.

    python benchmarks/device.py [--device cuda] [--genes 34000] [--weights FOLDER]

Each result is compared with the CPU's, and the command fails at the first that differs. Inputs are
simulated. Times include the copies to and from the card. `--device cpu` tries the command itself.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ncnn
import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from timing import seconds

from geneloom.errors import InputError
from geneloom.ml import Layer, dtw_neighbours, embed, personalized_pagerank
from geneloom.ml.device import resolve_device
from geneloom.ml.function.evaluation.metrics import mean_ap
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.models import build_model
from geneloom.ml.pagerank import L1_ERROR
from geneloom.ml.sequence.esm import Esm2
from geneloom.ml.sequence.weights import fetch_model


def hub_layer(genes: int, directed: bool) -> Layer:
    """Gene, homolog, homolog, gene: two homologs and two edges a gene, with log-normal degrees."""
    rng = np.random.default_rng(0)
    pull = rng.lognormal(size=genes)
    own = np.arange(genes).repeat(2)
    homolog, start, end = rng.choice(genes, (3, 2 * genes), p=pull / pull.sum())
    homologs, edges = (
        sparse.csr_array((np.ones(2 * genes, np.float32), pairs), (genes, genes))
        for pairs in ((own, homolog), (start, end))
    )
    factors = (homologs, edges if directed else edges + edges.T, sparse.csr_array(homologs.T))
    return Layer("simulated", factors, (np.arange(genes).astype(str),) * 4, symmetric=not directed)


def compare(name: str, work: Callable[..., np.ndarray], agree: Callable[..., bool], device: str) -> None:
    """Run `work` on the CPU and on the device, once to check and warm up, then for the clock."""
    if not agree(work(device="cpu"), work(device=device)):
        raise SystemExit(f"{name}: the result on {device} differs from the CPU's.")
    on_cpu, on_device = (seconds(partial(work, device=place)) for place in ("cpu", device))
    print(f"{name}\t{on_cpu:.3f}\t{on_device:.3f}\t{on_cpu / on_device:.1f}x", flush=True)


def compare_kernels(genes: int, device: str) -> None:
    """DTW must agree exactly, P-PR within its bound, and embeddings in the variance that they keep."""
    for points in 6, 11:
        series = np.random.default_rng(0).normal(size=(genes, points))
        compare(f"DTW, {points} points", partial(dtw_neighbours, series, 25), np.array_equal, device)
    for kind in "undirected", "directed":
        layer = hub_layer(genes, kind == "directed")
        compare(
            f"P-PR of 1,024 sources, {kind}",
            partial(personalized_pagerank, layer, np.arange(1024) % genes),
            lambda cpu, other: np.abs(cpu - other).sum(axis=1).max() < 2 * L1_ERROR,
            device,
        )
        compare(
            f"embedding, {kind}",
            partial(embed, layer),
            lambda cpu, other: np.isclose(cpu.var(), other.var(), rtol=0.01),
            device,
        )


def compare_networks(genes: int, device: str) -> None:
    """The devices draw different random numbers, so the DNNs must agree in held-out average precision."""
    rng, ids, terms = np.random.default_rng(0), np.arange(genes), np.arange(122)
    function, held_out = rng.integers(len(terms), size=genes), ids % 3 == 0
    features = rng.normal(size=(len(terms), 896))[function] + 2 * rng.normal(size=(genes, 896))
    parents = sparse.csr_array((len(terms), len(terms)), dtype=bool)
    evidence = Evidence(ids, terms, parents, ids, {}, embeddings={"simulated": features.astype(np.float32)})
    labels = Labels(sparse.csr_array(function[:, None] == terms), np.ones(genes, bool))

    for model in "dnn", "dnn-large":
        work = partial(held_out_ap, model, evidence, labels, held_out)
        compare(model, work, lambda cpu, other: abs(cpu - other) < 0.05, device)


def compare_loom(genes: int, device: str) -> None:
    """Rounding sends the training of loom's network another way, so it must agree in average precision."""
    rng, ids, terms = np.random.default_rng(0), np.arange(genes), np.arange(500)
    function, held_out = rng.integers(len(terms), size=genes), ids % 5 == 0
    # A gene is in ten articles, each of them about its function with a chance of a quarter.
    cited = ids.repeat(10)
    topics = np.where(rng.random(len(cited)) < 0.25, function[cited], rng.choice(terms, len(cited)))
    articles = topics * 40 + rng.integers(40, size=len(cited))
    citations = sparse.csr_array((np.ones(len(cited), np.float32), (cited, articles)))
    axes = (ids.astype(str), np.arange(citations.shape[1]).astype(str), ids.astype(str))
    layers = {
        "literature": Layer("literature", (citations, sparse.csr_array(citations.T)), axes, symmetric=True),
        "noise": hub_layer(genes, directed=True),
    }
    evidence = Evidence(ids, terms, sparse.csr_array((len(terms),) * 2, dtype=bool), ids, layers)
    labels = Labels(sparse.csr_array(function[:, None] == terms), np.ones(genes, bool))
    work = partial(held_out_ap, "loom", evidence, labels, held_out)
    compare("loom, one fit of 500 terms", work, lambda cpu, other: abs(cpu - other) < 0.01, device)


def held_out_ap(model: str, evidence: Evidence, labels: Labels, held_out: np.ndarray, device: str) -> float:
    genes = np.flatnonzero(held_out)
    scores = build_model(model, evidence, device=device).score(labels.hiding(held_out), genes)
    return mean_ap(scores, labels.matrix[genes])


def compare_embeddings(weights: Path, device: str) -> None:
    """The devices round differently, so each protein's embeddings must agree in their cosine."""
    rng, residues = np.random.default_rng(0), list("ACDEFGHIKLMNPQRSTVWY")
    proteins = ["".join(rng.choice(residues, length)) for length in rng.integers(50, 800, 200)]
    compare(
        "ESM-2, 200 proteins",
        lambda device: normalize(Esm2(weights, device).embed(proteins)),
        lambda cpu, other: (cpu * other).sum(axis=1).min() > 0.999,
        device,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--genes", type=int, default=34_000)
    parser.add_argument("--width", type=int, default=9000, help="of NCNN's hidden layer")
    parser.add_argument("--weights", type=Path, help="ESM-2's folder; by default, from the model hub")
    arguments = parser.parse_args()
    try:
        device = resolve_device(arguments.device)
    except InputError as error:
        parser.error(str(error))
    card = torch.cuda.get_device_name() if device == "cuda" else "no GPU"
    print(
        f"{card}, torch {torch.__version__}, {torch.get_num_threads()} CPU threads, {arguments.genes:,} genes"
    )
    print(f"work\tcpu (s)\t{device} (s)\tratio")
    compare_kernels(arguments.genes, device)
    compare_networks(arguments.genes, device)
    compare_loom(arguments.genes, device)
    compare_embeddings(arguments.weights or fetch_model(), device)
    print(f"NCNN on {device}")
    graph, inputs = ncnn.hub_graph(26_545), torch.randn(ncnn.BATCH, ncnn.GENES, device=device)
    ncnn.time_layers(graph, inputs, device)
    ncnn.time_steps(graph, inputs, device, arguments.width)


if __name__ == "__main__":
    main()
