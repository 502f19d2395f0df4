"""The contract that every model and baseline keeps."""

import numpy as np
import pytest
from scipy import sparse

from geneloom.errors import StudyError
from geneloom.ml.function.evaluation.baselines import NormalisedLayer, build_baselines
from geneloom.ml.function.evaluation.crossfit import cross_fit
from geneloom.ml.function.evaluation.folds import assign_folds, held_out_masks
from geneloom.ml.function.evaluation.metrics import term_metrics
from geneloom.ml.function.inputs import Labels
from geneloom.ml.function.models import MODELS, build_model

UNINFORMED = ["term-frequency", "degree"]
NAMES = [*MODELS, "neighbour-voting", "label-propagation", *UNINFORMED]


@pytest.fixture(scope="module")
def study(planted):
    evidence, labels, _ = planted()
    return evidence, labels, held_out_masks(assign_folds(evidence.groups, 2, seed=1), labels)[0]


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


def held_out_scores(name, evidence, labels, hidden):
    baselines = build_baselines(
        [NormalisedLayer(layer) for layer in evidence.layers.values()], len(hidden), seed=0
    )
    model = baselines.get(name) or build_model(name, evidence, device="cpu")
    return cross_fit(model, evidence, labels, [[hidden]], name)[0].scores


@pytest.fixture(scope="module")
def scores(name, study):
    return held_out_scores(name, *study)


def test_learns_planted_functions_and_keeps_to_the_ontology(name, study, scores):
    _, labels, hidden = study
    auc = term_metrics(scores, labels.matrix[hidden])["auc"].mean()
    assert abs(auc - 0.5) < 0.1 if name in UNINFORMED else auc > 0.8
    assert np.isfinite(scores).all()
    assert (scores[:, :2] <= scores[:, 6:]).all()


def test_held_out_genes_labels_cannot_change_their_scores(name, study, scores):
    evidence, labels, hidden = study
    flipped = Labels(sparse.csr_array(labels.matrix.toarray() ^ hidden[:, None]), labels.known)
    np.testing.assert_array_equal(held_out_scores(name, evidence, flipped, hidden), scores)


def test_shuffled_labels_fall_to_chance(name, study):
    evidence, labels, hidden = study
    order = np.arange(len(hidden))
    order[labels.known] = np.random.default_rng(0).permutation(order[labels.known])
    shuffled = Labels(labels.matrix[order], labels.known)
    metrics = term_metrics(held_out_scores(name, evidence, shuffled, hidden), shuffled.matrix[hidden])
    assert metrics["auc"].mean() == pytest.approx(0.5, abs=0.08)
    assert metrics["ap"].mean() == pytest.approx(shuffled.matrix[hidden].mean(), abs=0.07)


def test_a_misspelt_model_gets_a_suggestion(study):
    with pytest.raises(StudyError, match="Did you mean loom"):
        build_model("lom", study[0])
