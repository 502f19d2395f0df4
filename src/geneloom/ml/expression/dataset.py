"""Expression as a model sees it: z-scores, read a few samples at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from geneloom.ml.expression.splits import Split

BLOCK = 512
"""Samples read at a time, outside training: 20 MB for 10,000 genes."""


class Rows(Protocol):
    """Samples by genes: an array, or anything on disk that gives rows by their numbers."""

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...


def in_blocks(rows: np.ndarray, size: int = BLOCK) -> list[np.ndarray]:
    """Cut row numbers into blocks of nearly equal length, none longer than `size`."""
    return np.array_split(rows, max(1, -(-len(rows) // size)))


def at_most(count: int, items: np.ndarray, seed: int) -> np.ndarray:
    """All the items, or a random `count` of them."""
    return items if len(items) <= count else np.random.default_rng(seed).permutation(items)[:count]


@dataclass(frozen=True)
class Scaled:
    """A matrix with each gene's mean and standard deviation, both from training samples alone."""

    matrix: Rows
    genes: np.ndarray
    split: Split
    mean: np.ndarray
    deviation: np.ndarray
    """Zero for a gene that is constant in training."""
    floor: float
    """The lowest value in training, such as the 0 of log(1 + counts)."""
    complete: np.ndarray
    """Whether each gene has a value in every sample."""
    scale: str = "log"
    """What the matrix held before it was put on a log scale: "counts", "linear" or "log"."""

    @classmethod
    def of(cls, matrix: Rows, genes: Sequence[str], split: Split) -> Scaled:
        """Measure the matrix in one pass."""
        # Sums about the first sample lose no digits, and are exactly zero for a constant gene.
        origin = np.nan_to_num(matrix[split.train[:1]][0], posinf=0, neginf=0)
        total, squares = np.zeros((2, len(genes)))
        lowest = np.full(len(genes), np.inf)
        for rows in in_blocks(split.train):
            block = matrix[rows]
            lowest = np.minimum(lowest, block.min(0))
            block = np.where(np.isfinite(block), block - origin, np.nan)
            total += block.sum(0, dtype=np.float64)
            squares += np.square(block).sum(0, dtype=np.float64)
        complete = np.isfinite(total)
        for rows in in_blocks(np.concatenate([split.valid, split.test])):
            complete &= np.isfinite(matrix[rows]).all(0)
        shift = total / len(split.train)
        deviation = np.sqrt(np.maximum(squares / len(split.train) - shift**2, 0))
        floor = float(lowest.min(where=complete, initial=np.inf))
        mean = (origin + shift).astype(np.float32)
        return cls(matrix, np.asarray(genes, str), split, mean, deviation.astype(np.float32), floor, complete)

    def in_id_order(self, chosen: np.ndarray) -> np.ndarray:
        """The columns that a mask chooses, sorted by gene, so that the order in a file does not matter."""
        columns = np.flatnonzero(chosen)
        return columns[np.argsort(self.genes[columns])]

    def z_scores(self, block: np.ndarray, columns: np.ndarray) -> Tensor:
        """Some columns of some rows of the matrix, standardised."""
        return standardised(block.take(columns, axis=1), self.mean[columns], self.deviation[columns])


def standardised(values: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> Tensor:
    """Z-scores in float32; a gene that was constant is only centred."""
    scores = np.subtract(values, mean, dtype=np.float32)
    scores /= np.where(deviation > 0, deviation, 1)
    return torch.from_numpy(scores)


def input_scores(values: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> Tensor:
    """Z-scores for a model to read. A gene that never varied taught it nothing, so its values become 0."""
    return standardised(values, mean, deviation) * torch.from_numpy(deviation > 0)


@dataclass(frozen=True)
class LandmarkTask:
    """Infer the columns `targets` of a matrix from the columns `landmarks`."""

    data: Scaled
    landmarks: np.ndarray
    targets: np.ndarray

    def read(self, rows: np.ndarray, device: str = "cpu") -> tuple[Tensor, Tensor]:
        """Z-scores of some samples: samples by landmarks, and samples by targets."""
        data, landmarks = self.data, self.landmarks
        block = data.matrix[rows]
        inputs = input_scores(block.take(landmarks, axis=1), data.mean[landmarks], data.deviation[landmarks])
        return inputs.to(device), data.z_scores(block, self.targets).to(device)

    def blocks(self, rows: np.ndarray, device: str = "cpu") -> Iterator[tuple[Tensor, Tensor]]:
        """`read`, a block at a time."""
        return (self.read(block, device) for block in in_blocks(rows))
