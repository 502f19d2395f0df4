"""What each of loom's two corrections adds to the held-out figures of a study.

geneloom layers STUDY --data DIR --out OUT
python benchmarks/ablation.py OUT [--folds N]
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import log_loss

from geneloom.ml.function.evaluation.crossfit import cross_fit
from geneloom.ml.function.evaluation.folds import assign_folds, held_out_masks
from geneloom.ml.function.evaluation.metrics import term_metrics
from geneloom.ml.function.loom.corrections import RelatedTerms, TermCompetition
from geneloom.ml.function.loom.model import LoomModel
from geneloom.pipeline.function import read_task
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import Tables

SEED = 1


def main() -> None:
    """Print mean AP and AUC, and the log loss for each annotation, with and without each correction."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--folds", type=int, default=5, help="How many of the five folds to score.")
    options = parser.parse_args()
    branch = read_task(RunRecord(options.out).config, Tables(options.out)).branches[0]
    evidence, labels = branch.evidence, branch.labels
    masks = held_out_masks(assign_folds(evidence.groups, 5, SEED), labels)[: options.folds]
    model, truth = LoomModel(evidence, seed=SEED), labels.matrix[np.any(masks, axis=0)]
    for left_out in (None, TermCompetition, RelatedTerms):
        with patch.object(left_out, "applied", lambda _, values: values) if left_out else nullcontext():
            scores = cross_fit(model, evidence, labels, [masks], "loom")[0].scores
        means = term_metrics(scores, truth)[["ap", "auc"]].mean()
        loss = log_loss(truth.toarray().ravel(), scores.ravel(), normalize=False) / truth.nnz
        name = f"without {left_out.__name__}" if left_out else "whole"
        print(f"{name}: AP {means['ap']:.4f}, AUC {means['auc']:.4f}, log loss {loss:.4f}")


if __name__ == "__main__":
    main()
