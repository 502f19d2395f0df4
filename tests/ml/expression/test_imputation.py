"""Errors, intervals, panels and adaptation, on tissues whose truth is known."""

import numpy as np
import pytest
import torch

from geneloom.errors import GeneloomWarning, InputError
from geneloom.ml.expression.adaptation import adapt
from geneloom.ml.expression.architectures import Design
from geneloom.ml.expression.attribution import attribute
from geneloom.ml.expression.dataset import LandmarkTask, Scaled
from geneloom.ml.expression.fitting import Fitter
from geneloom.ml.expression.gaussian import conditioned, left_out_residuals, precision_of, residuals
from geneloom.ml.expression.hyperparameters import Hyperparameters
from geneloom.ml.expression.imputation import infer
from geneloom.ml.expression.model_folder import load_model, save_model
from geneloom.ml.expression.splits import Split
from geneloom.ml.expression.trained import TrainedModel

LANDMARKS, GENES, FACTORS = 80, 200, 12
NAMES = [f"s{row}" for row in range(200)]
LEVELS = np.random.default_rng(0).uniform(6, 14, GENES)
LOADINGS = np.random.default_rng(1).normal(size=(FACTORS + 3, GENES)) / FACTORS**0.5


def tissue(samples, seed, new=False):
    """Samples differ in noise. A new tissue has three factors that training never saw, one of them steady."""
    random = np.random.default_rng(seed)
    factors = random.normal(size=(samples, FACTORS + 3))
    factors[:, -1] += 2
    factors[:, FACTORS:] *= new
    noise = random.normal(size=(samples, GENES)) * random.uniform(0.1, 0.5, (samples, 1))
    # The last gene shares the first landmark's own noise, as a neighbour on its chromosome would.
    values = LEVELS + factors @ LOADINGS + noise
    values[:, -1] = values[:, 0]
    return values.astype(np.float32)


def fitted(columns):
    split = Split(*np.split(np.arange(520), [400, 500]))
    data = Scaled.of(tissue(520, 2), [f"g{column:03}" for column in range(GENES)], split)
    task, design = LandmarkTask(data, columns, np.arange(LANDMARKS, GENES)), Design(Hyperparameters(epochs=1))
    return TrainedModel.of(task, design, *Fitter(task).fit(design), [])


@pytest.fixture(scope="module")
def model():
    return fitted(np.arange(LANDMARKS))


def only(values, columns=slice(LANDMARKS)):
    panel = np.full_like(values, np.nan)
    panel[:, columns] = values[:, columns]
    return panel


def errors(model, result, truth):
    return np.abs(result.values - truth[:, LANDMARKS:]) / model.about.deviation


def covered(result, truth):
    return (result.bounds[0] <= truth[:, LANDMARKS:]) & (truth[:, LANDMARKS:] <= result.bounds[1])


def test_residuals_equal_direct_regressions():
    scores = torch.randn(30, 6, generator=torch.manual_seed(0))
    precision = precision_of(scores, ridge=0.1)
    without_first = precision_of(scores[1:] * (29 / 30) ** 0.5, ridge=0.1)
    torch.testing.assert_close(
        left_out_residuals(scores, precision)[:1], residuals(scores[:1], without_first)
    )

    gaps = scores.clone()
    gaps[:5, :2] = torch.nan
    filled, found = conditioned(gaps, precision)
    own = precision_of(scores[:, 2:], ridge=0.1)
    torch.testing.assert_close(filled[:5, :2], scores[:5, 2:] @ own @ scores[:, 2:].T @ scores[:, :2] / 30)
    torch.testing.assert_close(found[:5, 2:], residuals(scores[:5, 2:], own))
    torch.testing.assert_close(found[5:], residuals(scores[5:], precision))


@pytest.mark.filterwarnings("ignore:. of 200 samples cannot be inferred")
@pytest.mark.parametrize("new", [False, True], ids=["trained tissue", "new tissue"])
def test_each_samples_error_is_stated_and_intervals_cover(model, new):
    truth = tissue(200, 3, new)
    result = infer(model, only(truth), NAMES, intervals=True)
    done = result.samples["status"] == "inferred"
    true, stated = errors(model, result, truth).mean(1)[done], result.samples["expected_mae"][done]
    assert done.mean() > (0.9 if new else 0.99)
    assert (true.mean() > 1.8 * model.about.error.mean()) == new
    # The new factors' loadings on 80 landmarks tell those on the targets only roughly.
    assert stated.mean() == pytest.approx(true.mean(), rel=0.25 if new else 0.05)
    assert result.genes["mae"].mean() == pytest.approx(stated.mean(), rel=1e-3)
    assert np.corrcoef(true, stated)[0, 1] > 0.8
    assert covered(result, truth)[done].mean() == pytest.approx(0.9, abs=0.1 if new else 0.03)


def test_shuffled_and_empty_samples_are_named_and_left_empty(model):
    values = only(tissue(200, 3))
    values[:5] = np.random.default_rng(0).permuted(values, axis=0)[:5]
    values[5] = np.nan
    with pytest.warns(GeneloomWarning, match="6 of 200 samples.*s0, s1, s2, s3, s4, s5"):
        result = infer(model, values, NAMES)
    assert np.isnan(result.values[:6]).all()
    assert np.isfinite(result.values[6:]).all()
    assert result.samples["status"].tolist() == ["not inferred"] * 6 + ["inferred"] * 194


def test_a_shuffled_batch_is_caught_even_on_a_small_panel(model):
    values = np.random.default_rng(0).permuted(only(tissue(200, 3), slice(25)), axis=0)
    with pytest.warns(GeneloomWarning, match="cannot be inferred"):
        assert (infer(model, values, NAMES).samples["status"] == "not inferred").mean() > 0.9


def test_half_the_landmarks_do_nearly_as_well_as_a_model_of_that_half(model):
    truth, half = tissue(200, 3), np.arange(0, LANDMARKS, 2)
    rival = fitted(half)
    own = infer(rival, only(np.hstack([truth[:, half], truth[:, LANDMARKS:]]), slice(len(half))), NAMES)
    result = infer(model, only(truth, half), NAMES)
    assert errors(model, result, truth).mean() < 1.03 * errors(model, own, truth).mean()


@pytest.mark.parametrize("panel", ["few", "no landmarks", "landmarks and more", "each its own"])
def test_any_panel_has_an_error_to_match(model, panel):
    truth = tissue(200, 3)
    columns = {"few": slice(20), "no landmarks": slice(80, 130), "landmarks and more": slice(170)}
    values = only(truth, columns.get(panel, slice(LANDMARKS)))
    if panel == "each its own":
        values[np.random.default_rng(0).random(values.shape) < 0.5] = np.nan
    result, wanted = infer(model, values, NAMES, intervals=True), np.isnan(values[0, LANDMARKS:])
    found = errors(model, result, truth)
    assert not found[:, ~wanted].any()
    assert (result.genes["origin"] == np.where(wanted, "inferred", "measured")).all()
    assert result.samples["expected_mae"].mean() == pytest.approx(found[:, wanted].mean(), rel=0.1)
    assert covered(result, truth)[:, wanted].mean() == pytest.approx(0.9, abs=0.04)
    usual = errors(model, infer(model, only(truth), NAMES), truth)
    assert (found[:, wanted][:, :-1].mean() < usual[:, wanted][:, :-1].mean()) == (
        panel == "landmarks and more"
    )


@pytest.mark.parametrize("change", ["tissue", "platform"])
def test_twenty_samples_adapt_a_model_and_the_old_tissue_keeps_its_error(model, change, tmp_path):
    old, new = tissue(200, 3), tissue(220, 4, new=change == "tissue")
    if change == "platform":
        new = new + np.random.default_rng(0).normal(-5, 1, GENES).astype(np.float32)
        with pytest.raises(InputError, match="another scale"):
            infer(model, only(new[20:]), NAMES)
    new[:20, -5], new[0, 3] = np.nan, np.nan
    first = adapt(model, new[:10]).model
    adapted, before, after = adapt(first, new[10:20])
    save_model(adapted, tmp_path)
    adapted = load_model(tmp_path)

    result = infer(adapted, only(new[20:]), NAMES)
    true = np.delete(errors(model, result, new[20:]), -5, axis=1).mean()
    usual = errors(model, infer(model, only(old), NAMES), old).mean()
    assert true - usual < 0.35 * (before - usual)
    assert after == pytest.approx(true, rel=0.2)
    assert result.samples["expected_mae"].mean() == pytest.approx(true, rel=0.2)
    assert errors(model, infer(adapted, only(old), NAMES), old).mean() < 1.1 * usual


def test_adaptation_wants_a_few_whole_samples(model):
    with pytest.raises(InputError, match="at least 3 samples"):
        adapt(model, tissue(2, 3))
    with pytest.raises(InputError, match="only 0 of the model's 120 targets"):
        adapt(model, only(tissue(5, 3)))


def test_attribution_finds_the_landmark_that_a_gene_copies(model):
    slopes, shares, correlations = attribute(model, len(model.targets) - 1)
    assert shares.argmax() == 0
    assert slopes[0] == pytest.approx(1, abs=0.25)
    assert correlations[0] == pytest.approx(1, abs=1e-3)
