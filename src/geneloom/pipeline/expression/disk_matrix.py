"""A matrix of any size, copied to a file from which training reads a few samples at a time."""

from collections.abc import Iterable
from typing import IO

import numpy as np

from geneloom.loaders.spec import Scale
from geneloom.loaders.tables.matrix import Matrix
from geneloom.sources.abundance import apparent_scale, logarithms, require_reads


class DiskMatrix:
    """Samples by genes in float32, on a log scale. Plain reads, unlike a memory map, keep the process small.

    Args:
        scale: What the values are; by default the first block tells.
        where: How a message names the matrix.
    """

    def __init__(self, file: IO[bytes], blocks: Iterable[Matrix], scale: Scale | None, where: object) -> None:
        self._file = file
        self.samples: list[str] = []
        self.genes: list[str] = []
        self.scale: Scale = "log"
        for block in blocks:
            if not self.samples:
                self.genes, self.scale = block.genes, scale or block.scale or apparent_scale(block.values.T)
            self.samples += block.samples
            values = block.values
            if self.scale == "counts":
                totals = np.nansum(values.astype(float), axis=1)
                require_reads(totals, block.samples, where)
                values = logarithms(values, totals[:, None] / 1e6)
            elif self.scale == "linear":
                values = logarithms(values)
            file.write(np.ascontiguousarray(values, np.float32).data)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        values = np.empty((len(rows), len(self.genes)), np.float32)
        for row, place in zip(rows.tolist(), values, strict=True):
            self._file.seek(row * place.nbytes)
            self._file.readinto(place)  # type: ignore[attr-defined]
        return values
