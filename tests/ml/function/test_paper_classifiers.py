from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from geneloom.ml.function.ddemon import svm
from geneloom.ml.function.ddemon.aggregation import Ddemon, outranked
from geneloom.ml.function.ddemon.classifier import stacked_embeddings
from geneloom.ml.function.ddemon.svm import Kernel, Svm
from geneloom.ml.function.ddemon.svm_grid import svm_grid
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.models import MODELS, build_model

EVERYONE = np.arange(300)


def clusters(genes):
    """Five clusters of genes. Two have a term each, no gene has the third, and the last third are unknown."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(5, size=genes)
    points = (rng.normal(size=(5, 12))[cluster] + 0.6 * rng.normal(size=(genes, 12))).astype(np.float32)
    embeddings = {"a": points[:, :8], "b": points[:, 8:], "empty": np.zeros((genes, 2), np.float32)}
    ids, no_parents = np.arange(genes), sparse.csr_array((3, 3), dtype=bool)
    evidence = Evidence(ids.astype(str), np.array(["1", "2", "3"]), no_parents, ids, {}, {}, embeddings)
    truth = cluster[:, None] == [0, 1, 9]
    return evidence, Labels(sparse.csr_array(truth), ids >= 0).hiding(ids >= 2 * genes // 3), truth


@pytest.fixture(scope="module")
def task():
    return clusters(300)


@pytest.mark.parametrize("name", [name for name, recipe in MODELS.items() if recipe.needs_embeddings])
def test_each_finds_planted_functions(task, name):
    evidence, labels, truth = task
    scores = build_model(name, evidence).score(labels, EVERYONE[200:])
    assert roc_auc_score(truth[200:, :2], scores[:, :2]) > 0.95
    assert scores[:, 2].max() < np.median(scores[truth[200:]])


@pytest.mark.parametrize("kernel", [Kernel("linear"), Kernel("rbf", 2.0), Kernel("poly", 1.0, 3)])
@pytest.mark.parametrize("balanced", [False, True])
def test_the_svm_is_that_of_libsvm(task, kernel, balanced):
    evidence, labels, truth = task
    points = stacked_embeddings(evidence)
    weight = "balanced" if balanced else None
    peer = SVC(kernel=kernel.name, gamma=kernel.gamma, degree=kernel.degree, class_weight=weight)
    expected = peer.fit(points[:200], truth[:200, 0]).decision_function(points)
    scores = Svm(evidence, seed=0, device="cpu", kernel=kernel, balanced=balanced).score(labels, EVERYONE)
    # The two differ in that ours penalises the bias.
    assert np.abs(scores[:, 0] - expected).mean() < 0.1


def test_few_landmarks_come_close_to_the_whole_kernel(task, monkeypatch):
    points, kernel = stacked_embeddings(task[0]), Kernel("rbf")
    monkeypatch.setattr(svm, "LANDMARKS", 100)
    features = kernel.features(points, seed=0)
    assert np.abs(features @ features.T - 1 - kernel.between(points, points)).mean() < 0.01


@pytest.mark.parametrize("name", ["svm", "gbm", "dnn"])
def test_oversampling_raises_the_scores_of_a_rare_term(task, name):
    evidence, labels, _ = task
    at_random = Labels(sparse.csr_array(np.random.default_rng(0).random((300, 3)) < 0.15), labels.known)
    plain, oversampled = (
        build_model(model, evidence).score(at_random, EVERYONE[200:])
        for model in (name, f"{name}-oversampled")
    )
    assert oversampled.mean() > plain.mean()


@pytest.mark.parametrize("name", ["svm-balanced", "gbm", "ddemon"])
def test_layers_without_edges_give_all_genes_one_score(name):
    evidence, labels, _ = clusters(12)
    blank = replace(evidence, embeddings={"empty": evidence.embeddings["empty"]})
    scores = build_model(name, blank).score(labels, np.arange(12))
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(np.ptp(scores, axis=0), 0, atol=1e-5)


def test_shares_outranked_are_the_usual_ranks():
    scores = np.random.default_rng(0).integers(20, size=50)
    np.testing.assert_allclose(outranked(scores, scores), (rankdata(scores) - 0.5) / 50)


def test_aggregates_are_ordered_and_do_not_depend_on_who_else_is_scored(task):
    evidence, labels, _ = task
    models = [Ddemon(evidence, seed=0, device="cpu", aggregate=name) for name in ("max", "average", "min")]
    worst, average, best = (model.score(labels, EVERYONE) for model in models)
    assert (worst <= average + 1e-6).all()
    assert (average <= best + 1e-6).all()
    assert worst.mean() < best.mean()
    np.testing.assert_allclose(models[1].score(labels, np.array([250, 3])), average[[250, 3]], atol=1e-3)


def test_the_grid_ranks_the_papers_84_configurations():
    evidence, labels, _ = clusters(90)
    table = svm_grid(evidence, labels, np.arange(90) % 3, seed=0)
    assert len(table.drop_duplicates(["kernel", "C", "gamma", "degree"])) == 84
    assert table["ap"].is_monotonic_decreasing
    assert table["ap"].iloc[0] > 0.9 > table["ap"].iloc[-1]
