"""A matrix of any size, copied to a file from which training reads a few samples at a time."""

from collections.abc import Iterable
from typing import IO

import numpy as np

from geneloom.loaders.tables.matrix import Matrix, scale_of


class DiskMatrix:
    """Samples by genes in float32. Plain reads, unlike a memory map, keep the process small."""

    def __init__(self, file: IO[bytes], blocks: Iterable[Matrix]) -> None:
        self._file = file
        self.samples: list[str] = []
        self.genes: list[str] = []
        self.scale = "log"
        for block in blocks:
            if not self.samples:
                self.genes, self.scale = block.genes, scale_of(block.values)
            self.samples += block.samples
            file.write(np.ascontiguousarray(block.values, np.float32).data)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        values = np.empty((len(rows), len(self.genes)), np.float32)
        for row, place in zip(rows.tolist(), values, strict=True):
            self._file.seek(row * place.nbytes)
            self._file.readinto(place)  # type: ignore[attr-defined]
        return values
