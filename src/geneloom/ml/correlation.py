"""Nearest neighbours by correlation, for samples that form no time course."""

import numpy as np

from geneloom.ml.kernels.compiled import kernel, spans
from geneloom.ml.neighbours import as_table, for_all_genes, require_count
from geneloom.progress import track

# A block of correlations this wide and high takes 1 MiB, and so stays in cache.
_GENES_PER_BLOCK = 512


def correlation_neighbours(matrix: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's k most correlated others (Pearson, in float32), in memory linear in genes.

    A missing value (NaN) counts as the gene's mean. A gene that is flat, or misses more than half of
    the samples, has no correlation: it gets no neighbours and is no gene's neighbour.

    Args:
        matrix: Genes by samples.
        k: How many neighbours.

    Returns:
        Indices and correlations, each genes by k, highest first; of equals the lower index comes
        first. Where no neighbour is left, the index is -1 and the correlation NaN.

    >>> correlation_neighbours([[1, 2, 3], [3, 2, 1], [2, 4, 7], [5, 5, 5]], 1)[0].ravel().tolist()
    [2, 2, 0, -1]
    """
    require_count(k, "k")
    table = as_table(matrix, "matrix")
    varies = np.fmax.reduce(table, axis=1) > np.fmin.reduce(table, axis=1)
    usable = varies & (2 * np.isnan(table).sum(axis=1) <= table.shape[1])
    centred = np.nan_to_num(table[usable] - np.nanmean(table[usable], axis=1, keepdims=True))
    unit = (centred / np.linalg.norm(centred, axis=1, keepdims=True)).astype(np.float32)

    genes = len(unit)
    shape = (genes, max(min(k, genes - 1), 0))
    nearest, correlations = np.full(shape, -1, np.int64), np.full(shape, -np.inf, np.float32)
    if genes > 1:
        # Square blocks stay in cache, however many genes there are.
        blocks = spans(genes, _GENES_PER_BLOCK)
        for rows in track(blocks, "Correlation"):
            for columns in blocks:
                block = unit[rows] @ unit[columns].T
                if rows == columns:
                    np.fill_diagonal(block, -np.inf)
                _keep_highest(block, columns.start, nearest[rows], correlations[rows])
    return for_all_genes(usable, k, nearest, np.clip(correlations, -1, 1), np.nan)


@kernel
def _keep_highest(block: np.ndarray, first: int, nearest: np.ndarray, highest: np.ndarray) -> None:
    """Merge a block, whose columns are the genes from `first` on, into each row's sorted highest."""
    last = nearest.shape[1] - 1
    for row in range(len(block)):
        bar, above = highest[row, last], 0
        for column in range(block.shape[1]):  # This loop vectorises, and mostly spares the next.
            above += block[row, column] > bar
        for column in range(block.shape[1] if above else 0):
            value = block[row, column]
            if value > bar:
                place = last
                while place and value > highest[row, place - 1]:
                    nearest[row, place], highest[row, place] = (
                        nearest[row, place - 1],
                        highest[row, place - 1],
                    )
                    place -= 1
                nearest[row, place], highest[row, place] = first + column, value
                bar = highest[row, last]
