"""The files that the evaluate and predict stages write."""

import json
import subprocess
import sys
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score

from geneloom.errors import InputError, StudyError
from geneloom.labels.task import Task
from geneloom.ml.function.assessment import Procedure
from geneloom.ml.function.contributions import read_contributions
from geneloom.ml.function.inputs import Holdout, Labels
from geneloom.pipeline import evaluate, predict


@pytest.fixture(scope="module")
def run(branch_of):
    def run(out, evidence, labels, later=None, **options):
        holdout = later and Holdout(None, later.matrix, later.matrix, later)
        branch = replace(branch_of(evidence, labels), holdout=holdout)
        evaluate.evaluate(Task([branch]), Procedure(folds=2, **options), out)
        texts = dict.fromkeys(["symbol", "description", "chromosome", "start", "end"], pd.NA)
        genes = pd.DataFrame({"gene": evidence.genes, **texts}, dtype="string")
        terms = pd.DataFrame({"term": ["a"], "name": ["=first"]})
        return predict.predict(
            out, {"genes": genes, "terms": terms, "homologs": genes[:0].assign(homolog="")}
        )

    return run


@pytest.fixture(scope="module")
def study(planted, tmp_path_factory, run):
    evidence, labels, truth = planted(800)
    out = tmp_path_factory.mktemp("results")
    later = Labels(sparse.csr_array(truth), np.ones(len(truth), bool))
    run(out, evidence, labels, later)
    return out, evidence, labels, later


def test_metrics_are_those_of_the_stored_scores(study):
    out, evidence, labels, _ = study
    scores = pd.read_parquet(out / "scores.parquet")
    assert list(scores) == ["gene", *evidence.terms]
    assert scores["gene"].tolist() == evidence.genes.tolist()
    assert (scores[["a", "b"]].max(axis=1) <= scores["ab"]).all()
    metrics = pd.read_csv(out / "metrics.tsv", sep="\t")
    assert len(metrics) == 2 * 5 * 7
    expected = average_precision_score(
        labels.matrix[labels.known].toarray(), scores.iloc[labels.known, 1:], average=None
    )
    np.testing.assert_allclose(metrics["ap"][:7], expected, atol=1e-5)


def test_the_summary_tells_useful_layers_from_noise(study):
    content = json.loads((study[0] / "evaluation.json").read_text(), parse_constant=pytest.fail)
    by_group = content["splits"]["group"]
    assert by_group["loom"]["ap"]["low"] > by_group["neighbour-voting"]["ap"]["mean"]
    articles, _, noise = content["layers"]
    assert articles["share"] > 0.3 > 0.1 > noise["share"]
    assert articles["ap_alone"] > 2 * noise["ap_alone"]
    assert (
        articles["ap_without"]
        < noise["ap_without"]
        == pytest.approx(by_group["loom"]["ap"]["mean"], abs=0.02)
    )
    assert content["holdout"]["mean_percentile"] > 80
    assert content["genes"]["unknown_without_evidence"] == 2


def test_predictions_are_for_unknown_genes_with_evidence_and_as_precise_as_stated(study):
    out, evidence, labels, later = study
    table = pd.read_csv(out / "predictions.tsv", sep="\t")
    assert list(table)[:7] == ["gene", "term", "term_name", "rank", "score", "precision", "evidence"]
    genes, terms = (
        np.searchsorted(evidence.genes, table["gene"]),
        pd.Index(evidence.terms).get_indexer(table["term"]),
    )
    assert not labels.known[genes].any()
    assert genes.max() < 790
    assert table["precision"].is_monotonic_decreasing
    assert (table["precision"] <= table["held_out_precision"]).all()
    assert table.sort_values("rank").groupby("term")["precision"].is_monotonic_decreasing.all()
    assert set(table.loc[table["term"] == "a", "term_name"]) == {"'=first"}
    confident = table["held_out_precision"] >= 0.8
    assert confident.sum() > 100
    assert later.matrix[genes, terms][confident].mean() == pytest.approx(
        table["held_out_precision"][confident].mean(), abs=0.05
    )

    best = table.iloc[0]
    added = read_contributions(out / "contributions.npz", best["gene"], best["term"])
    first = next(iter(added))
    assert best["evidence"].startswith(f"{first} {added[first] / sum(max(v, 0) for v in added.values()):.0%}")


def test_the_same_seed_gives_the_same_bytes_without_threads(study, tmp_path, run):
    out, evidence, labels, later = study
    with joblib.parallel_config(backend="sequential"):
        run(tmp_path, evidence, labels, later)
    for name in (*evaluate.FILES, *predict.FILES):
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes(), name


def test_contributions_are_read_with_numpy_alone(study, tmp_path):
    code = "import sys, geneloom.ml.function.contributions\n"
    code += "print({'scipy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    with pytest.raises(InputError, match="no gene G9"):
        read_contributions(study[0] / "contributions.npz", "G9", "a")
    (tmp_path / "cut.npz").write_bytes((study[0] / "contributions.npz").read_bytes()[:500])
    with pytest.raises(StudyError, match="damaged"):
        read_contributions(tmp_path / "cut.npz", "G00000", "a")


def test_a_paper_model_with_one_term_and_no_homolog_groups(planted, tmp_path, run):
    evidence, labels, _ = planted()
    evidence = replace(
        evidence, terms=evidence.terms[:1], parents=sparse.csr_array((1, 1)), groups=np.arange(400)
    )
    table = run(tmp_path, evidence, Labels(labels.matrix[:, :1], labels.known), model="svm", split="gene")
    assert "articles" in table["evidence"][0]
    assert read_contributions(tmp_path / "contributions.npz", "G00000", "a") == {}
    assert not json.loads((tmp_path / "evaluation.json").read_text())["splits_differ"]


def test_a_study_with_no_unknown_gene_and_a_term_of_one_gene_runs(planted, tmp_path, run):
    evidence, _, truth = planted(60)
    truth[:, 5] = np.arange(60) == 0
    assert run(tmp_path, evidence, Labels(sparse.csr_array(truth), np.ones(60, bool))).empty
    assert pd.read_csv(tmp_path / "metrics.tsv", sep="\t")["ap"].notna().all()


def test_terms_that_tell_no_genes_apart_are_refused(planted, tmp_path, run):
    evidence = planted(60)[0]
    with pytest.raises(InputError, match="nothing to tell apart"):
        run(tmp_path, evidence, Labels(sparse.csr_array(np.ones((60, 7), bool)), np.ones(60, bool)))
