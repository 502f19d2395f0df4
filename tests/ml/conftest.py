from functools import reduce
from operator import matmul

import numpy as np
import pytest
from scipy import sparse

from geneloom.ml.layer import Layer


@pytest.fixture(scope="session")
def layer_of():
    """Make a layer of the given factors."""

    def make(*factors, symmetric):
        factors = tuple(sparse.csr_array(factor, dtype=np.float32) for factor in factors)
        sizes = [factor.shape[0] for factor in factors] + [factors[-1].shape[1]]
        return Layer("test", factors, tuple(np.arange(size).astype(str) for size in sizes), symmetric)

    return make


@pytest.fixture(scope="session")
def family_layer(layer_of):
    """Make a layer gene-homolog-homolog-gene with hubs, families of all sizes and isolated genes."""

    def make(genes, directed=False):
        rng, others = np.random.default_rng(genes), genes // 2
        linked = rng.permutation(genes)[: genes * 4 // 5]
        skewed = (others * rng.random((3, len(linked))) ** 2).astype(int)
        homologs = sparse.csr_array((np.ones(len(linked)), (linked, skewed[0])), (genes, others))
        edges = sparse.csr_array((rng.random(len(linked)), skewed[1:]), (others, others))
        return layer_of(homologs, edges if directed else edges + edges.T, homologs.T, symmetric=not directed)

    return make


@pytest.fixture(scope="session")
def multiplied_out():
    """A layer's dense float64 adjacency."""

    def multiply(layer):
        dense = reduce(matmul, [factor.astype(float) for factor in layer.factors]).toarray()
        np.fill_diagonal(dense, 0)
        return dense

    return multiply


@pytest.fixture(scope="session")
def exact_visits():
    """The paper's P-PR vectors of a dense adjacency up to scale, by a direct solve."""

    def solve(adjacency):
        degree = adjacency.sum(axis=1, keepdims=True)
        return np.linalg.inv(np.eye(len(adjacency)) - 0.85 * adjacency / np.where(degree, degree, 1))

    return solve


@pytest.fixture(params=["numba", "torch"])
def either_device(request, monkeypatch):
    """Walk with the CPU's kernels, then with the GPU's on CPU tensors and with little memory."""
    if request.param == "torch":
        from geneloom.ml import walk
        from geneloom.ml.kernels import walk_cuda

        monkeypatch.setattr(walk, "kernels_on", lambda device: walk_cuda.TorchKernels("cpu"))
        monkeypatch.setattr(walk_cuda, "spare_bytes", lambda device: 2**24)
