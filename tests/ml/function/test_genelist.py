import numpy as np
import pytest

from geneloom.errors import InputError
from geneloom.ml.function.evaluation.metrics import Ranked
from geneloom.ml.function.list_ranking import ListRanker


def test_half_a_function_finds_the_other_half(planted):
    evidence, _, truth = planted()
    members = truth[:, 0] & (evidence.groups % 2 == 0)
    ranking = ListRanker(evidence.layers, evidence.groups).rank(members)
    assert Ranked.of(ranking.scores[~members], truth[~members, 0]).auc() > 0.8
    # The unlisted half counts as negatives, which about halves the AP.
    assert ranking.signal.ap > 2 * members.mean()
    assert sum(ranking.shares.values()) == pytest.approx(1)
    assert list(ranking.shares)[-1] == "noise"


def test_random_lists_do_not_predict_themselves(planted):
    evidence = planted()[0]
    lists = np.random.default_rng(0).random((10, 400)) < 0.1
    aucs = [ListRanker(evidence.layers, evidence.groups).rank(members).signal.auc for members in lists]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


def test_two_genes_of_one_group_are_enough_and_one_is_not(planted):
    evidence = planted()[0]
    assert ListRanker(evidence.layers, evidence.groups).rank(evidence.groups == 3).scores.max() > 0
    with pytest.raises(InputError, match="at least 2"):
        ListRanker(evidence.layers, evidence.groups).rank(np.arange(400) == 3)


def test_random_lists_are_as_highly_expressed_as_the_real_one(planted):
    evidence, _, truth = planted()
    # A function stands in for the genes that an experiment detects: they are linked to each other.
    members = truth[:, 0] & (evidence.groups % 4 > 0)
    plain = ListRanker(evidence.layers, evidence.groups).rank(members).signal
    matched = ListRanker(evidence.layers, evidence.groups, levels=[truth[:, 0] * 1.0]).rank(members).signal
    assert plain.auc == matched.auc > plain.chance_auc + 0.15
    assert matched.chance_auc == pytest.approx(matched.auc, abs=0.06) and matched.verdict == "none"
