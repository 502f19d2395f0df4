"""What the paper's classifiers share: their features, and oversampling (DDeMON, section 4.2)."""

from abc import ABC, abstractmethod

import numpy as np

from geneloom.errors import StudyError
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.models import Description

# An embedding's rows are at most about 1 long. Those far shorter than this are noise, and stay short.
_SHORT_ROW = 0.02


def stacked_embeddings(evidence: Evidence) -> np.ndarray:
    """Genes by the dimensions of all layers, float32, with a mean squared row length of 1.

    Each layer's rows are first brought to about one length. That length says how well the components
    happen to cover a gene, and the direction says where in the layer it lies.
    """
    if not evidence.embeddings:
        raise StudyError("The paper's classifiers learn from embeddings, and there is none. Add a layer.")
    blocks = [evidence.embeddings[name] for name in sorted(evidence.embeddings)]
    features = np.hstack(blocks, dtype=np.float32)
    for part in np.hsplit(features, np.cumsum([block.shape[1] for block in blocks[:-1]], dtype=int)):
        part /= np.linalg.norm(part, axis=1, keepdims=True) + _SHORT_ROW
    features /= float(np.einsum("ij,ij->i", features, features).mean()) ** 0.5 or 1
    return features


def scored_by(method: str, oversampling: int = 1, references: tuple[str, ...] = ()) -> Description:
    """The description of a classifier."""
    weight = f" A gene with the term counted {oversampling} times in training." if oversampling > 1 else ""
    return Description(f"Genes were scored for each term by {method}.{weight}", references)


class Classifier(ABC):
    """A learner of all terms from one table of features.

    Args:
        features: Genes by features.
        seed: Of every random choice.
        oversampling: How many times a gene that has the term counts. It enters as a weight in the
            loss, which is what repeating the gene's row comes to.
    """

    def __init__(self, features: np.ndarray, seed: int, oversampling: int) -> None:
        self.features, self.seed, self.oversampling = features, seed, oversampling

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """As `models.Model.score`."""
        known = np.flatnonzero(labels.known)
        return self.fit_and_score(known, labels.matrix[known].toarray().astype(bool), genes).astype(
            np.float32
        )

    @abstractmethod
    def fit_and_score(self, known: np.ndarray, targets: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """Learn `targets`, known genes by terms, from the rows `known`; give `genes` by terms."""
