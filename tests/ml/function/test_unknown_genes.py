"""Precision, family transfer and the three lists, on planted studies whose whole truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from geneloom.ml.function.assessment import Assessment, Procedure
from geneloom.ml.function.bases import FAMILY
from geneloom.ml.function.evaluation.folds import assign_folds
from geneloom.ml.function.evaluation.metrics import mean_ap, measure
from geneloom.ml.function.evaluation.precision import later_shift
from geneloom.ml.function.extension import extend
from geneloom.ml.function.inputs import Evidence, Labels, OwnAnnotations
from geneloom.ml.function.listing import headings, without_implied
from geneloom.ml.function.reasons import mixed_families
from geneloom.ml.grouping import connected_groups


def stated_and_true(table, truth, column):
    top = table[table["held_out_precision"] >= 0.5]
    return top[column].mean(), truth[top["gene"], top["term"]].mean()


def test_precision_is_the_held_out_one_where_genes_are_unknown_at_random(planted, branch_of):
    evidence, labels, truth = planted(1200)
    table = Assessment(branch_of(evidence, labels), Procedure(folds=2)).predictions()
    stated, true = stated_and_true(table, truth, "precision")
    assert stated == pytest.approx(stated_and_true(table, truth, "held_out_precision")[0], abs=0.03)
    assert stated == pytest.approx(true, abs=0.07)


def test_precision_falls_where_curators_annotated_most_genes_that_have_the_terms(layer_of, branch_of):
    rng = np.random.default_rng(0)
    # Half of the genes have one of four terms. The others have another function, or none that is known.
    truth = rng.integers(8, size=4000)[:, None] == np.arange(4)
    cited = rng.random((4000, 400)) < np.where(truth.repeat(100, axis=1), 0.025, 0.002)
    known = rng.random(4000) < np.where(truth.any(axis=1), 0.95, 0.4)
    layers, ids = {"articles": layer_of(cited, cited.T, symmetric=True)}, np.arange(4000)
    evidence = Evidence(ids, np.arange(4), sparse.csr_array((4, 4), dtype=bool), ids, layers)
    labels = Labels(sparse.csr_array(truth), np.ones(4000, bool)).hiding(~known)
    table = Assessment(branch_of(evidence, labels), Procedure(folds=2)).predictions()
    held_out, true = stated_and_true(table, truth, "held_out_precision")
    assert held_out - true > 0.3
    assert stated_and_true(table, truth, "precision")[0] - true < 0.75 * (held_out - true)
    assert table["precision"][table["held_out_precision"] < 0.5].max() < 0.3


@pytest.fixture(scope="module")
def families(planted, layer_of):
    """Pairs of homologs, with a layer that only repeats which genes are a pair."""
    evidence, _, truth = planted(600)
    members = np.eye(300)[evidence.groups]
    twins = layer_of(members, members.T, symmetric=True)
    layers = {"noise": evidence.layers["noise"], "literature": twins, "homologs": twins}
    evidence = replace(evidence, layers=layers, homology=("homologs",), bases={"homologs": FAMILY})
    return (
        evidence,
        Labels(sparse.csr_array(truth), np.ones(600, bool)).hiding(np.arange(600) % 8 == 0),
        truth,
    )


def test_a_group_mate_counts_once_and_as_family_transfer(families, branch_of):
    evidence, labels, truth = families
    assessment = Assessment(branch_of(evidence, labels), Procedure(folds=3))
    confident = assessment.predictions().query("precision >= 0.8")
    assert len(confident) > 60
    assert truth[confident["gene"], confident["term"]].all()
    assert set(confident["basis"]) == {"family transfer"}
    assert not confident["evidence"].str.contains("literature").any()
    splits = assessment.figures()[0]["splits"]
    assert splits["group"]["loom"]["ap"]["mean"] < 0.3 < 0.6 < splits["gene"]["loom"]["ap"]["mean"]


def test_mates_are_no_evidence_where_no_two_known_genes_are_mates(families, branch_of):
    evidence, _, truth = families
    labels = Labels(sparse.csr_array(truth), np.ones(600, bool)).hiding(np.arange(600) % 2 == 0)
    table = Assessment(branch_of(evidence, labels), Procedure(folds=2)).predictions()
    assert not table["evidence"].str.contains("homologs|literature").any()
    assert (table["precision"] < 0.8).all()


def test_wrong_annotations_are_the_most_doubted(planted, branch_of):
    evidence, _, truth = planted(800)
    wrong, given = np.arange(0, 780, 40), truth[:, :6].copy()
    given[wrong] = np.roll(given[wrong], 1, axis=1)
    labels = Labels(sparse.csr_array(given), np.ones(800, bool))
    doubts = Assessment(branch_of(evidence.of_terms(np.arange(6)), labels), Procedure(folds=2)).doubts()[:15]
    found = doubts[doubts["gene"].isin(wrong)]
    assert len(found) >= 11
    assert truth[found["gene"], found["rival"]].mean() > 0.9


def test_a_genes_own_terms_suggest_those_that_go_with_them():
    rng = np.random.default_rng(0)
    truth = np.eye(5, dtype=bool)[rng.integers(5, size=600)].repeat(3, axis=1)
    given = sparse.csr_array(truth & (rng.random(truth.shape) < 0.75))
    no_parents, terms = sparse.csr_array((15, 15), dtype=bool), np.arange(15)
    evidence = Evidence(np.arange(600), terms, no_parents, np.arange(600), {})
    labels, own = (
        Labels(given, given.sum(axis=1) > 0),
        OwnAnnotations(given, sparse.eye_array(15, format="csr"), terms),
    )
    extension = extend(np.full(truth.shape, 0.15, np.float32), evidence, labels, own, 0.2, seed=0)
    lacking = ~given.toarray()
    assert mean_ap(extension.scores * lacking, sparse.csr_array(truth & lacking)) > 0.9
    assert extension.test["ap"] > 3 * extension.test["ap_without_own_annotations"]
    assert extension.scores[~labels.known] == pytest.approx(0.15 / 3 * 0.2)


def test_an_ancestor_is_listed_only_if_it_is_clearly_surer_than_its_descendants():
    chain = sparse.csr_array(np.tri(3, k=-1, dtype=bool))
    table = pd.DataFrame(
        {
            "gene": [0, 0, 0, 1, 1, 2],
            "term": [0, 1, 2, 0, 2, 0],
            "precision": [0.95, 0.9, 0.85, 0.9, 0.2, 0.6],
        }
    )
    assert without_implied(table, chain, "precision").index.tolist() == [2, 3, 4, 5]


def test_a_common_term_is_a_heading_only_if_genes_rarely_end_there(planted):
    evidence, labels, _ = planted()
    assert evidence.terms[headings(labels, evidence.parents)].tolist() == ["ab"]


def test_a_group_is_mixed_if_its_known_genes_share_no_term():
    matrix = sparse.csr_array(np.array([[1, 0], [0, 1], [0, 0], [1, 0], [1, 1], [0, 1], [1, 0]], bool))
    groups = np.array([0, 0, 0, 1, 1, 1, 2])
    evidence = Evidence(np.arange(7), np.arange(2), sparse.csr_array((2, 2), dtype=bool), groups, {})
    assert np.flatnonzero(mixed_families(evidence, Labels(matrix, matrix.sum(axis=1) > 0))).tolist() == [
        0,
        1,
        2,
    ]


def test_later_annotations_shift_the_precision_towards_what_they_confirm():
    stated, confirmed = np.full(400, 0.5), np.arange(400) % 4 == 0
    assert later_shift(stated, confirmed, np.arange(400)) == pytest.approx(np.log(1 / 3), abs=0.1)
    assert abs(later_shift(stated, confirmed, np.zeros(400, int))) < 0.1


def test_a_large_group_leaves_the_other_folds_even():
    groups = np.r_[np.zeros(400, int), 1 + np.arange(800) // 4]
    assert sorted(np.bincount(assign_folds(groups, 5, seed=0))) == [200, 200, 200, 200, 400]


def test_chained_families_are_cut_apart_and_a_group_of_most_genes_is_dissolved():
    family = np.arange(600) // 20
    chained = (family[:, None] == family) | (np.eye(600, k=20, dtype=bool) & (np.arange(600) % 20 == 0))
    assert pd.Series(family).groupby(connected_groups(sparse.csr_array(chained), 600)).nunique().max() <= 2
    assert pd.Series(connected_groups(sparse.csr_array(chained), 600)).groupby(family).nunique().max() == 1
    one_group = sparse.csr_array((np.ones(900), (np.arange(900), np.full(900, 1200))), (1201, 1201))
    assert np.bincount(assign_folds(connected_groups(one_group, 1200), 5, seed=0)).tolist() == [240] * 5


def test_copies_of_a_term_do_not_narrow_the_interval_of_the_mean():
    rng = np.random.default_rng(0)
    truth = np.eye(8, dtype=bool)[rng.integers(8, size=400)]
    scores = truth + rng.normal(size=truth.shape)

    def interval(copies):
        own, matrix = scores.repeat(copies, axis=1), sparse.csr_array(truth.repeat(copies, axis=1))
        return measure(own, matrix)[1]["ap"]

    assert interval(10) == pytest.approx(interval(1))
