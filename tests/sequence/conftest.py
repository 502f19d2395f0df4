import numpy as np
import pytest

AMINO_ACIDS = np.array(list("ARNDCQEGHILKMFPSTWYV"))


class Evolver:
    """Random proteins, and copies of them with substitutions."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def protein(self, length):
        return "".join(self.rng.choice(AMINO_ACIDS, length))

    def copy(self, protein, identity):
        kept = self.rng.random(len(protein)) < identity
        return "".join(np.where(kept, list(protein), self.rng.choice(AMINO_ACIDS, len(protein))))


@pytest.fixture
def evolver():
    return Evolver()


@pytest.fixture(scope="session")
def esm_folder():
    """The default model, from the model hub."""
    from geneloom.errors import InputError
    from geneloom.ml.sequence.weights import fetch_model

    try:
        return fetch_model()
    except InputError:
        pytest.skip("The model hub cannot be reached")
