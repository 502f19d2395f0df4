"""Check the stated precision on homolog groups that the whole run never saw annotated.

    geneloom layers examples/potato/study.toml --data DIR --out OUT
    python benchmarks/calibration.py examples/potato/study.toml OUT [--seed N]

A random fifth of the groups lose their annotations before evaluation, calibration and prediction. It fails
unless at least 200 of their predictions are stated at 0.8 or more, and those are right within 0.05 of
their mean stated precision.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from geneloom.config import read_config
from geneloom.labels.task import read_task
from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.pipeline.evaluate import evaluate
from geneloom.pipeline.predict import predict

HIDDEN_SHARE, LEAST_PREDICTIONS, TOLERANCE = 0.2, 200, 0.05


def main() -> bool:
    """Print stated against observed precision, and say whether the target is met."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    task = read_task(read_config(options.study), options.out)
    evidence, labels = task.evidence, task.labels
    draws = np.random.default_rng(options.seed).random(evidence.groups.max() + 1)
    hidden = labels.known & (draws[evidence.groups] < HIDDEN_SHARE)
    with TemporaryDirectory() as folder:
        evaluate(evidence, labels.hiding(hidden), Path(folder), seed=options.seed)
        table = predict(evidence, labels.hiding(hidden), Path(folder), term_names={})

    genes = pd.Index(evidence.genes).get_indexer(table["gene"])
    table["right"] = labels.matrix[genes, pd.Index(evidence.terms).get_indexer(table["term"])]
    table = table[hidden[genes]]
    tenths = table.groupby(np.floor(10 * table["precision"]) / 10)
    print(
        tenths.agg(pairs=("right", "size"), stated=("precision", "mean"), observed=("right", "mean")).round(3)
    )
    confident = table[table["precision"] >= CONFIDENT]
    stated, observed = confident["precision"].mean(), confident["right"].mean()
    print(
        f"{len(confident)} predictions at {CONFIDENT} or more: stated {stated:.3f}, observed {observed:.3f}"
    )
    return len(confident) >= LEAST_PREDICTIONS and abs(stated - observed) <= TOLERANCE


if __name__ == "__main__":
    sys.exit(not main())
