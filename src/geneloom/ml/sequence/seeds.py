"""The prefilter of the homolog search: for each protein, the few others that are worth aligning.

As in DIAMOND (Buchfink et al. 2015), spaced seeds in a reduced alphabet find matching places. A match
must then show enough identity in the window around it, and score well when it is extended without gaps.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from geneloom.ml.kernels.compiled import inlined, kernel, on_all_cores, spans
from geneloom.ml.kernels.lanes import intrinsic
from geneloom.ml.sequence.residues import BLOSUM62, LETTERS, Residues

# Residues that replace each other often count as one letter.
_CLASSES = ("AST", "C", "DN", "EQ", "FY", "G", "H", "IV", "KR", "LM", "P", "W")
_CLASS_COUNT = len(_CLASSES)
_CLASS_OF = np.array(
    [next((i for i, group in enumerate(_CLASSES) if letter in group), _CLASS_COUNT) for letter in LETTERS],
    np.uint8,
)
# A seed matches where all of its 1s do. The shapes overlap little, so each finds what others miss.
_SHAPES = (
    "1110111",
    "110101011",
    "1101100101",
    "11001001011",
    "1001100010011",
    "11010000100101",
)
_OFFSETS = np.array([[i for i, mark in enumerate(shape) if mark == "1"] for shape in _SHAPES])
_SEED_COUNT = _CLASS_COUNT ** _OFFSETS.shape[1]
# A seed that occurs more often than this, as in a family of transposons, is followed to a sample.
_MAX_PLACES = 2048
# By chance, 11 of the 48 letters around a seed match.
_WINDOW, _WINDOW_LEAD, _MIN_MATCHES = 48, 19, 17
_X_DROP = 20
# Segments on nearby diagonals are chained, each for what it scores beyond a chance seed's extension.
_CHAIN_COST, _MAX_SHIFT = 32, 40
# Karlin-Altschul parameters of BLOSUM62 without gaps, and the chance candidates allowed for each query.
_LAMBDA, _K, _CHANCE_CANDIDATES = 0.3176, 0.134, 1.0
_QUERIES_AT_ONCE = 64


def find_candidates(queries: Residues, subjects: Residues, most: int) -> np.ndarray:
    """Queries by `most` positions of subjects, best first, padded with -1; never the query itself."""
    query_classes, subject_classes = _CLASS_OF[queries.masked], _CLASS_OF[subjects.masked]
    bounds = np.zeros((len(_SHAPES), _SEED_COUNT + 2), np.int32)
    places = np.empty((len(_SHAPES), len(subject_classes)), np.int32)
    on_all_cores(lambda s: _index(subject_classes, _OFFSETS[s], bounds[s], places[s]), range(len(_SHAPES)))
    # A masked residue never matches: it gets another letter in the query than in the subject.
    query_classes[query_classes == _CLASS_COUNT] += 1

    owners = np.zeros(len(subject_classes), np.int32)
    owners[subjects.starts[1:]] = 1
    np.cumsum(owners, out=owners)
    thresholds = np.log(_K * queries.lengths * subjects.lengths.sum() / _CHANCE_CANDIDATES) / _LAMBDA
    candidates = np.full((len(queries.starts), most), -1, np.int32)

    def search(span: slice) -> None:
        for query in range(span.start, span.stop):
            start = queries.starts[query]
            scores = _best_chains(
                (queries.masked, query_classes, queries.bias),
                (subjects.masked, subject_classes, subjects.bias),
                (bounds, places, owners),
                start,
                start + queries.lengths[query],
            )
            if queries is subjects:
                scores[query] = 0
            found = np.flatnonzero(scores >= max(thresholds[query], 1))
            best = found[np.argsort(-scores[found], kind="stable")[:most]]
            candidates[query, : len(best)] = best

    on_all_cores(search, spans(len(candidates), _QUERIES_AT_ONCE))
    return candidates


@inlined
def _seed(classes: np.ndarray, position: int, offsets: np.ndarray) -> int:
    """The seed's number, or -1 where it holds a masked residue."""
    seed, highest = 0, 0
    for offset in offsets:
        seed = seed * _CLASS_COUNT + classes[position + offset]
        highest = max(highest, classes[position + offset])
    return seed if highest < _CLASS_COUNT else -1


@kernel
def _index(classes: np.ndarray, offsets: np.ndarray, bounds: np.ndarray, places: np.ndarray) -> None:
    """A counting sort, after which `places[bounds[seed] : bounds[seed + 1]]` are the seed's positions."""
    seeds = np.empty(len(classes) - offsets[-1], np.int32)
    for position in range(len(seeds)):
        seeds[position] = _seed(classes, position, offsets)
    for seed in seeds:
        if seed >= 0:
            bounds[seed + 2] += 1
    for seed in range(2, len(bounds)):
        bounds[seed] += bounds[seed - 1]
    for position, seed in enumerate(seeds):
        if seed >= 0:
            places[bounds[seed + 1]] = position
            bounds[seed + 1] += 1


@kernel
def _best_chains(query: Any, subject: Any, index: Any, start: int, end: int) -> np.ndarray:
    """For each subject, the score of its best chain of ungapped segments with the query."""
    bounds, places, owners = index
    count = owners[-1] + 1
    best, chain = np.zeros(count, np.float32), np.zeros(count, np.float32)
    diagonals, reached = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for position, place in _matches(query[1], subject[1], bounds, places, start, end):
        owner, diagonal = owners[place], place - position
        if diagonal == diagonals[owner] and position < reached[owner]:
            continue
        left, _ = _extend(query, subject, position - 1, place - 1, -1)
        right, length = _extend(query, subject, position, place, 1)
        score = left + right
        if position >= reached[owner] and abs(diagonal - diagonals[owner]) <= _MAX_SHIFT:
            score += max(chain[owner] - _CHAIN_COST, 0)
        if score > chain[owner] or (position >= reached[owner] and score > _CHAIN_COST):
            chain[owner], diagonals[owner], reached[owner] = score, diagonal, position + length
        best[owner] = max(best[owner], score)
    return best


@kernel
def _matches(
    query: np.ndarray, subject: np.ndarray, bounds: np.ndarray, places: np.ndarray, start: int, end: int
) -> list[tuple[int, int]]:
    """Positions in the query, ascending, and in the subjects, that share a seed and much of a window."""
    # Looking all the seeds up first lets their cache misses overlap.
    ranges = np.zeros((end - start, len(_OFFSETS), 3), np.int32)
    for position in range(start, end):
        for shape in range(len(_OFFSETS)):
            seed = _seed(query, position, _OFFSETS[shape])
            if seed >= 0:
                first = bounds[shape, seed]
                ranges[position - start, shape, 0] = first
                ranges[position - start, shape, 1] = bounds[shape, seed + 1]
                ranges[position - start, shape, 2] = places[shape, first]
    matches: list[tuple[int, Any]] = []
    for position in range(start, end):
        for shape in range(len(_OFFSETS)):
            first, last = ranges[position - start, shape, 0], ranges[position - start, shape, 1]
            step = (last - first) // _MAX_PLACES + 1
            entry = first + position % step
            while entry < last:
                place = np.int64(places[shape, entry])
                if (
                    _equal_letters(query, position - _WINDOW_LEAD, subject, place - _WINDOW_LEAD)
                    >= _MIN_MATCHES
                ):
                    matches.append((position, place))
                entry += step
    return matches


@inlined
def _extend(query: Any, subject: Any, position: int, place: int, step: int) -> tuple[float, int]:
    """The best score and its length, walking one way along a diagonal. A separator ends the walk."""
    score, best, length, best_length = 0.0, 0.0, 0, 0
    while score > best - _X_DROP:
        i, j = np.uint64(position + step * length), np.uint64(place + step * length)
        score += BLOSUM62[query[0][i], subject[0][j]] - 0.5 * (query[2][i] + subject[2][j])
        length += 1
        if score > best:
            best, best_length = score, length
    return best, best_length


@intrinsic
def _equal_letters(_: Any, left: Any, left_start: Any, right: Any, right_start: Any) -> Any:
    """How many of the `_WINDOW` bytes from each start are the same in the two arrays."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.VectorType(ir.IntType(8), _WINDOW).as_pointer()
        windows = []
        for kind, array, start in zip(signature.args[::2], arguments[::2], arguments[1::2], strict=True):
            first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
            windows.append(builder.load(builder.bitcast(first, pointer), align=1))
        bits = builder.bitcast(builder.icmp_unsigned("==", *windows), ir.IntType(_WINDOW))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(left, types.int64, right, types.int64), emit
