"""The highest entries in each row of a sparse product, whose other entries are never stored.

Through one large article a gene reaches much of the genome, so a whole row can be thousands of times
as long as the part that is kept.
"""

import numpy as np
from scipy import sparse

from geneloom.ml.kernels.compiled import inlined, kernel

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def strongest(
    left: sparse.csr_array, right: sparse.csr_array, count: int, own: np.ndarray
) -> sparse.csr_array:
    """The `count` highest positive entries in each row of `left @ right`, outside that row's column `own`.

    >>> left, right = sparse.csr_array([[1, 2]]), sparse.csr_array([[9, 1, 3], [0, 2, 0]])
    >>> strongest(left, right, 1, own=np.array([0])).toarray()
    array([[0., 5., 0.]], dtype=float32)
    """
    left = left.sorted_indices()  # The order of the walks decides between equal entries.
    onward = right.indptr[left.indices + 1] - right.indptr[left.indices]
    walks = np.diff(np.r_[0, np.cumsum(onward, dtype=np.int64)][left.indptr])
    starts = np.r_[0, np.cumsum(walks.clip(max=min(count, right.shape[1])))]
    columns, values = np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32)
    _fill(_rows(left), _rows(right), right.shape[1], own.astype(np.int64), (starts, columns, values))
    kept = sparse.csr_array((values, columns, starts), shape=(left.shape[0], right.shape[1]))
    kept.eliminate_zeros()
    return kept.sorted_indices()


def _rows(matrix: sparse.csr_array) -> Rows:
    """The arrays as the kernel reads them; those of a float32 layer are not copied."""
    return (
        matrix.indptr,
        matrix.indices.astype(np.int32, copy=False).view(np.uint32),
        matrix.data.astype(np.float32, copy=False),
    )


@kernel
def _fill(left: Rows, right: Rows, width: int, own: np.ndarray, kept: Rows) -> None:
    (firsts, middles, weights), (starts, ends, onward), (places, columns, values) = left, right, kept
    sums, seen, reached = (
        np.zeros(width, np.float32),
        np.zeros(width, np.uint8),
        np.empty(width + 1, np.uint32),
    )
    for row in range(len(own)):
        count = np.uint64(0)
        for entry in range(firsts[row], firsts[row + 1]):
            middle, weight = middles[entry], weights[entry]
            for step in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
                end = ends[step]
                # No branch, as it could not be predicted: a column seen before is overwritten by the next.
                reached[count] = end
                count += np.uint64(1 - seen[end])
                seen[end] = 1
                sums[end] += weight * onward[step]
        sums[own[row]] = 0
        first, size = places[row], places[row + 1] - places[row]
        least = np.float32(0)
        for end in reached[:count]:
            if sums[end] > least:
                least = _replace_least(columns, values, first, size, end, sums[end])
            sums[end], seen[end] = 0, 0


@inlined
def _replace_least(
    columns: np.ndarray, values: np.ndarray, first: int, size: int, column: int, value: float
) -> float:
    """Put an entry in place of the least in the heap that starts at `first`, and give the new least."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and values[first + child + 1] < values[first + child]:
            child += 1
        if values[first + child] >= value:
            break
        columns[first + place], values[first + place] = columns[first + child], values[first + child]
        place = child
    columns[first + place], values[first + place] = column, value
    return values[first]
