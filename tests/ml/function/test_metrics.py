import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

from geneloom.errors import InputError
from geneloom.ml.function.evaluation.folds import assign_folds, held_out_masks
from geneloom.ml.function.evaluation.holdout import holdout_summary, new_annotations
from geneloom.ml.function.evaluation.metrics import Ranked, fmax, measure, term_metrics
from geneloom.ml.function.hierarchy import under_ancestors
from geneloom.ml.function.inputs import Labels


def noisy(decimals, genes=300, terms=5):
    rng = np.random.default_rng(decimals)
    truth = rng.random((genes, terms)) < 0.05
    return (truth + rng.normal(size=truth.shape)).round(decimals), truth


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_auc_and_ap_match_scikit_learn_with_and_without_ties(decimals):
    scores, truth = noisy(decimals)
    table = term_metrics(scores, sparse.csr_array(truth))
    np.testing.assert_allclose(table["auc"], roc_auc_score(truth, scores, average=None))
    np.testing.assert_allclose(table["ap"], average_precision_score(truth, scores, average=None))
    summary = measure(scores, sparse.csr_array(truth))[1]
    assert np.trapezoid(summary["roc"]["tpr"], summary["roc"]["fpr"]) == pytest.approx(
        summary["auc"]["mean"], abs=0.01
    )
    assert np.mean(summary["pr"]["precision"]) == pytest.approx(summary["ap"]["mean"], abs=0.02)


def test_precision_at_k_averages_over_ties():
    ranked = Ranked.of(np.array([3, 2, 2, 2, 2, 1]), np.array([0, 1, 5]))
    assert ranked.precision_at(3) == pytest.approx((1 + 2 / 4) / 3)
    assert ranked.precision_at(50) == 0.5


def test_fmax_matches_its_definition():
    scores, truth = noisy(8)
    annotated = truth.any(axis=1)
    best = 0
    for cut in scores[truth]:
        called = scores[annotated] >= cut
        right, calls = (called & truth[annotated]).sum(axis=1), called.sum(axis=1)
        precision, recall = (
            np.mean(right[calls > 0] / calls[calls > 0]),
            np.mean(right / truth[annotated].sum(axis=1)),
        )
        best = max(best, 2 * precision * recall / (precision + recall))
    assert fmax(scores, sparse.csr_array(truth)) == pytest.approx(best)


def test_intervals_cover_the_truth_and_widen_for_homolog_groups():
    scores, truth = noisy(8, genes=400, terms=200)
    table = term_metrics(scores, sparse.csr_array(truth))
    true_auc = 0.7602  # Of two unit normals one apart.
    assert ((table["auc_low"] <= true_auc) & (true_auc <= table["auc_high"])).mean() >= 0.95
    grouped = term_metrics(scores, sparse.csr_array(truth), np.arange(400) // 100)
    assert (grouped["ap_high"] - grouped["ap_low"] > table["ap_high"] - table["ap_low"]).all()


def test_a_term_without_positives_or_negatives_has_no_metrics():
    table = term_metrics(np.eye(3), sparse.csr_array([[0, 1, 0], [0, 1, 0], [0, 1, 1]]))
    assert table["ap"].isna().tolist() == [True, True, False]


def test_folds_keep_groups_whole_and_follow_the_seed():
    groups = np.random.default_rng(0).integers(200, size=1000)
    folds = assign_folds(groups, 5, seed=1)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert np.abs(np.bincount(folds) - 200).max() < 15
    assert (folds != assign_folds(groups, 5, seed=2)).any()


def test_known_genes_in_one_group_are_refused():
    labels = Labels(sparse.csr_array(np.eye(4, 1, dtype=bool)), np.arange(4) < 2)
    with pytest.raises(InputError, match="too few homolog groups"):
        held_out_masks(assign_folds(np.array([0, 0, 1, 2]), 2, 0), labels)


def test_no_term_stays_above_an_ancestor():
    rng = np.random.default_rng(0)
    steps = np.tril(rng.random((30, 30)) < 0.1, -1)
    ancestors = sparse.csr_array(np.tril(np.linalg.matrix_power(steps + np.eye(30), 30) > 0, -1))
    scores = under_ancestors(rng.random((50, 30), np.float32), ancestors)
    children, parents = ancestors.nonzero()
    assert (scores[:, children] <= scores[:, parents]).all()
    np.testing.assert_array_equal(under_ancestors(scores, ancestors), scores)


def test_later_annotations_rank_among_the_genes_that_lacked_the_term():
    known = np.ones(5, bool)
    earlier, later = (Labels(sparse.csr_array(np.arange(5)[:, None] < n), known) for n in (1, 2))
    scores = np.array([[9.0], [3], [4], [2], [1]])
    summary = holdout_summary(
        scores, scores, np.ones(5), earlier, new_annotations(earlier, later.matrix), later.matrix
    )
    assert (summary["direct_annotations"], summary["direct_percentile"]) == (1, 62.5)
    assert (summary["annotations"], summary["mean_percentile"], summary["degree_percentile"]) == (1, 62.5, 50)
    assert not new_annotations(earlier, earlier.matrix).nnz
