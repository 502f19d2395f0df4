import numpy as np
import pytest
from scipy import sparse

from geneloom.ml.function.evaluation.calibration import Calibration, evidence_amounts, paper_cuts
from geneloom.ml.function.inputs import Evidence


def test_a_score_means_less_for_genes_whose_like_were_right_less_often():
    rng = np.random.default_rng(0)
    scores, amounts = rng.random((20_000, 2)), rng.random(20_000)
    truth = rng.random(scores.shape) < scores**2 * np.where(amounts > 0.5, 0.9, 0.5)[:, None]
    calibration = Calibration.count(scores, sparse.csr_array(truth), amounts, np.arange(20_000) % 5)
    stated = calibration.precision(np.array([0.9, 0.9, 0.5]), np.array([0.1, 0.9, 0.9]))
    np.testing.assert_allclose(stated, [0.81 * 0.5, 0.81 * 0.9, 0.25 * 0.9], atol=0.05)
    bins = calibration.reliability()
    assert sum(row["pairs"] for row in bins) == scores.size
    assert all(abs(row["stated"] - row["observed"]) < 0.05 for row in bins if row["pairs"] > 1000)


def test_scores_that_say_nothing_get_the_base_rate():
    truth = sparse.csr_array(np.arange(1000)[:, None] < 100)
    calibration = Calibration.count(np.zeros((1000, 1)), truth, np.ones(1000), np.arange(1000) % 5)
    assert calibration.precision(np.array([5.0]), np.ones(1)) == pytest.approx(0.1, abs=0.001)


def test_the_paper_cut_is_the_lowest_score_with_95_percent_precision():
    truth = np.zeros((40, 2), bool)
    truth[[*range(19), 20, 30], 0] = truth[5, 1] = True
    scores = np.tile(-np.arange(40.0)[:, None], 2)
    assert paper_cuts(scores, sparse.csr_array(truth)).tolist() == [-20, np.inf]


def test_genes_that_no_known_gene_reaches_have_no_evidence(layer_of):
    links = sparse.csr_array((np.ones(3), ([0, 2, 3], [1, 1, 4])), shape=(7, 7))
    transfers = {"other": sparse.csr_array(np.arange(7)[:, None] == 6, dtype=np.float32)}
    layers = {"directed": layer_of(links, symmetric=False)}
    evidence = Evidence(
        np.arange(7), np.array(["a"]), sparse.csr_array((1, 1)), np.arange(7), layers, transfers
    )
    assert np.flatnonzero(evidence_amounts(evidence, np.arange(7) == 0)).tolist() == [0, 1, 2, 6]
