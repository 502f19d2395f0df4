"""Proteins as one array of residue codes, with what the search must know of their composition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scoring_matrices import ScoringMatrix

from geneloom.ml.kernels.compiled import kernel

LETTERS = "ARNDCQEGHILKMFPSTWYVX*"
AMINO_ACIDS, UNKNOWN, SEPARATOR = 20, LETTERS.index("X"), LETTERS.index("*")
MARGIN = 64
"""Separators before the first protein and after the last, so that a window never leaves the array."""

BLOSUM62 = np.array(ScoringMatrix.from_name("BLOSUM62").shuffle(LETTERS), np.int8)
BLOSUM62[UNKNOWN] = BLOSUM62[:, UNKNOWN] = -1
BLOSUM62[SEPARATOR] = BLOSUM62[:, SEPARATOR] = -100

# Amino acid frequencies per thousand (Robinson and Robinson 1991), in the order of `LETTERS`.
_BACKGROUND = np.array([78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 58, 13, 32, 64])
_EXPECTED_SCORE = BLOSUM62[:, :AMINO_ACIDS] @ _BACKGROUND / _BACKGROUND.sum()
_CODE_OF = np.full(256, UNKNOWN, np.uint8)
_CODE_OF[list(LETTERS.encode())] = range(len(LETTERS))

# SEG's window and its stricter trigger, in bits (Wootton and Federhen 1993).
_ENTROPY_WINDOW, _MIN_ENTROPY = 12, 1.8
_BIAS_REACH = 20


@dataclass(frozen=True)
class Residues:
    """Proteins end to end, with a separator between them.

    Attributes:
        codes: Positions in `LETTERS`.
        masked: The same, with `UNKNOWN` in stretches of low complexity.
        bias: By how much each residue scores better against its surroundings than against an average
            protein (Hauser et al. 2016). Less that, two regions that merely share a composition score low.
        starts: Where each protein starts.
        lengths: How many residues each protein has.
    """

    codes: np.ndarray
    masked: np.ndarray
    bias: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def encode(cls, sequences: Sequence[str]) -> Residues:
        """From sequences in capital letters."""
        text = "*" * MARGIN + "*".join(sequence.replace("*", "X") for sequence in sequences) + "*" * MARGIN
        codes = _CODE_OF[np.frombuffer(text.encode(), np.uint8)]
        lengths = np.array([len(sequence) for sequence in sequences], np.int64)
        starts = MARGIN + np.cumsum(lengths + 1) - (lengths + 1)
        masked = _mask_low_complexity(codes, starts, lengths)
        return cls(codes, masked, _local_bias(masked, starts, lengths), starts, lengths)

    def masked_text(self) -> list[bytes]:
        """Each protein's letters, with X where it is masked."""
        return np.frombuffer(LETTERS.encode(), np.uint8)[self.masked[MARGIN:-MARGIN]].tobytes().split(b"*")


@kernel
def _mask_low_complexity(codes: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    masked = codes.copy()
    shares = np.arange(_ENTROPY_WINDOW + 1) / _ENTROPY_WINDOW
    entropy_of = -shares * np.log2(np.maximum(shares, 1e-9))
    for protein in range(len(starts)):
        start, counts, entropy = starts[protein], np.zeros(len(BLOSUM62), np.int64), 0.0
        for position in range(start, start + lengths[protein]):
            first = position - _ENTROPY_WINDOW + 1
            if first > start:
                count = counts[codes[first - 1]]
                entropy += entropy_of[count - 1] - entropy_of[count]
                counts[codes[first - 1]] -= 1
            count = counts[codes[position]]
            entropy += entropy_of[count + 1] - entropy_of[count]
            counts[codes[position]] += 1
            if first >= start and entropy <= _MIN_ENTROPY:
                masked[first : position + 1] = UNKNOWN
    return masked


@kernel
def _local_bias(masked: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    bias = np.zeros(len(masked), np.float32)
    for protein in range(len(starts)):
        start, end = starts[protein], starts[protein] + lengths[protein]
        for position in range(start, end):
            code = masked[position]
            first, last = max(start, position - _BIAS_REACH), min(end, position + _BIAS_REACH + 1)
            total = -np.int64(BLOSUM62[code, code])
            for neighbour in range(first, last):
                total += BLOSUM62[code, masked[neighbour]]
            bias[position] = (total - (last - first - 1) * _EXPECTED_SCORE[code]) / (2 * _BIAS_REACH)
    return bias
