import json
import shutil

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from geneloom.errors import InputError, StudyError
from geneloom.ml.expression import kernel_machine, training
from geneloom.ml.expression.architectures import Design, GraphConvolution, build
from geneloom.ml.expression.fitting import RIDGES, Fitter
from geneloom.ml.expression.hyperparameters import MODELS, Hyperparameters
from geneloom.ml.expression.imputation import infer
from geneloom.ml.expression.model_folder import load_model, save_model
from geneloom.ml.expression.trained import TrainedModel

QUICK = {"width": 40, "epochs": 8, "batch": 60, "learning_rate": 0.01}
NAMES = [f"s{row}" for row in range(300)]


def trained(task, design):
    module, outcome = Fitter(task).fit(design)
    return TrainedModel.of(task, design, module, outcome, ["g003"]), outcome


def from_landmarks(model, landmarks, **options):
    values = np.pad(landmarks, ((0, 0), (0, 40)), constant_values=np.nan)
    return infer(model, values, NAMES[: len(values)], **options).values


@pytest.fixture(scope="module")
def model(task):
    return trained(task, Design(Hyperparameters(**QUICK)))[0]


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_and_its_saved_errors_are_those_of_its_predictions(
    name, task, values, graph_of, tmp_path
):
    design = Design(Hyperparameters(model=name, graph_layers=2, depth=3, **QUICK), graph_of(20), graph_of(40))
    model, outcome = trained(task, design)
    save_model(model, tmp_path)
    test = values[task.data.split.test]
    inferred = from_landmarks(load_model(tmp_path), test[:, :20])
    errors = np.abs(inferred[:, :40] - test[:, 20:]).mean(0) / values[task.data.split.train, 20:].std(0)
    np.testing.assert_allclose(model.about.error, errors, atol=1e-4)
    assert model.about.correlation[0] == pytest.approx(
        np.corrcoef(inferred[:, 0], test[:, 20])[0, 1], abs=1e-4
    )
    assert (inferred[:, 40] == test[:, 3]).all()
    assert outcome.test < 0.9 * task.read(task.data.split.test)[1].abs().mean()


def test_the_default_beats_ridge_and_dgex(task, model):
    for name in ("linear", "dgex"):
        assert (
            model.about.error.mean()
            < 0.7 * Fitter(task).trial(Design(Hyperparameters(model=name, **QUICK))).test
        )


def test_the_network_takes_over_when_the_kernel_cannot_hold_the_samples(task, model, monkeypatch):
    monkeypatch.setattr(kernel_machine, "MOST_CENTRES", 10)
    blend, _ = Fitter(task).fit(Design(Hyperparameters(epochs=20, batch=60)))
    assert model.module.share.mean() < 0.3 < 0.7 < blend.share.mean()


def test_test_samples_change_nothing_in_the_model(task, task_of, values, model):
    changed = values.copy()
    changed[task.data.split.test] *= -3
    other, _ = trained(task_of(changed), model.design)
    assert (from_landmarks(other, values[:, :20]) == from_landmarks(model, values[:, :20])).all()


def test_constant_genes_and_repeated_samples_do_no_harm(task_of, values):
    odd = np.tile(values[:50], (2, 1))
    odd[:, [0, 25]] = 7.1
    model, outcome = trained(task_of(odd), Design(Hyperparameters(**QUICK)))
    inferred = from_landmarks(model, values[:, :20])
    assert np.isfinite(inferred).all()
    assert (inferred[:, 5] == np.float32(7.1)).all()
    assert np.isnan(outcome.correlation[5])


def test_linear_starts_at_the_ridge_that_suits_the_validation_samples(task_of, values):
    task = task_of(values[:40])
    line, _ = Fitter(task).fit(Design(Hyperparameters(model="linear")).changed(epochs=0))
    train, valid = ([part.numpy() for part in task.read(rows)] for rows in task.data.split[:2])
    fits = [Ridge(ridge * len(train[0]), fit_intercept=False).fit(*train) for ridge in RIDGES]
    best = min(fits, key=lambda fit: np.abs(fit.predict(valid[0]) - valid[1]).mean())
    assert best is not fits[0]
    np.testing.assert_allclose(line.weight.detach(), best.coef_, atol=2e-3)


def test_published_dgex_is_two_halves_under_squared_error_and_momentum(task, monkeypatch):
    monkeypatch.setattr(training, "has_bfloat16", lambda _: False)
    settings = Hyperparameters(model="dgex-published", width=8, dropout=0)
    network, (inputs, truth) = build(Design(settings), 20, 40, 240), task.read(task.data.split.train)
    assert [half[-1].out_features for half in network.halves] == [20, 20]
    trainer, last = training.MomentumTrainer(network, training.Schedule(0.01), "cpu"), network.halves[1][-1]
    trainer.losses, velocity = [3.0, 2.0, 2.5], 0
    trainer._set_rate(0)
    for _ in range(2):
        before, hidden = last.weight.detach().clone(), network.halves[1][:-1](inputs).detach()
        velocity = 0.5 * velocity + 2 * (last(hidden).detach() - truth[:, 20:]).T @ hidden / len(hidden)
        trainer.step(inputs, truth)
        torch.testing.assert_close(last.weight.detach(), before - 0.01 * 0.9 * 3 * velocity)


def test_parameter_counts_are_the_papers(graph_of):
    graph = graph_of(20)

    def first_layer(name):
        layer = build(Design(Hyperparameters(model=name, width=70), graph), 20, 40, 100)[0]
        return sum(weight.numel() for key, weight in layer.named_parameters() if "weight" in key)

    assert [first_layer(name) for name in ("dgex", "ncnn", "gcn")] == [20 * 70, (graph.nnz + 20) * 4, 2 * 4]


def test_the_gcn_follows_its_formula(graph_of):
    graph, inputs = graph_of(9), torch.randn(5, 9)
    layer = GraphConvolution(graph, 3)
    looped = torch.tensor(graph.toarray() / graph.max() + np.eye(9), dtype=torch.float32)
    mixed = inputs @ (looped / looped.sum(0).sqrt() / looped.sum(1, keepdim=True).sqrt())
    expected = layer.convolution.lin_rel(mixed[..., None]) + layer.convolution.lin_root(inputs[..., None])
    torch.testing.assert_close(layer(inputs), expected.flatten(1))


def test_the_threshold_is_chosen_on_validation_samples(task, graph_of):
    settings = Hyperparameters(model="ncnn", threshold="search", **QUICK | {"epochs": 2})
    design, errors = Fitter(task).settled(Design(settings, graph_of(20)))
    assert len(set(errors.values())) == 4
    assert Fitter(task).trial(design).valid == min(errors.values())


def test_training_stops_early_and_keeps_the_best_epoch(task_of):
    noise = task_of(np.random.default_rng(0).normal(size=(100, 40)).astype(np.float32))
    outcome = Fitter(noise).trial(
        Design(Hyperparameters(model="dgex", patience=3, **QUICK | {"epochs": 500}))
    )
    assert len(outcome.history) == outcome.history.argmin() + 4
    assert outcome.valid == pytest.approx(outcome.history.min(), abs=2e-3)


@pytest.mark.parametrize(("name", "damaged"), [("dgex", False), ("dgex", True), ("dgex-published", False)])
def test_an_interrupted_run_ends_as_an_unbroken_one(task, tmp_path, monkeypatch, capsys, name, damaged):
    design, fitter = Design(Hyperparameters(model=name, **QUICK)), Fitter(task, scratch=tmp_path)
    step, left = training.Trainer.step, iter(range(14))

    def interrupted(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(training, "CHECKPOINT_SECONDS", 0)
        patch.setattr(training.Trainer, "step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fitter.fit(design)
    (checkpoint,) = tmp_path.iterdir()
    if damaged:
        checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"\1\2\3\4")
    _, resumed = fitter.fit(design)
    assert ("damaged" if damaged else "resuming after epoch 3") in capsys.readouterr().err
    assert (resumed.by_gene == Fitter(task).trial(design).by_gene).all()
    assert not checkpoint.exists()


def test_a_missing_landmark_is_imputed(model, values):
    gaps = values[:, :20].copy()
    gaps[:, 3], gaps[7, 4] = np.nan, np.nan
    inferred = from_landmarks(model, gaps)
    assert np.abs(inferred[:, 40] - values[:, 3]).mean() < 0.2 * values[:, 3].std()
    assert np.abs(inferred - from_landmarks(model, values[:, :20])).mean() < 0.03


@pytest.mark.parametrize(
    "change",
    [np.exp2, lambda x: x * 0.3, lambda x: x - x.mean(0), lambda x: np.vstack([2 ** x[:1], x[1:]])],
    ids=["counts", "log10", "centred", "one sample of counts"],
)
def test_another_scale_is_refused_with_the_remedy(model, values, change):
    with pytest.raises(InputError, match=r"another scale.*--quantile"):
        from_landmarks(model, change(values[:, :20]))


def test_quantile_normalisation_gives_results_in_the_inputs_units(model, values):
    other = (values + 2) ** 1.5 + np.linspace(0, 30, 300, dtype=np.float32)[:, None]
    inferred = from_landmarks(model, other[:, :20], quantile=True)
    np.testing.assert_allclose(inferred[:, 40], other[:, 3], rtol=1e-5)
    assert np.abs(inferred[:, :40] - other[:, 20:]).mean() < 0.2 * other[:, 20:].std(0).mean()
    with pytest.raises(InputError, match="not z-scores"):
        from_landmarks(model, values[:, :20] - values[:, :20].mean(0), quantile=True)


def test_a_newer_damaged_or_mixed_folder_is_refused(model, tmp_path):
    description, weights = save_model(model, tmp_path / "model")
    whole = json.loads(description.read_text())
    for change, message in [({"format": 99}, "Upgrade"), ({"checksum": 1}, "different models")]:
        description.write_text(json.dumps(whole | change))
        with pytest.raises(StudyError, match=message):
            load_model(tmp_path / "model")
    description.write_text(json.dumps(whole))
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(StudyError, match="damaged"):
        load_model(tmp_path / "model")
    shutil.rmtree(tmp_path / "model")
    with pytest.raises(InputError, match=r"holds no model\.json"):
        load_model(tmp_path)
