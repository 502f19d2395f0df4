"""What each of loom's corrections adds to the held-out figures of a study.

geneloom layers STUDY --data DIR --out OUT
python benchmarks/ablation.py OUT [--folds N]
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import sparse
from sklearn.metrics import log_loss

from geneloom.ml.function.evaluation.crossfit import cross_fit
from geneloom.ml.function.evaluation.folds import assign_folds, held_out_masks
from geneloom.ml.function.evaluation.metrics import term_metrics
from geneloom.ml.function.loom.corrections import RelatedTerms, StudyBias, TermCompetition
from geneloom.ml.function.loom.model import LoomModel
from geneloom.pipeline.function import read_task
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import Tables

SEED = 1


def main() -> None:
    """Print mean AP and AUC, and the log loss for each annotation, with and without each correction.

    The AUC among all genes counts the unknown ones as negatives, as a test on later annotations does.
    """
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--folds", type=int, default=5, help="How many of the five folds to score.")
    options = parser.parse_args()
    branch = read_task(RunRecord(options.out).config, Tables(options.out)).branches[0]
    evidence, labels = branch.evidence, branch.labels
    masks = held_out_masks(assign_folds(evidence.groups, 5, SEED), labels)[: options.folds]
    model, truth = LoomModel(evidence, seed=SEED), labels.matrix[np.any(masks, axis=0)]
    # As large a share of the unknown genes, from those that have no known group-mate.
    sampled = np.random.default_rng(SEED).random(len(labels.known)) < options.folds / 5
    unknown = sampled & (labels.known_in_group(evidence.groups) == 0)
    for left_out in (None, TermCompetition, RelatedTerms, StudyBias):
        with (
            patch.object(left_out, "applied", lambda _, values, *genes: values) if left_out else nullcontext()
        ):
            fits = cross_fit(model, evidence, labels, [masks, [unknown]], "loom")
        scores, others = fits[0].scores, fits[1].scores
        none = sparse.csr_array(others.shape, dtype=bool)
        among_all = term_metrics(np.vstack([scores, others]), sparse.vstack([truth, none]))["auc"].mean()
        means = term_metrics(scores, truth)[["ap", "auc"]].mean()
        loss = log_loss(truth.toarray().ravel(), scores.ravel(), normalize=False) / truth.nnz
        name = f"without {left_out.__name__}" if left_out else "whole"
        print(f"{name}: AP {means['ap']:.4f}, log loss {loss:.4f}", end=", ")
        print(f"AUC {means['auc']:.4f} among known genes and {among_all:.4f} among all")


if __name__ == "__main__":
    main()
