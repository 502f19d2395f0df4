from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from scipy import sparse

from geneloom.errors import InputError
from geneloom.ml.layer import Layer


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("shape", [(), (0,), (1,), (32,), (70,)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_product_equals_the_multiplied_out_matrix(family_layer, multiplied_out, directed, shape, dtype):
    layer = family_layer(120, directed=directed)
    columns = np.random.default_rng(0).random((120, *shape)).astype(dtype)
    before = columns.copy()
    dense, tolerance = multiplied_out(layer), 1000 * np.finfo(dtype).eps
    assert (layer @ columns).dtype == dtype
    np.testing.assert_allclose(layer @ columns, dense @ columns, rtol=tolerance)
    np.testing.assert_allclose(layer.T @ columns, dense.T @ columns, rtol=tolerance)
    np.testing.assert_allclose(layer.degree, dense.sum(axis=1), rtol=1e-12)
    np.testing.assert_array_equal(columns, before)


def test_a_gene_whose_walks_all_return_is_exactly_a_dead_end(layer_of):
    rng = np.random.default_rng(0)
    own_articles = sparse.block_diag([sparse.coo_array(rng.random((1, 300))) for _ in range(40)])
    layer = layer_of(own_articles, own_articles.T, symmetric=True)
    assert layer.diagonal.min() > 50
    assert not layer.degree.any()
    assert not (layer @ rng.random((40, 5), np.float32)).any()


def test_a_label_leaves_no_trace_in_its_own_gene(family_layer):
    assert not (family_layer(120) @ np.eye(120, dtype=bool)).diagonal().any()


def test_products_run_in_threads_and_in_workers(family_layer):
    layer, columns = family_layer(120), np.random.default_rng(0).random((120, 70), np.float32)
    with ThreadPoolExecutor(4) as pool:
        products = list(pool.map(layer.__matmul__, [columns] * 8))
    products += Parallel(2)(delayed(layer.__matmul__)(columns) for _ in range(2))
    for product in products:
        np.testing.assert_array_equal(product, layer @ columns)


def test_columns_of_the_wrong_length_are_refused(family_layer):
    with pytest.raises(InputError, match="120 genes, not 7"):
        family_layer(120) @ np.ones(7)


def test_a_saved_layer_comes_back(family_layer, multiplied_out, tmp_path):
    layer = family_layer(60, directed=True)
    layer.save(tmp_path / "layer.npz")
    loaded = Layer.load(tmp_path / "layer.npz")
    assert (loaded.name, loaded.symmetric, list(loaded.genes)) == (layer.name, False, list(layer.genes))
    np.testing.assert_array_equal(multiplied_out(loaded), multiplied_out(layer))


def test_a_layer_from_an_adjacency_keeps_its_direction_and_checks_its_names():
    chain = np.array([[0, 2, 0], [0, 0, 1], [0, 0, 0]])
    layer = Layer.from_adjacency("chain", chain, ["a", "b", "c"])
    assert not layer.symmetric
    np.testing.assert_array_equal(layer @ np.eye(3), chain)
    assert Layer.from_adjacency("both", sparse.coo_matrix(chain + chain.T), ["a", "b", "c"]).symmetric
    with pytest.raises(InputError, match="2 of them distinct"):
        Layer.from_adjacency("chain", chain, ["a", "b", "b"])
    with pytest.raises(InputError, match="matrix of numbers"):
        Layer.from_adjacency("chain", object(), ["a"])
