"""DTW on an NVIDIA GPU: a Triton kernel with one pair of genes in each thread."""

# Triton gives annotations a meaning of its own, and older releases cannot unpack tuples.
# ruff: noqa: ANN001, RUF005
# mypy: disable-error-code="assignment, misc, no-untyped-def"

import numpy as np
import torch
import triton
import triton.language as tl

from geneloom.ml.kernels import dtw_cpu
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.kernels.walk_cuda import spare_bytes
from geneloom.progress import track

# One pair for each thread, in Triton's default of four warps of 32.
PAIRS_PER_PROGRAM = 128
# Two rows of a longer series would not fit a thread's 255 registers.
LONGEST_SERIES = 110
# The distances, and what `topk` needs beside them.
_BYTES_PER_PAIR = 16
# That is 4 GiB, however much of the card is free.
_MOST_PAIRS = 2**28
_MOST_QUERIES = 65535  # CUDA's limit on a grid's second axis.


@triton.jit
def add_distances(
    by_time,
    out,
    genes,
    first_query,
    times: tl.constexpr,
    pairs: tl.constexpr,
) -> None:
    """Add to `out`, queries by genes, the distances within one series; `by_time` is times by genes.

    The table's last row is a tuple, which the compiler keeps in registers.
    """
    others = tl.program_id(0) * pairs + tl.arange(0, pairs)
    query, inside = first_query + tl.program_id(1), others < genes
    theirs, above = (), ()
    for time in tl.static_range(times):
        theirs = theirs + (tl.load(by_time + time * genes + others, mask=inside, other=0.0),)
        above = above + (tl.full((pairs,), float("inf"), tl.float32),)
    corner = tl.full((pairs,), 0.0, tl.float32)
    for row in range(times):
        value = tl.load(by_time + row * genes + query)
        costs = (tl.abs(value - theirs[0]) + tl.minimum(above[0], corner),)
        for time in tl.static_range(1, times):
            best = tl.minimum(tl.minimum(above[time], above[time - 1]), costs[time - 1])
            costs = costs + (tl.abs(value - theirs[time]) + best,)
        above, corner = costs, tl.full((pairs,), float("inf"), tl.float32)
    cells = out + tl.program_id(1) * genes + others
    tl.store(cells, tl.load(cells, mask=inside, other=0.0) + above[times - 1], mask=inside)


def shortlist(
    series: np.ndarray, borders: np.ndarray, count: int, device: str = "cuda"
) -> tuple[np.ndarray, np.ndarray]:
    """As `dtw_cpu.shortlist`. The device cpu needs Triton's interpreter."""
    if np.diff(borders).max() > LONGEST_SERIES:
        return dtw_cpu.shortlist(series, borders, count)
    genes = len(series)
    by_time = torch.tensor(np.ascontiguousarray(series.T), device=device)
    pairs = min(spare_bytes(device) // _BYTES_PER_PAIR, _MOST_PAIRS)
    candidates, screened = np.empty((genes, count), np.int64), np.empty(genes)
    for queries in track(spans(genes, min(max(pairs // genes, 1), _MOST_QUERIES)), "DTW"):
        distances = torch.zeros((queries.stop - queries.start, genes), dtype=torch.float32, device=device)
        grid = (triton.cdiv(genes, PAIRS_PER_PROGRAM), len(distances))
        for part in by_time.split(np.diff(borders).tolist()):
            sizes = (genes, queries.start, len(part), PAIRS_PER_PROGRAM)
            add_distances[grid](part, distances, *sizes, enable_fp_fusion=False)
        distances.diagonal(queries.start).fill_(torch.inf)
        nearest = distances.topk(count, largest=False)
        candidates[queries] = nearest.indices.cpu().numpy()
        screened[queries] = nearest.values[:, -1].cpu().numpy()
    return candidates, screened
