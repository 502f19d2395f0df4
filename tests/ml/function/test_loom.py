from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from geneloom.errors import InputError
from geneloom.ml import Loom
from geneloom.ml.function.evaluation import crossfit
from geneloom.ml.function.evaluation.baselines import LabelPropagation, NormalisedLayer
from geneloom.ml.function.evaluation.metrics import mean_ap
from geneloom.ml.function.inputs import Labels
from geneloom.ml.function.loom import model as loom
from geneloom.ml.function.loom.corrections import RelatedTerms, StudyBias
from geneloom.ml.function.loom.features import Features
from geneloom.ml.function.loom.model import LoomModel
from geneloom.ml.function.loom.stacker import MEMBERS, WIDTH, Examples, Stacker, loss_gradient, named_parts
from geneloom.ml.function.solve import SparseRidge, logistic_regression
from geneloom.ml.function.views import View, build_views
from geneloom.ml.kernels.walk_cpu import CpuKernels


def unknown_ap(model, labels, truth):
    unknown = np.flatnonzero(~labels.known)
    return mean_ap(model.score(labels, unknown), sparse.csr_array(truth[unknown]))


def test_beats_label_propagation_and_credits_the_informative_layers(planted):
    evidence, labels, truth = planted()
    unknown = np.flatnonzero(~labels.known)
    scores, steps = LoomModel(evidence).explain(labels, unknown)
    propagation = LabelPropagation(
        [NormalisedLayer(layer) for layer in evidence.layers.values()], len(truth), 0
    )
    assert mean_ap(scores, sparse.csr_array(truth[unknown])) > unknown_ap(propagation, labels, truth)
    articles, partners, noise = steps.swapaxes(0, 1)[:, truth[unknown]].mean(axis=1)
    assert min(articles, partners) > 3 * abs(noise)
    assert not steps[unknown >= len(truth) - 10].any()


def test_the_code_for_a_gpu_gives_the_cpus_scores_on_tensors(planted, monkeypatch):
    from geneloom.ml.kernels.walk_cuda import TorchKernels

    evidence, labels, truth = planted()
    rng, unknown = np.random.default_rng(0), np.flatnonzero(~labels.known)
    evidence = replace(
        evidence,
        groups=np.arange(len(truth)) // 2,
        transfers={"other": sparse.csr_array(truth * (rng.random(truth.shape) < 0.2), dtype=np.float32)},
        features={"partners": rng.normal(size=(len(truth), 8)).astype(np.float32)},
    )
    networks = [NormalisedLayer(layer) for layer in evidence.layers.values()]

    def results():
        propagation = LabelPropagation(networks, len(truth), 0, "cpu").score(labels, unknown)
        return *LoomModel(evidence, device="cpu").explain(labels, unknown), propagation

    scores, steps, propagation = results()
    monkeypatch.setattr(crossfit, "kernels_on", lambda *_: TorchKernels("cpu"))
    # As on a card, where numpy cannot read a tensor that has not been fetched.
    monkeypatch.setattr("torch.Tensor.__array__", lambda *_, **__: pytest.fail("numpy was given a tensor"))
    tensor_scores, tensor_steps, tensor_propagation = results()
    np.testing.assert_allclose(tensor_propagation, propagation, atol=1e-5)
    # Training amplifies the rounding, in which the two libraries differ.
    assert np.abs(tensor_scores - scores).mean() < 0.005
    assert np.abs(tensor_steps.astype(int) - steps).mean() < 0.5


def test_terms_in_several_blocks_keep_their_columns(planted, monkeypatch):
    monkeypatch.setattr(loom, "_TERMS_AT_ONCE", 3)
    evidence, labels, truth = planted()
    assert unknown_ap(LoomModel(evidence), labels, truth) > 0.85


def test_a_reference_species_annotations_are_enough(planted):
    evidence, labels, truth = planted()
    evidence = replace(evidence, layers={}, transfers={"other": sparse.csr_array(truth, dtype=np.float32)})
    assert unknown_ap(LoomModel(evidence), labels, truth) > 0.99


def test_one_known_gene_and_a_layer_without_edges_give_finite_scores(planted, layer_of):
    evidence, _, truth = planted(40)
    empty = layer_of(np.zeros((40, 40)), symmetric=True)
    model = LoomModel(replace(evidence, layers={**evidence.layers, "empty": empty}))
    one = Labels(sparse.csr_array(truth), np.ones(40, bool)).hiding(np.arange(40) > 0)
    assert np.isfinite(model.score(one, np.arange(1, 40))).all()


@pytest.mark.parametrize("unit", [1e-15, 1e25])
def test_the_unit_of_edge_weights_does_not_matter(planted, layer_of, unit):
    partners = planted()[0].layers["partners"]
    scaled = layer_of(partners.factors[0] * unit, symmetric=True)
    np.testing.assert_allclose(View(0, scaled).votes.degree, View(0, partners).votes.degree, rtol=1e-5)


def test_a_small_article_outweighs_a_large_one(layer_of):
    cited = np.zeros((50, 2))
    cited[[0, 1], 0] = cited[[0, *range(2, 50)], 1] = 1
    votes = View(0, layer_of(cited, cited.T, symmetric=True)).votes @ np.eye(50)
    assert votes[0, 1] > 5 * votes[0, 2] > 0


def test_ridge_matches_the_closed_form():
    rng = np.random.default_rng(0)
    profiles = rng.random((30, 12)) * (rng.random((30, 12)) < 0.3)
    # One feature is of a single gene, and one is of none.
    profiles[1:, :2] = 0
    profiles[0, :2] = 0.7, 0
    queries, targets = rng.random((5, 12)), rng.normal(size=(30, 40))
    exact = np.linalg.solve(profiles.T @ profiles + 2 * np.eye(12), profiles.T @ targets)
    ridge = SparseRidge(sparse.csr_array(profiles), sparse.csr_array(queries), 2.0, 20, CpuKernels())
    np.testing.assert_allclose(ridge.estimates(targets), queries @ exact, atol=1e-4)


def test_the_stacker_recovers_probabilities_from_a_sample_and_its_additions_sum_up():
    rng = np.random.default_rng(0)
    cause, bystander = rng.random((2, 20_000, 1), np.float32)
    features = Features(np.full((2, 1), 0.1, np.float32), [rng.random(20_000)], [cause, bystander])
    truth = rng.random(cause.shape) < expit(4 * cause - 5)
    genes, terms = np.nonzero(truth | (rng.random(truth.shape) < 0.2))
    sampling_rates = np.full(len(genes), 0.2, np.float32)
    stacker = Stacker.fit(
        Examples(features.inputs(genes, terms), truth[genes, 0], sampling_rates, np.ones(len(genes))), rng
    )

    log_odds, added = stacker.log_odds(features)
    assert np.abs(expit(log_odds) - expit(4 * cause - 5)).mean() < 0.01
    silent = stacker.log_odds(replace(features, pairs=[0 * cause, 0 * bystander]))[0]
    np.testing.assert_allclose(added.sum(axis=0), log_odds - silent, atol=1e-3)
    assert added[0].mean() > 5 * np.abs(added[1]).mean()


def test_the_stackers_gradient_is_that_of_torch():
    import torch

    rng = np.random.default_rng(0)
    parameters, inputs = rng.normal(size=(7, MEMBERS * WIDTH)), rng.normal(size=(30, 5))
    truth, offsets = rng.integers(2, size=(30, 1)).astype(float), rng.random((30, 1))
    tracked = torch.tensor(parameters, requires_grad=True)
    hidden, output, intercepts = named_parts(tracked)
    units = (torch.tensor(inputs) @ hidden).relu() * output
    log_odds = units.view(30, MEMBERS, WIDTH).sum(-1) + intercepts + torch.tensor(offsets)
    targets = torch.tensor(truth).expand_as(log_odds)
    (torch.nn.functional.binary_cross_entropy_with_logits(log_odds, targets) * MEMBERS).backward()
    np.testing.assert_allclose(loss_gradient(parameters, inputs, truth, offsets), tracked.grad, atol=1e-9)


def test_logistic_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(500, 3))
    truth = rng.random(500) < expit(design @ [2, -1, 0])
    expected = LogisticRegression(C=0.5, fit_intercept=False).fit(design, truth).coef_[0]
    np.testing.assert_allclose(logistic_regression(design, truth, 0, 2.0), expected, atol=0.01)


def test_related_terms_lift_a_low_score_and_spare_a_sure_one(planted):
    sure_of_a = np.where(np.arange(7) == 0, 0.99, 0.01).astype(np.float32)[None]
    corrected = RelatedTerms(planted()[1]).applied(sure_of_a)[0]
    assert corrected[0] > 0.97
    assert corrected[6] > 1.5 * corrected[2]


def test_study_bias_lowers_the_low_scores_of_genes_that_look_unstudied(planted):
    evidence, labels, _ = planted()
    bias = StudyBias(evidence, build_views(evidence.layers), labels.hiding(np.arange(400) >= 390).known)
    corrected = bias.applied(np.tile(np.float32([0.001, 0.9]), (400, 1)), np.arange(400))
    assert corrected[390:, 0].max() < 0.7 * np.median(corrected[:390, 0])
    assert corrected[:, 1].min() > 0.85


def test_evidence_that_no_known_gene_has_moves_no_score(planted, layer_of):
    evidence, labels, truth = planted()
    unknown = np.flatnonzero(~labels.known)
    shares = sparse.csr_array(truth * ~labels.known[:, None], dtype=np.float32)
    steps = LoomModel(replace(evidence, transfers={"other": shares})).explain(labels, unknown)[1]
    assert not steps[:, -1].any()


def test_the_estimator_scores_unlabelled_genes_and_gains_from_their_group_mates(planted):
    evidence, _, truth = planted()
    genes = evidence.layers["noise"].genes
    table, unlabelled = pd.DataFrame(truth[:, :6], genes, [*"abcdef"]), genes[::8]
    labels, groups = table.drop(unlabelled), pd.Series(evidence.groups, genes)

    def accuracy(*arguments):
        found = clone(Loom(folds=2)).fit(*arguments).predict_proba(unlabelled)
        return (found.idxmax(axis=1) == table.loc[unlabelled].idxmax(axis=1).to_numpy()).mean()

    noise = [evidence.layers["noise"]]
    assert accuracy(noise, labels) < 0.4 < 0.9 < accuracy(noise, labels, groups)
    with pytest.raises(InputError, match="'other', which is no gene"):
        Loom().fit(noise, labels.rename(index={genes[1]: "other"}))
    with pytest.raises(InputError, match="crosstab"):
        Loom().fit(noise, labels.reset_index())


def test_the_estimator_takes_one_layer_a_dict_of_groups_and_a_device(planted, monkeypatch):
    evidence, _, truth = planted()
    layer, devices = evidence.layers["partners"], []
    labels, groups = pd.DataFrame(truth[:, :6], layer.genes)[10:], pd.Series(evidence.groups, layer.genes)
    monkeypatch.setattr(
        "geneloom.ml.function.loom.estimator.LoomModel",
        lambda *given, **options: devices.append(options["device"]) or LoomModel(*given, **options),
    )
    found = clone(Loom(folds=2, device="cpu")).fit(layer, labels, groups.to_dict())
    assert found.scores_.equals(Loom(folds=2, device="cpu").fit([layer], labels, groups).scores_)
    assert devices == ["cpu", "cpu"] and Loom().device == "auto"

    matrix = layer.factors[0]
    for wrong in (matrix, matrix.toarray(), [matrix], {"partners": matrix}, [], None):
        with pytest.raises(InputError, match=r"Layer\.from_adjacency"):
            Loom().fit(wrong, labels)
    for wrong in (matrix, evidence.groups, {"OG1": list(layer.genes[:2])}):
        with pytest.raises(InputError, match="a Series or a dict"):
            Loom().fit(layer, labels, wrong)
    with pytest.raises(InputError, match="Two layers are named"):
        Loom().fit([layer, layer], labels)
