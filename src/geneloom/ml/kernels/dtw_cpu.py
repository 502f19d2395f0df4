"""DTW on the CPU: one gene against `LANES` others at once, a pair in each vector lane."""

from functools import partial
from typing import Any

import numpy as np

from geneloom.ml.kernels.compiled import inlined, kernel, on_all_cores
from geneloom.ml.kernels.lanes import (
    LANES,
    aligned_empty,
    below,
    gap,
    greatest,
    least,
    load,
    lowest_lane,
    shifted,
    spread,
    store,
)
from geneloom.progress import track

# A float32 widened to float64 ends in 29 zero bits. A key keeps the gene's index there, so that one
# sorted list holds both.
_INDEX_BITS = 2**29 - 1
# Stands for a distance of 0, whose key would otherwise be a subnormal number. It is below any other float32.
_LEAST_KEY = 2.0**-1000
# A thread takes one pair of tiles at a time. Their number is a power of two, so that XOR pairs them, and all
# threads wait for each other once for each tile. Both sizes affect only speed.
_GENES_PER_TILE = 256
_MOST_TILES = 64


def in_lanes(series: np.ndarray) -> np.ndarray:
    """Genes by times as float32 blocks: row `block * times + t` holds time t of `LANES` genes."""
    genes, times = series.shape
    padded = np.pad(series, ((0, -genes % LANES), (0, 0)))
    blocks = aligned_empty((len(padded) // LANES * times, LANES), np.float32)
    blocks.reshape(-1, times, LANES)[:] = padded.reshape(-1, LANES, times).transpose(0, 2, 1)
    return blocks


@inlined
def warp(query: np.ndarray, borders: np.ndarray, blocks: np.ndarray, first: int, costs: np.ndarray) -> Any:
    """Distances from `query` to the block at row `first`. `costs`, times by lanes, is room to work in."""
    total = spread(0, blocks)
    for part in range(len(borders) - 1):
        start, stop = np.uint64(borders[part]), np.uint64(borders[part + 1])
        value, cost = spread(query[start], blocks), spread(0, blocks)
        for time in range(start, stop):
            cost = cost + gap(value, load(blocks, first + np.int64(time)))
            store(costs, time, cost)
        # Two rows of the table at a time halve the traffic to memory and overlap their latencies.
        row = start + np.uint64(1)
        while row + np.uint64(1) < stop:
            value, next_value = spread(query[row], blocks), spread(query[row + np.uint64(1)], blocks)
            diagonal = upper = cost = spread(np.inf, blocks)
            for time in range(start, stop):
                other, above = load(blocks, first + np.int64(time)), load(costs, time)
                left = upper
                upper = gap(value, other) + least(least(above, diagonal), left)
                cost = gap(next_value, other) + least(least(left, upper), cost)
                store(costs, time, cost)
                diagonal = above
            row += np.uint64(2)
        if row < stop:
            value = spread(query[row], blocks)
            diagonal = cost = spread(np.inf, blocks)
            for time in range(start, stop):
                above = load(costs, time)
                cost = gap(value, load(blocks, first + np.int64(time))) + least(least(above, diagonal), cost)
                store(costs, time, cost)
                diagonal = above
        total = total + cost
    return total


@kernel
def distance_rows(queries: np.ndarray, borders: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Float32 distances, queries by the genes of `in_lanes` blocks and their padding."""
    times = queries.shape[1]
    count = len(blocks) // times
    costs, out = np.empty((times, LANES), np.float32), np.empty((len(queries) * count, LANES), np.float32)
    for row, query in enumerate(queries):
        for block in range(count):
            store(out, row * count + block, warp(query, borders, blocks, block * times, costs))
    return out.reshape(len(queries), count * LANES)


@inlined
def _insert(keys: np.ndarray, depth: int, place: int, distance: float, gene: int) -> float:
    """Put a gene into list `place`, which is `depth` sorted rows of `keys`; return the last distance."""
    bits = np.float64(max(np.float64(distance), _LEAST_KEY)).view(np.int64)
    key, first = spread(np.int64(bits | gene).view(np.float64), keys), place * depth
    for row in range(first + depth - 1, first - 1, -1):
        old, incoming = load(keys, row), spread(keys[row - 1, LANES - 1] if row > first else 0.0, keys)
        store(keys, row, least(old, greatest(shifted(incoming, old), key)))
    return np.int64(np.float64(keys[first + depth - 1, LANES - 1]).view(np.int64) & ~_INDEX_BITS).view(
        np.float64
    )


@kernel
def _meet(
    series: np.ndarray,
    borders: np.ndarray,
    blocks: np.ndarray,
    keys: np.ndarray,
    reach: np.ndarray,
    costs: np.ndarray,
    tile: tuple[int, int],
    earlier_tile: tuple[int, int],
) -> None:
    """Measure each pair between two ranges of genes once, and offer it to the lists of both its genes."""
    times, depth = series.shape[1], len(keys) // len(series)
    for gene in range(*tile):
        query, own_reach = series[gene], reach[gene // LANES, gene % LANES]
        for first in range(earlier_tile[0], min(earlier_tile[1], gene), LANES):
            block = first // LANES
            distances = warp(query, borders, blocks, block * times, costs)
            earlier = (1 << min(gene - first, LANES)) - 1
            mine = earlier & below(distances, spread(own_reach, reach))
            theirs = earlier & below(distances, load(reach, block))
            store(costs, 0, distances)
            while mine:
                lane = lowest_lane(mine)
                own_reach = _insert(keys, depth, gene, costs[0, lane], first + lane)
                mine &= mine - 1
            while theirs:
                lane = lowest_lane(theirs)
                reach[block, lane] = _insert(keys, depth, first + lane, costs[0, lane], gene)
                theirs &= theirs - 1
        reach[gene // LANES, gene % LANES] = own_reach


def shortlist(series: np.ndarray, borders: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's `count` nearest others in float32, and the distance of the last; ties fall anyhow.

    Args:
        series: Genes by times, float32, with more than `count` genes.
        borders: Where each series starts along the times, and where the last one ends.
        count: How many to list.
    """
    genes, times = series.shape
    # Genes of a like level meet first, after which few pairs get into a list.
    order = np.argsort(series.sum(axis=1))
    series = series[order]
    blocks = in_lanes(series)
    keys = aligned_empty((genes * -(-count // LANES), LANES), np.float64)
    reach = aligned_empty((len(blocks) // times, LANES), np.float32)
    keys[:], reach[:] = np.inf, np.inf
    tiles = min(1 << (genes // _GENES_PER_TILE).bit_length(), _MOST_TILES)
    edges = [min(len(reach) * tile // tiles * LANES, genes) for tile in range(tiles + 1)]

    def meet(turn: int, tile: int) -> None:
        partner, costs = tile ^ turn, aligned_empty((times, LANES), np.float32)
        ranges = (edges[tile], edges[tile + 1]), (edges[partner], edges[partner + 1])
        _meet(series, borders, blocks, keys, reach, costs, *ranges)

    # In one turn each tile has one partner, so no two threads touch the same list.
    for turn in track(range(tiles), "DTW"):
        on_all_cores(partial(meet, turn), [tile for tile in range(tiles) if tile ^ turn <= tile])
    bits = keys.reshape(genes, -1).view(np.int64)[np.argsort(order), :count]
    return order[bits & _INDEX_BITS], (bits[:, -1] & ~_INDEX_BITS).view(np.float64)
