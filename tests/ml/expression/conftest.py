import numpy as np
import pytest
from scipy import sparse

from geneloom.ml.expression.dataset import LandmarkTask, Scaled
from geneloom.ml.expression.splits import split_samples

LANDMARKS = 20


@pytest.fixture(scope="session")
def values():
    """300 samples by 60 genes that follow four hidden factors, not all in straight lines."""
    random = np.random.default_rng(0)
    signal = random.normal(size=(300, 4)) @ random.normal(size=(4, 60)) / 2
    signal[:, 40:] = np.abs(signal[:, 40:])
    return (random.uniform(4, 10, 60) + signal + random.normal(0, 0.1, signal.shape)).astype(np.float32)


@pytest.fixture(scope="session")
def task_of():
    def make(values):
        split = split_samples([f"s{row:03}" for row in range(len(values))])
        data = Scaled.of(values, [f"g{column:03}" for column in range(values.shape[1])], split)
        return LandmarkTask(data, np.arange(LANDMARKS), np.arange(LANDMARKS, values.shape[1]))

    return make


@pytest.fixture(scope="session")
def task(task_of, values):
    return task_of(values)


@pytest.fixture(scope="session")
def graph_of():
    def make(genes, seed=0):
        upper = sparse.triu(sparse.random_array((genes, genes), density=0.25, rng=seed), 1)
        return sparse.csr_array(upper + upper.T)

    return make
