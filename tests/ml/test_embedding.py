import numpy as np
import pytest
from scipy import sparse

from geneloom.ml import embed, walk
from geneloom.ml.kernels import walk_cuda


@pytest.fixture
def centred_vectors(multiplied_out, exact_visits):
    def compute(layer):
        visits = exact_visits(multiplied_out(layer))
        vectors = visits / np.linalg.norm(visits, axis=1, keepdims=True)
        return vectors - vectors.mean(axis=0)

    return compute


@pytest.mark.usefixtures("either_device")
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("dimensions", [16, 128])
def test_it_keeps_the_variance_of_exact_pca(family_layer, centred_vectors, directed, dimensions):
    layer = family_layer(1600, directed=directed)
    vectors, embedding = centred_vectors(layer), embed(layer, dimensions)
    exact = np.linalg.eigvalsh(vectors @ vectors.T)[-dimensions:].sum()
    assert (embedding.shape, embedding.dtype) == ((1600, dimensions), np.float32)
    assert np.square(np.linalg.qr(embedding)[0].T @ vectors).sum() >= 0.98 * exact
    assert np.square(embedding).sum() == pytest.approx(exact, rel=0.02)
    assert (np.diff(embedding.var(axis=0)) < 1e-5).all()


@pytest.mark.parametrize("genes", [2, 5, 40, 129])
def test_with_enough_dimensions_it_keeps_all_inner_products(layer_of, centred_vectors, genes):
    layer = layer_of(np.eye(genes, k=1) + np.eye(genes, k=-1), symmetric=True)
    vectors, embedding = centred_vectors(layer), embed(layer, 128)
    np.testing.assert_allclose(embedding @ embedding.T, vectors @ vectors.T, atol=0.01)
    assert not embedding[:, genes - 1 :].any()


@pytest.mark.parametrize("edges", [1, 30])
def test_a_nearly_empty_layer_keeps_its_variance(layer_of, centred_vectors, edges):
    pairs = np.arange(2 * edges).reshape(2, -1)
    layer = layer_of(sparse.csr_array((np.ones(edges), pairs), (700, 700)), symmetric=False)
    vectors = centred_vectors(layer)
    exact = np.linalg.eigvalsh(vectors @ vectors.T)[-64:].sum()
    assert np.square(embed(layer, 64)).sum() == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize("genes", [1, 50])
def test_a_layer_without_edges_gives_zeros(layer_of, genes):
    np.testing.assert_array_equal(embed(layer_of(np.eye(genes), symmetric=True), 8), np.zeros((genes, 8)))


def test_the_seed_and_not_the_threads_decides_the_result(family_layer, monkeypatch):
    layer = family_layer(1600)
    first = embed(layer, 64, seed=1, device="cpu")
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 3)
    np.testing.assert_array_equal(embed(layer, 64, seed=1, device="cpu"), first)
    assert not np.array_equal(embed(layer, 64, seed=2, device="cpu"), first)


@pytest.mark.usefixtures("either_device")
@pytest.mark.parametrize(("families", "directed"), [(100, False), (100, True), (700, False)])
def test_twins_get_one_embedding_and_count_as_many(layer_of, centred_vectors, families, directed):
    rng = np.random.default_rng(0)
    homologs = np.eye(families)[(families * rng.random(1200) ** 2).astype(int)]
    edges = (rng.random((families, families)) < 3 / families) + np.diag(rng.random(families) < 0.5)
    layer = layer_of(homologs, edges if directed else edges + edges.T, homologs.T, symmetric=not directed)
    vectors, embedding = centred_vectors(layer), embed(layer, 8)
    exact = np.linalg.eigvalsh(vectors @ vectors.T)[-8:]
    np.testing.assert_allclose(np.square(embedding).sum(axis=0), exact[::-1], rtol=0.03)
    assert np.square(np.linalg.qr(embedding)[0].T @ vectors).sum() >= 0.99 * exact.sum()
    assert len(np.unique(embedding, axis=0)) <= families


def test_genes_that_are_all_twins_differ_as_in_exact_pca(layer_of, centred_vectors):
    layer = layer_of(np.ones((9, 1)), np.ones((1, 9)), symmetric=True)
    vectors, embedding = centred_vectors(layer), embed(layer, 8)
    np.testing.assert_allclose(embedding @ embedding.T, vectors @ vectors.T, atol=0.01)


def test_a_card_too_small_for_the_columns_gives_the_same_result(family_layer, monkeypatch):
    monkeypatch.setattr(walk, "kernels_on", lambda device: walk_cuda.TorchKernels("cpu"))
    roomy = embed(family_layer(1600), 16)
    monkeypatch.setattr(walk_cuda, "spare_bytes", lambda device: 2**20)
    np.testing.assert_allclose(embed(family_layer(1600), 16).var(axis=0), roomy.var(axis=0), rtol=0.01)
