from dataclasses import replace

import igraph
import numpy as np
import pytest
from scipy import sparse

from geneloom.errors import ConvergenceError, InputError
from geneloom.ml import personalized_pagerank

pytestmark = pytest.mark.usefixtures("either_device")


def assert_near(ranks, visits):
    assert np.abs(ranks - visits / visits.sum(axis=1, keepdims=True)).sum(axis=1).max() < 1e-4
    np.testing.assert_allclose(ranks.sum(axis=1), 1, atol=1e-6)
    assert ranks.min() >= 0


@pytest.mark.parametrize("directed", [False, True])
def test_layers_and_matrices_match_a_direct_solve(family_layer, multiplied_out, exact_visits, directed):
    layer = family_layer(400, directed=directed)
    dense, sources = multiplied_out(layer), np.random.default_rng(0).integers(400, size=150)
    for adjacency in layer, sparse.coo_matrix(dense):
        assert_near(personalized_pagerank(adjacency, sources), exact_visits(dense)[sources])


@pytest.mark.parametrize("directed", [False, True])
def test_renumbering_a_large_layer_changes_nothing(family_layer, directed, monkeypatch):
    layer = family_layer(400, directed=directed)
    expected = personalized_pagerank(layer, range(0, 400, 9))
    monkeypatch.setattr("geneloom.ml.walk.NODES_IN_CACHE", 10)
    assert_near(personalized_pagerank(layer, range(0, 400, 9)), expected)


def test_dead_ends_and_self_loops_are_as_in_igraph():
    edges = np.random.default_rng(0).integers(60, size=(90, 2))
    graph = igraph.Graph(60, edges.tolist(), directed=True)
    expected = np.array([graph.personalized_pagerank(reset_vertices=source) for source in range(60)])
    adjacency = sparse.coo_array((np.ones(90, int), edges.T), shape=(60, 60))
    assert_near(personalized_pagerank(adjacency, range(60)), expected)


@pytest.mark.parametrize("shape", ["cycle", "path", "star"])
def test_the_slowest_graphs_converge(shape, exact_visits):
    cycle, star = np.roll(np.eye(500), 1, axis=1), np.zeros((500, 500))
    star[0, 1:] = star[1:, 0] = 1
    dense = {"cycle": cycle, "path": np.eye(500, k=1) + np.eye(500, k=-1), "star": star}[shape]
    assert_near(personalized_pagerank(sparse.csr_array(dense), [0, 9]), exact_visits(dense)[[0, 9]])


def test_a_hub_of_a_hundred_thousand_leaves_is_within_the_bound():
    leaves = 100_000
    spokes = sparse.csr_array(
        (np.ones(leaves), (np.zeros(leaves, int), np.arange(leaves) + 1)), (leaves + 1,) * 2
    )
    visits = np.r_[1, np.full(leaves, 0.85 / leaves)]
    assert_near(personalized_pagerank(spokes + spokes.T, [0]), visits[None])


def test_heavy_walks_back_to_a_gene_do_not_drown_its_light_edges(layer_of, multiplied_out, exact_visits):
    articles = np.hstack(
        [np.diag(np.linspace(100, 3000, 30)), np.random.default_rng(0).random((30, 9)) < 0.2]
    )
    layer = layer_of(articles, articles.T, symmetric=True)
    assert_near(personalized_pagerank(layer, range(30)), exact_visits(multiplied_out(layer)))


def test_no_edges_and_no_sources():
    np.testing.assert_array_equal(personalized_pagerank(sparse.csr_array((3, 3)), [2, 0]), np.eye(3)[[2, 0]])
    assert personalized_pagerank(sparse.eye_array(3), []).shape == (0, 3)


def test_an_iteration_that_does_not_converge_says_so(layer_of):
    cycle = layer_of(np.roll(np.eye(8), 1, axis=1), symmetric=False)
    with pytest.raises(ConvergenceError, match="not converged"):
        personalized_pagerank(replace(cycle, symmetric=True), [0])


@pytest.mark.parametrize(
    ("adjacency", "sources", "cause"),
    [
        (np.ones((2, 3)), [0], "square"),
        ([[0, -1], [1, 0]], [0], "weights of 0 or more"),
        ([[0, np.nan], [1, 0]], [0], "finite"),
        (np.ones((2, 2)), [2], "Source 2 is no node"),
        (np.ones((2, 2)), [-1], "Source -1 is no node"),
        (np.ones((2, 2)), [0.5], "integer"),
    ],
)
def test_bad_input_is_named(adjacency, sources, cause):
    with pytest.raises(InputError, match=cause):
        personalized_pagerank(sparse.csr_array(adjacency), sources)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("damping", "tolerance"), [(0.3, 1e-2), (0.85, 1e-10), (0.98, 1e-5)])
def test_damping_and_tolerance_are_honoured(family_layer, multiplied_out, directed, damping, tolerance):
    dense = multiplied_out(family_layer(100, directed=directed)).astype(float)
    degree = dense.sum(axis=1, keepdims=True)
    visits = np.linalg.inv(np.eye(100) - damping * dense / np.where(degree, degree, 1))[:10]
    ranks = personalized_pagerank(sparse.csr_array(dense), range(10), damping=damping, tolerance=tolerance)
    assert np.abs(ranks - visits / visits.sum(axis=1, keepdims=True)).sum(axis=1).max() < tolerance


@pytest.mark.parametrize("setting", [{"damping": 1}, {"damping": 0}, {"tolerance": 0}, {"tolerance": 1e-20}])
def test_a_setting_out_of_reach_is_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        personalized_pagerank(sparse.eye_array(3), [0], **setting)
