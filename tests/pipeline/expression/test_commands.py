import json
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import geneloom
from geneloom.cli import main
from geneloom.loaders.expression import read_matrix

GENES = [f"ENSG{number:011}" for number in range(1, 50)] + ['</script><b>"x"']
LANDMARKS = GENES[:20]
STUDY = """
name = "small"
[species.human]
[sources.links]
kind = "network"
path = "links.tsv"
[sources.more]
kind = "network"
path = "more.tsv"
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
    (folder / "study.toml").write_text(STUDY + extra)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def matrix():
    """Genes by samples."""
    random = np.random.default_rng(0)
    values = random.normal(size=(50, 3)) @ random.normal(size=(3, 120)) / 2 + random.uniform(4, 10, (50, 1))
    values += random.normal(0, 0.1, values.shape)
    return pd.DataFrame(values.round(3), pd.Index(GENES, name="gene"), [f"sample{n}" for n in range(120)])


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
        (lambda table: table[5:], f"can be imputed: {GENES[0]}"),
        (lambda table: pd.concat([table, table[:1]]), f"duplicate values for the landmark {GENES[0]}"),
    ],
)
def test_predict_refuses_bad_input_and_writes_nothing(out, matrix, tmp_path, change, message):
    change(matrix).to_csv(tmp_path / "in.csv")
    assert message in run(
        "predict", out / "model", tmp_path / "in.csv", "--out", tmp_path / "r.tsv", fails=True
    )
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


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
