import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge

import geneloom

EXAMPLE = Path(__file__).parents[3] / "examples" / "tcga" / "study.toml"


def test_the_example_beats_kernel_ridge_on_a_sample_of_its_genes(data, tmp_path):
    matrix = pd.read_parquet(data / "human" / "tcga_log2cpm.parquet").set_index("sample_id")
    parts = pd.read_table(data / "human" / "tcga_samples.tsv", index_col=0)["split"][matrix.index]
    matrix = matrix.loc[:, matrix[parts == "train"].std() > 0]
    landmarks = matrix.columns.intersection(pd.read_table(data / "human" / "map_lm.txt", header=None)[1])
    targets = matrix.columns.difference(landmarks)[::60]
    landmarks = landmarks[::4]
    train, test = matrix[parts == "train"], matrix[parts == "test"]

    study = tomllib.loads(EXAMPLE.read_text())
    study["expression"] |= {"landmarks": landmarks.tolist(), "targets": targets.tolist(), "epochs": 2}
    summary = geneloom.Study(study, data, tmp_path / "out").train_expression()
    test[landmarks].to_parquet(tmp_path / "landmarks.parquet")
    geneloom.infer_expression(
        tmp_path / "out" / "model", tmp_path / "landmarks.parquet", tmp_path / "all.csv"
    )

    mean, deviation = train.mean(), train.std(ddof=0)
    inferred = pd.read_csv(tmp_path / "all.csv", index_col=0)
    ours = ((inferred - test[targets]).abs() / deviation[targets]).to_numpy().mean()
    known, unseen = (train - mean) / deviation, (test - mean) / deviation
    ridge = KernelRidge(0.08, kernel="rbf", gamma=0.25 / len(landmarks)).fit(known[landmarks], known[targets])
    np.testing.assert_allclose(summary["test_mae"], ours, rtol=1e-3)
    assert ours < 0.97 * np.abs(ridge.predict(unseen[landmarks]) - unseen[targets].to_numpy()).mean()
