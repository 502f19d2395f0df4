import numpy as np
import pytest
from scipy import sparse

from geneloom.ml.kernels.strongest import strongest


@pytest.mark.parametrize("count", [1, 2, 7, 1000])
@pytest.mark.parametrize("density", [0, 0.05, 1])
def test_the_strongest_are_the_highest_of_the_dense_product(count, density):
    rng = np.random.default_rng(count)
    left, right = (
        rng.integers(1, 4, shape) * (rng.random(shape) < density) for shape in ((30, 40), (40, 60))
    )
    own = rng.integers(60, size=30)
    whole = left @ right
    whole[np.arange(30), own] = 0
    kept = strongest(sparse.csr_array(left), sparse.csr_array(right), count, own).toarray()
    assert (kept == whole)[kept > 0].all() and np.count_nonzero(kept, axis=1).max() <= count
    np.testing.assert_array_equal(np.sort(kept)[:, -count:], np.sort(whole)[:, -count:])
