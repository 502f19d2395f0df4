import json
import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import geneloom
from geneloom.cli import main
from geneloom.loaders.expression import read_matrix
from geneloom.sources.elements import Crossing
from geneloom.sources.expression import SIMILAR_TO

GENES = [f"ENSG{number:011}" for number in range(1, 50)] + ['</script><b>"x"']
LANDMARKS = GENES[:20]
SYMBOLS = {gene: f"SYM{number}" for number, gene in enumerate(GENES[:-1])}
RELEASE = Path(__file__).with_name("release_0.2.0")
"""A model that release 0.2.0 trained on simulated values, with an input and that release's result for it."""
STUDY = """
name = "small"
[species.human]
[sources.links]
kind = "network"
path = "links.tsv"
[sources.more]
kind = "network"
path = "more.tsv"
[sources.names]
kind = "aliases"
path = "names.tsv"
[expression]
matrix = "matrix.tsv"
landmarks = "landmarks.txt"
width = 40
epochs = 3
learning_rate = 0.01
"""


def run(*words, fails=False):
    result = CliRunner().invoke(main, ["expression", *map(str, words)], catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def write_study(folder, matrix, extra=""):
    folder.mkdir(exist_ok=True)
    matrix.to_csv(folder / "matrix.tsv", sep="\t")
    (folder / "landmarks.txt").write_text("\n".join(gene for gene in matrix.index if gene in LANDMARKS))
    for name, step in (("links", 1), ("more", 7)):
        edges = [
            f"{a}\t{b}\t{weight}" for weight, (a, b) in enumerate(zip(GENES, GENES[step:-1], strict=False), 1)
        ]
        (folder / f"{name}.tsv").write_text("\n".join(["source\ttarget\tweight", *edges]))
    pd.Series(SYMBOLS, name="symbol").rename_axis("gene_id").to_csv(folder / "names.tsv", sep="\t")
    (folder / "study.toml").write_text(STUDY + extra)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def matrix():
    """Genes by samples."""
    random = np.random.default_rng(0)
    values = random.normal(size=(50, 3)) @ random.normal(size=(3, 120)) / 2 + random.uniform(4, 10, (50, 1))
    values += random.normal(0, 0.1, values.shape)
    return pd.DataFrame(
        values.round(3), pd.Index(GENES, name="gene"), ["-Fe_1", *(f"sample{n}" for n in range(119))]
    )


@pytest.fixture(scope="module")
def out(matrix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    run("train", write_study(folder, matrix), "--out", folder / "out")
    return folder / "out"


def test_train_writes_a_model_errors_and_a_report_with_no_database(out):
    assert sorted(path.name for path in (out / "model").iterdir()) == ["model.json", "weights.safetensors"]
    assert not (out / "neo4j").exists()
    errors, metrics = pd.read_table(out / "gene_errors.tsv"), pd.read_table(out / "metrics.tsv")
    assert set(errors["gene"]) == set(GENES[20:])
    assert metrics["test_mae"][0] == pytest.approx(errors["mae"].mean(), rel=1e-4)
    assert metrics["test_mae"][0] < 0.25
    assert "expression train" in json.loads((out / "run.json").read_text())["stages"]
    page = (out / "report.html").read_text()
    assert GENES[20] in page
    assert "<b>" not in page


def test_serve_sends_an_expression_study_to_its_report(out):
    result = CliRunner().invoke(main, ["serve", "--out", str(out), "--port", "0"])
    assert result.exit_code and "only infers expression" in result.output
    assert not (out / "neo4j").exists()


def test_a_rerun_does_nothing_until_a_file_changes(out, matrix, tmp_path):
    shutil.copytree(out.parent, tmp_path, dirs_exist_ok=True)
    assert "up to date" in run("train", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert "Training" in run("train", write_study(tmp_path, matrix + 1), "--out", tmp_path / "out")


@pytest.mark.parametrize("suffix", [".tsv", ".csv.gz", ".parquet", ".gctx", ".h5ad"])
def test_predict_gives_the_inputs_units_in_the_format_asked(out, matrix, tmp_path, suffix):
    matrix.loc[LANDMARKS].to_csv(tmp_path / "in.csv")
    run("predict", out / "model", tmp_path / "in.csv", "--out", tmp_path / f"result{suffix}")
    result = read_matrix(tmp_path / f"result{suffix}")
    assert result.samples == matrix.columns.tolist()
    assert np.abs(result.values - matrix.loc[result.genes].T.to_numpy()).mean() < 0.1
    samples = pd.read_table(tmp_path / "result.samples.tsv")
    assert samples["sample"].tolist() == result.samples
    assert samples["expected_mae"].between(0.05, 0.3).all()
    errors = pd.read_table(tmp_path / "result.errors.tsv", index_col="gene")
    assert errors.index.tolist() == result.genes
    assert (
        errors.index[errors["mae"].isna()].tolist()
        == errors.index[errors["origin"] == "measured"].tolist()
        == LANDMARKS
    )


def test_orientation_is_kept_and_gene_order_and_versions_change_nothing(out, matrix, tmp_path):
    matrix.loc[LANDMARKS[::-1]].rename(index="{}.12".format).T.rename_axis("sample").to_csv(
        tmp_path / "turned.csv"
    )
    geneloom.infer_expression(out / "model", tmp_path / "turned.csv", tmp_path / "a.tsv")
    geneloom.infer_expression(out / "model", out.parent / "matrix.tsv", tmp_path / "b.tsv")
    turned, plain = (pd.read_table(tmp_path / name, index_col=0) for name in ("a.tsv", "b.tsv"))
    pd.testing.assert_frame_equal(turned.T, plain, check_names=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: (2**table).round(), "log2(1 + CPM)"),
        (lambda table: table.rename(index="other_{}".format), "No sample has 3 of the model's genes"),
        (lambda table: pd.concat([table, table[:1]]), f"duplicate values for the landmark {GENES[0]}"),
    ],
)
def test_predict_refuses_bad_input_and_writes_nothing(out, matrix, tmp_path, change, message):
    change(matrix).to_csv(tmp_path / "in.csv")
    assert message in run(
        "predict", out / "model", tmp_path / "in.csv", "--out", tmp_path / "r.tsv", fails=True
    )
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_frame_or_anndata_gives_the_files_result_by_id_or_symbol(out, matrix, tmp_path):
    panel = matrix.iloc[5:25]
    panel.to_csv(tmp_path / "in.csv")
    said = run("predict", out / "model", tmp_path / "in.csv", "--out", tmp_path / "r.csv", "--intervals")
    assert "15 of the model's 20 landmarks, and 5 of its other genes" in said
    expected, lower, upper = (
        pd.read_csv(tmp_path / f"r{part}.csv", index_col=0) for part in ("", ".lower", ".upper")
    )
    assert ((lower <= expected) & (expected <= upper)).all(axis=None)
    assert np.abs(expected - matrix).mean(axis=None) < 0.1

    model, turned = geneloom.ExpressionModel(out / "model"), panel.rename(index=SYMBOLS).T
    cells = anndata.AnnData(turned.to_numpy())
    cells.obs_names, cells.var_names = turned.index.tolist(), turned.columns.tolist()
    for found in (
        geneloom.infer_expression(out / "model", panel),
        model.infer(panel.reset_index()).expression,
        model.infer(turned).expression.T,
        model.infer(cells).expression.T,
    ):
        assert (found.index.tolist(), found.columns.tolist()) == (expected.index.tolist(), list(expected))
        np.testing.assert_allclose(found, expected, atol=1e-4)
    with pytest.raises(geneloom.GeneloomError, match="not numbers: tissue"):
        model.infer(turned.assign(tissue="leaf"))


def test_counts_train_as_their_log_cpm_and_are_inferred_as_counts(matrix, tmp_path):
    counts = (2**matrix * np.linspace(20, 200, 120)).round()
    logs, errors = np.log2(1 + counts / counts.sum() * 1e6), []
    for name, table in {"counts": counts, "logs": logs}.items():
        section = {"matrix": table, "landmarks": LANDMARKS, "model": "linear", "epochs": 1}
        study = geneloom.Study({"species": {"human": {}}, "expression": section}, out=tmp_path / name)
        errors.append(study.train_expression()["test_mae"])
    assert errors[0] == pytest.approx(errors[1], rel=1e-3)
    inferred = geneloom.infer_expression(tmp_path / "counts" / "model", counts.loc[LANDMARKS])
    assert np.abs(np.log2(inferred / counts)).mean(axis=None) < 0.15
    assert (inferred.loc[LANDMARKS] == counts.loc[LANDMARKS]).all(axis=None)


def test_adapt_writes_a_new_model_and_keeps_the_old(out, matrix, tmp_path):
    other = matrix + np.random.default_rng(0).normal(0, 0.5, (50, 1))
    other.iloc[:, :20].to_csv(tmp_path / "full.csv")
    assert "20 new samples" in run("adapt", out / "model", tmp_path / "full.csv", "--out", tmp_path / "new")
    inferred = geneloom.infer_expression(tmp_path / "new", other.iloc[:20, 20:])
    assert np.abs(inferred - other).mean(axis=None) < 0.1
    said = run("adapt", out / "model", tmp_path / "full.csv", "--out", out / "model", fails=True)
    assert "Give a new folder" in said


def test_a_model_of_the_last_release_gives_its_old_result_with_errors(tmp_path):
    run("predict", RELEASE, RELEASE / "landmarks.csv", "--out", tmp_path / "r.csv", "--intervals")
    old, new = (pd.read_csv(file, index_col=0) for file in (RELEASE / "inferred.csv", tmp_path / "r.csv"))
    pd.testing.assert_frame_equal(new, old, atol=1e-4)
    assert pd.read_table(tmp_path / "r.samples.tsv")["expected_mae"].between(0.05, 0.6).all()
    with pytest.raises(geneloom.GeneloomError, match="train the model again"):
        geneloom.infer_expression(RELEASE, old[["gene0", "gene1", "gene2"]])


def test_explain_names_the_landmarks_with_no_database(out):
    result = CliRunner().invoke(main, ["explain", "sym30", "--out", str(out)], catch_exceptions=False)
    assert f"{GENES[30]} (SYM30)\nIt is inferred with a test MAE" in result.output
    assert sum(gene in result.output for gene in LANDMARKS) == 10
    assert "Run: geneloom layers STUDY" in result.output
    assert not (out / "neo4j").exists()
    assert "It is a landmark" in str(geneloom.Results(out).explain(GENES[0]))


@pytest.mark.usefixtures("shared_server")
def test_a_source_with_a_model_links_inferred_genes_and_says_so(out, matrix, tmp_path):
    panel = matrix.iloc[:20, :30]
    terms = pd.DataFrame({"gene": GENES[:40], "term": ["even", "odd"] * 20})
    sources = {
        "terms": {"kind": "annotations", "table": terms},
        "leaf": {"kind": "expression", "table": panel, "model": out / "model", "neighbours": 3},
    }
    with geneloom.Study(
        {"name": "small", "species": {"human": {}}, "sources": sources}, out=tmp_path
    ) as study:
        study.load()
        edges = study.query(
            "MATCH (a)-[r:SIMILAR_TO]->(b) RETURN a.id AS a, b.id AS b, r.weight AS w, r.inferred AS inferred"
        )
    assert SIMILAR_TO.verb(Crossing(True, ["all", True], None)) == "is inferred to be expressed like"
    assert edges["a"].nunique() > 45
    assert (edges["inferred"] == ~(edges["a"].isin(LANDMARKS) & edges["b"].isin(LANDMARKS))).all()
    profiles = geneloom.infer_expression(out / "model", panel).T.corr()
    discount = edges["w"] / [profiles.at[a, b] for a, b in zip(edges["a"], edges["b"], strict=True)]
    np.testing.assert_allclose(discount[~edges["inferred"]], 1, atol=1e-4)
    assert discount[edges["inferred"]].between(0.25, 0.9995).all()


def test_a_source_that_its_model_cannot_infer_is_refused(out, matrix, tmp_path):
    panel = matrix.iloc[:20].copy()
    panel[:] = np.random.default_rng(0).permuted(panel, axis=1)
    source = {"kind": "expression", "table": panel, "model": out / "model"}
    study = geneloom.Study({"species": {"human": {}}, "sources": {"leaf": source}}, out=tmp_path)
    with (
        pytest.warns(geneloom.GeneloomWarning),
        pytest.raises(geneloom.GeneloomError, match="Adapt the model"),
    ):
        study.check()


def test_predict_does_not_replace_its_input(out):
    matrix = out.parent / "matrix.tsv"
    assert "replace the input" in run("predict", out / "model", matrix, "--out", matrix, fails=True)


@pytest.mark.parametrize(
    ("extra", "words", "message"),
    [
        ("", ["--model", "ncn"], "Did you mean ncnn"),
        ("", ["--model", "ncnn"], "name it in `graphs`"),
        ('split = "part"', [], "Name it in `samples`"),
        ('samples = "sheet.csv"\ndonor = "patent"', [], "Did you mean patient"),
        ('samples = "sheet.csv"\ndonor = "patient"\nsplit = "part"', [], "has samples in both"),
        ('targets = "landmarks.txt"', [], "Every target"),
        ('targets = "absent.txt"', [], "is not a file"),
    ],
)
def test_train_names_what_is_wrong(matrix, tmp_path, extra, words, message):
    sheet = {
        "sample": matrix.columns,
        "patient": np.arange(120) // 2,
        "part": ["train", "valid", "test"] * 40,
    }
    pd.DataFrame(sheet).to_csv(tmp_path / "sheet.csv", index=False)
    assert message in run(
        "train", write_study(tmp_path, matrix, extra), "--out", tmp_path / "out", *words, fails=True
    )


def test_genes_with_gaps_or_twins_are_left_out_by_name(matrix, tmp_path):
    flawed = pd.concat([matrix, matrix[30:31]])
    flawed.iloc[25, 3] = np.nan
    said = run("train", write_study(tmp_path, flawed), "--out", tmp_path / "out", "--model", "linear")
    assert f"missing values in matrix.tsv: {GENES[25]}" in said
    assert f"listed twice in matrix.tsv: {GENES[30]}" in said
    assert len(pd.read_table(tmp_path / "out" / "gene_errors.tsv")) == 28


def test_chosen_landmarks_can_be_listed_or_trained_on(matrix, tmp_path):
    study = write_study(tmp_path, matrix)
    assert "most variable" in run("landmarks", study, "--out", tmp_path / "out", "--count", 5)
    study.write_text(STUDY.replace('"landmarks.txt"', "5"))
    run("train", study, "--out", tmp_path / "out")
    chosen = pd.read_table(tmp_path / "out" / "landmarks.tsv")["gene"]
    assert json.loads((tmp_path / "out" / "model" / "model.json").read_text())["landmarks"] == sorted(chosen)


@pytest.mark.usefixtures("shared_server")
def test_the_graph_comes_from_neo4j_and_the_order_of_a_file_changes_nothing(matrix, tmp_path):
    extra, out = 'graphs = ["links", "more"]\ntarget_graphs = ["links"]', tmp_path / "out"
    weights = []
    for table in (matrix, matrix.sample(frac=1, random_state=0).iloc[:, ::-1]):
        study = write_study(tmp_path, table, extra)
        assert "Training ncnn" in run("train", study, "--out", out, "--model", "ncnn")
        weights.append((out / "model" / "weights.safetensors").read_bytes())
    assert weights[0] == weights[1]

    explanation = geneloom.Results(out).explain(SYMBOLS[GENES[20]])
    links = {effect.gene: effect.links for effect in explanation.landmarks}
    assert len(links) == 10
    for gene, found in links.items():
        steps = 20 - GENES.index(gene)
        assert [link.layer for link in found if link.weight] == {1: ["links"], 7: ["more"]}.get(steps, [])
        assert [link.through for link in found if link.through] == {2: ["SYM19"], 14: ["SYM13"]}.get(
            steps, []
        )
    assert any(links.values())

    said = run("compare", study, "--out", out, "--widths", "20,40", "--shuffles", 2)
    metrics = pd.read_table(out / "comparison" / "metrics.tsv").set_index("model")
    assert metrics.index.value_counts()[["blend", "linear", "dgex", "gcn", "ncnn"]].tolist() == [
        1,
        1,
        2,
        2,
        2,
    ]
    variants = ["shuffled graph 2", "links only", "more only", "with target graph"]
    assert metrics["edges"][[f"ncnn, {name}" for name in variants]].tolist() == [19 + 13, 19, 13, 19 + 13]
    grid = metrics.loc["ncnn"]
    assert grid["best_size"].tolist() == (grid["valid_mae"] == grid["valid_mae"].min()).tolist()
    assert "The graph against shuffled graphs" in said
    assert "Does the graph help?" in (out / "comparison" / "report.html").read_text()


def test_the_models_ids_are_not_headed_as_the_inputs_symbols(out, matrix, tmp_path):
    matrix.loc[LANDMARKS].rename(index=SYMBOLS).rename_axis("symbol").to_csv(tmp_path / "in.csv")
    run("predict", out / "model", tmp_path / "in.csv", "--out", tmp_path / "r.csv")
    assert set(pd.read_csv(tmp_path / "r.csv")["gene"]) == set(GENES)
    assert pd.read_table(tmp_path / "r.errors.tsv", index_col="gene")["symbol"].dropna().to_dict() == SYMBOLS


def test_predict_names_the_genes_that_it_did_not_read(out, matrix, tmp_path):
    command = "predict", out / "model", tmp_path / "in.csv", "--out", tmp_path / "r.csv"
    matrix.loc[LANDMARKS].rename(index=SYMBOLS).to_csv(tmp_path / "in.csv")
    assert "Not read" not in run(*command)
    matrix.loc[LANDMARKS].rename(index=SYMBOLS | {GENES[3]: "RENAMED"}).to_csv(tmp_path / "in.csv")
    assert "1 of 20 names (RENAMED)" in run(*command)


@pytest.mark.filterwarnings("ignore:.*samples cannot be inferred")
def test_samples_unlike_the_training_samples_are_sent_to_adapt(out, matrix):
    model, panel = geneloom.ExpressionModel(out / "model"), matrix.loc[LANDMARKS]
    assert "adapt" not in repr(model.infer(panel))
    assert "expression adapt" in repr(model.infer(panel + np.random.default_rng(0).normal(0, 0.4, (20, 1))))
