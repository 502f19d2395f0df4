"""Gradient-boosted trees for each term, on one binned data set."""

import numpy as np

from geneloom.errors import StudyError
from geneloom.ml.function.ddemon.classifier import Classifier, scored_by, stacked_embeddings
from geneloom.ml.function.inputs import Evidence
from geneloom.ml.function.models import Description

try:
    import lightgbm
except OSError as error:
    raise StudyError(
        f"LightGBM cannot load OpenMP ({error}). On macOS run `brew install libomp`, and on Debian or "
        "Ubuntu install libgomp1. The models loom, svm and dnn do not need it."
    ) from error

LIGHTGBM_PAPER = (
    "Ke G, Meng Q, Finley T, Wang T, Chen W, Ma W, Ye Q, Liu T-Y (2017). LightGBM: A Highly Efficient "
    "Gradient Boosting Decision Tree. Advances in Neural Information Processing Systems 30."
)

_TREES = 100  # LightGBM's default, as in the paper.
# A tree sees about this many of the genes without the term, and of the features.
_NEGATIVES_PER_TREE = 2000
_FEATURES_PER_TREE = 64
# Smaller trees than LightGBM's default, which keep a hundred terms affordable.
_SETTINGS = {
    "objective": "binary",
    "num_leaves": 15,
    "max_bin": 31,
    "min_data_in_leaf": 5,
    # Without it, leaves of a rare term's few genes take huge values.
    "lambda_l2": 1.0,
    "bin_construct_sample_cnt": 5000,
    "bagging_freq": 5,
    "force_col_wise": True,
    "deterministic": True,
    # Folds run side by side. On macOS, a second thread would also meet torch's copy of OpenMP.
    "num_threads": 1,
    "verbosity": -1,
}


class Gbm(Classifier):
    """LightGBM. A score is the log-odds of the term."""

    def __init__(self, evidence: Evidence, *, seed: int, device: str, oversampling: int = 1) -> None:
        super().__init__(stacked_embeddings(evidence), seed, oversampling)

    @staticmethod
    def describe(oversampling: int = 1) -> Description:
        """As `models.Model` asks."""
        return scored_by("gradient-boosted trees (Ke et al. 2017)", oversampling, (LIGHTGBM_PAPER,))

    def fit_and_score(self, known: np.ndarray, targets: np.ndarray, genes: np.ndarray) -> np.ndarray:
        positives = targets.sum(axis=0)
        negatives = len(known) - positives
        scores = np.tile(np.log((positives + 0.5) / (negatives + 0.5)), (len(genes), 1))
        settings = _SETTINGS | {
            "seed": self.seed,
            "scale_pos_weight": self.oversampling,
            "feature_fraction": min(_FEATURES_PER_TREE / self.features.shape[1], 1),
        }
        binned, asked = lightgbm.Dataset(self.features[known], params=settings), self.features[genes]
        for term in np.flatnonzero(positives * negatives):
            share = min(_NEGATIVES_PER_TREE / negatives[term], 1)
            binned.set_label(targets[:, term].astype(np.float32))
            trees = lightgbm.train(
                settings | {"neg_bagging_fraction": share}, binned, _TREES, keep_training_booster=True
            )
            # Leaving out negatives raised the odds by 1 / share.
            scores[:, term] = trees.predict(asked, raw_score=True, num_threads=1) + np.log(share)
        return scores
