"""Support vector machines for all terms on one kernel.

The kernel is factored once, through landmark genes (Nystroem), into features on which a linear SVM is
the kernel SVM; exactly so up to `LANDMARKS` genes. Memory is then linear in the genes.

The solver is LIBLINEAR's algorithm. scikit-learn's `LinearSVC` runs it too, but copies the features for
every term and fold, which costs far more than solving; docs/methods/ddemon.md has the figures.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_kernels
from sklearn.utils.class_weight import compute_sample_weight

from geneloom.ml.function.ddemon.classifier import Classifier, scored_by, stacked_embeddings
from geneloom.ml.function.inputs import Evidence
from geneloom.ml.function.models import Description
from geneloom.ml.kernels.compiled import kernel, spans
from geneloom.ml.kernels.lanes import LANES, aligned_empty, load, spread, store

LANDMARKS = 2048
"""As many as keep the features of 50,000 genes within half a gigabyte."""
_GENES_PER_BLOCK = 4096
# Of the largest eigenvalue: the precision of float32.
_LEAST_EIGENVALUE = 1e-7
# Products of smaller RBF values would be subnormal, and slow.
_LEAST_SIMILARITY = 1e-17
# LIBLINEAR's stopping rule and limit for the same solver.
_TOLERANCE = 0.1
_MAX_ITERATIONS = 1000


@dataclass(frozen=True)
class Kernel:
    """A kernel of LIBSVM: linear, rbf, poly or sigmoid."""

    name: str
    gamma: float = 1.0
    degree: int = 1

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Its values for all rows of `left` by all rows of `right`."""
        settings = {"gamma": self.gamma, "degree": self.degree, "coef0": 0}
        values = pairwise_kernels(left, right, metric=self.name, filter_params=True, **settings)
        return values.clip(_LEAST_SIMILARITY) if self.name == "rbf" else values

    def features(self, points: np.ndarray, seed: int) -> np.ndarray:
        """Rows whose inner products are the kernel plus 1 (for the bias), padded to whole vectors."""
        mapped = np.asarray if self.name == "linear" else self._landmark_map(points, seed)
        width = mapped(points[:1]).shape[1]
        features = aligned_empty((len(points), (width // LANES + 1) * LANES), np.float32)
        features[:, width], features[:, width + 1 :] = 1, 0
        for span in spans(len(points), _GENES_PER_BLOCK):
            features[span, :width] = mapped(points[span])
        return features

    def _landmark_map(self, points: np.ndarray, seed: int) -> Callable[[np.ndarray], np.ndarray]:
        # Twins, such as all genes without edges, would waste landmarks.
        rng = np.random.default_rng(seed)
        fingerprints = np.einsum("ij,j->i", points, rng.standard_normal(points.shape[1], np.float32))
        distinct = np.sort(np.unique(fingerprints, return_index=True)[1])
        landmarks = points[rng.permutation(distinct)[:LANDMARKS]]
        exact = landmarks.astype(np.float64)
        values, vectors = np.linalg.eigh(self.between(exact, exact))
        # Smaller directions would only magnify rounding; the sigmoid kernel also has negative ones.
        kept = values > max(_LEAST_EIGENVALUE * values[-1], 0)
        whitening = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
        return lambda block: self.between(block, landmarks) @ whitening


DEFAULT_KERNEL = Kernel("rbf")


class Svm(Classifier):
    """Hinge-loss SVMs. A score is the signed distance from the hyperplane, in margins.

    Args:
        balanced: Weigh each class by the inverse of its size.
        kernel: Shared by all terms.
        cost: LIBSVM's C.
    """

    def __init__(
        self,
        evidence: Evidence,
        *,
        seed: int,
        device: str,
        balanced: bool = False,
        oversampling: int = 1,
        kernel: Kernel = DEFAULT_KERNEL,
        cost: float = 1.0,
    ) -> None:
        super().__init__(kernel.features(stacked_embeddings(evidence), seed), seed, oversampling)
        self.balanced, self.cost = balanced, cost

    @staticmethod
    def describe(balanced: bool = False, oversampling: int = 1) -> Description:
        """As `models.Model` asks."""
        weighted = "class-weighted " if balanced else ""
        return scored_by(f"a {weighted}support vector machine with an RBF kernel", oversampling)

    def fit_and_score(self, known: np.ndarray, targets: np.ndarray, genes: np.ndarray) -> np.ndarray:
        squares = np.einsum("ij,ij->i", self.features, self.features)[known]
        planes = np.empty((targets.shape[1], self.features.shape[1]), np.float32)
        for term, has in enumerate(np.ascontiguousarray(targets.T)):
            weights = np.where(has, float(self.oversampling), 1.0)
            if self.balanced:
                weights *= compute_sample_weight("balanced", has)
            rng = np.random.default_rng(self.seed)
            planes[term] = _hyperplane(self.features, known, squares, has, self.cost * weights, rng)
        return (self.features @ planes.T)[genes]


@kernel
def _hyperplane(
    features: np.ndarray,
    rows: np.ndarray,
    squares: np.ndarray,
    positive: np.ndarray,
    costs: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Dual coordinate descent with shrinking (Hsieh et al. 2008) on `features[rows]`."""
    depth = features.shape[1] // LANES
    vectors, plane = features.reshape(-1, LANES), np.zeros((depth, LANES), np.float32)
    sums, duals = np.empty(LANES, np.float32), np.zeros(len(rows))
    order, active = np.arange(len(rows)), len(rows)
    upper, lower = np.inf, -np.inf
    for _ in range(_MAX_ITERATIONS):
        for place in range(active):
            other = place + int(rng.random() * (active - place))
            order[place], order[other] = order[other], order[place]
        highest, lowest, kept, complete = 0.0, 0.0, 0, active == len(rows)
        for place in range(active):
            gene = order[place]
            first, sign, total = rows[gene] * depth, 1.0 if positive[gene] else -1.0, spread(0, plane)
            for part in range(depth):
                total = total + load(plane, part) * load(vectors, first + part)
            store(sums, 0, total)
            gradient, dual = sign * sums.sum() - 1, duals[gene]
            if (dual == 0 and gradient > upper) or (dual == costs[gene] and gradient < lower):
                continue
            order[place], order[kept] = order[kept], gene
            kept += 1
            duals[gene] = min(max(dual - gradient / squares[gene], 0.0), costs[gene])
            if duals[gene] != dual:
                highest, lowest = max(highest, gradient), min(lowest, gradient)
                step = spread(sign * (duals[gene] - dual), plane)
                for part in range(depth):
                    store(plane, part, load(plane, part) + step * load(vectors, first + part))
        if highest - lowest > _TOLERANCE:
            active, upper, lower = kept, highest or np.inf, lowest or -np.inf
        elif complete:
            break
        else:
            active, upper, lower = len(rows), np.inf, -np.inf
    return plane.ravel()
