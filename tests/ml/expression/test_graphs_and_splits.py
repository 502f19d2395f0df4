import numpy as np
import pytest
from scipy import sparse

from geneloom.errors import InputError
from geneloom.ml.expression.dataset import Scaled
from geneloom.ml.expression.fitting import Outcome
from geneloom.ml.expression.graphs import candidate_thresholds, edge_count, heavier_than, shuffled
from geneloom.ml.expression.landmarks import NOISE, choose_landmarks, judge_landmarks
from geneloom.ml.expression.model_comparison import graph_effect
from geneloom.ml.expression.splits import split_samples

SAMPLES = [f"s{number}" for number in range(100)]


@pytest.mark.parametrize("directed", [False, True])
def test_a_shuffle_keeps_degrees_and_weights_and_little_else(graph_of, directed):
    graph = graph_of(60)
    if directed:
        graph = sparse.csr_array(sparse.triu(graph) + sparse.tril(graph_of(60, seed=1)))
    before, after = graph.toarray(), shuffled(graph, 0).toarray()
    for axis in (0, 1):
        assert ((after != 0).sum(axis) == (before != 0).sum(axis)).all()
    assert (np.sort(after, axis=None) == np.sort(before, axis=None)).all()
    assert not after.diagonal().any()
    assert (after == after.T).all() != directed
    assert ((before != 0) & (after != 0)).sum() < 0.4 * graph.nnz


def test_thresholds_follow_the_graphs_own_weights(graph_of):
    graph = graph_of(60) * 1000
    kept = [edge_count(heavier_than(graph, cut)) / edge_count(graph) for cut in candidate_thresholds(graph)]
    assert kept == pytest.approx([1, 0.5, 0.25, 0.1], abs=0.01)
    assert candidate_thresholds((graph > 0).astype(float)) == [0]


@pytest.mark.parametrize(
    ("real", "verdict"), [(0.30, "helps"), (0.399, "no evidence"), (0.40, "no evidence"), (0.50, "harms")]
)
def test_a_gain_within_the_chance_of_training_is_no_evidence(real, verdict):
    def outcome(error):
        errors = error + np.linspace(-0.1, 0.1, 500)
        return Outcome(error, errors, errors, errors, errors, 1, 1.0)

    assert (
        graph_effect(outcome(real), [outcome(error) for error in (0.398, 0.40, 0.402)])["verdict"] == verdict
    )


def test_donors_stay_whole():
    donors = np.array([f"d{max(number // 3, 15)}" for number in range(100)])
    split = split_samples(SAMPLES, donors=donors)
    assert sorted(np.concatenate(split)) == list(range(100))
    assert sum(len(set(donors[rows])) for rows in split) == len(set(donors))
    assert len(split.train) >= 75


def test_the_order_of_samples_does_not_change_the_split():
    forwards, backwards = split_samples(SAMPLES), split_samples(SAMPLES[::-1])
    assert all((ours == 99 - theirs).all() for ours, theirs in zip(forwards, backwards, strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": ["train"] * 99 + ["tset"]}, "s99 has the split 'tset'"),
        ({"parts": ["Train"] * 90 + ["test"] * 10}, "valid part has 0"),
        (
            {"parts": ["train", "val", "test", "train"] * 25, "donors": ["d"] * 100},
            "Donor d has samples in both",
        ),
    ],
)
def test_a_bad_split_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        split_samples(SAMPLES, **options)


def test_scaling_sees_training_samples_only(task, values):
    split, changed = task.data.split, values.copy()
    changed[np.concatenate([split.valid, split.test])] -= 100
    changed[split.test[0], 3] = np.nan
    data = Scaled.of(changed, task.data.genes, split)
    np.testing.assert_allclose(data.mean, values[split.train].mean(0), rtol=1e-5)
    np.testing.assert_allclose(data.deviation, values[split.train].std(0), rtol=1e-5)
    assert data.floor == np.delete(values[split.train], 3, axis=1).min()
    assert np.flatnonzero(~data.complete).tolist() == [3]


def test_landmark_choice_equals_a_direct_greedy_search(task):
    scores = task.data.z_scores(task.data.matrix[task.data.split.train], np.arange(60)).numpy().clip(-4, 4)
    residual = scores.T.astype(float) @ scores / len(scores) + NOISE * np.eye(60)
    expected = []
    for _ in range(8):
        own = residual.diagonal()
        best = (((residual**2).sum(0) - own**2) / np.maximum(own, NOISE)).argmax()
        residual = residual - np.outer(residual[best], residual[best]) / own[best]
        expected.append(best)
    assert choose_landmarks(task.data, 8).tolist() == expected
    with pytest.raises(InputError, match="Ask for 1 to 59"):
        choose_landmarks(task.data, 60)


def test_chosen_landmarks_beat_random_and_variable_genes(task_of):
    random = np.random.default_rng(0)
    modules = np.repeat(random.normal(size=(200, 8)) * np.arange(1, 9), 10, axis=1)
    data = task_of((modules + random.normal(0, 0.3, modules.shape)).astype(np.float32)).data
    errors = judge_landmarks(data, choose_landmarks(data, 8))
    assert errors["chosen"] < 0.6 * min(errors["random"], errors["most variable"])
