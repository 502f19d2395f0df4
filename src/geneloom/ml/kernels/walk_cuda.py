"""Sparse products and walk steps on an NVIDIA GPU, in torch operations that also run on CPU tensors."""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import embedding_bag

from geneloom.ml.kernels.compiled import on_all_cores, spans

# A hub's row is summed in parts, or the card would wait for it and float32 would lose digits.
_TERMS_PER_SUM = 128
# A solve holds its start, two iterates, and the input and output of a hop; the rest is for its result.
_PANELS_IN_A_SOLVE = 6
# The most columns in one solve, where the card has room for more. It bounds the memory that a solve takes.
_WIDEST_PANEL = 512
# While one thread copies a result into fresh memory, which takes longer than solving, others solve.
_SOLVES_AT_ONCE = 4

# A sparse matrix goes to the card once, and stays there for as long as the host keeps it.
_multipliers: dict[tuple[int, np.dtype, str], Callable[[torch.Tensor], torch.Tensor]] = {}


def spare_bytes(device: str) -> int:
    """Memory that one piece of work may take: half of what is free, counting torch's idle cache."""
    if device == "cpu":
        return 2**28
    idle = torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
    return (torch.cuda.mem_get_info()[0] + idle) // 2


class TorchKernels:
    """As `walk_cpu.CpuKernels`, whose methods say what each must do."""

    values_at_once = 2**23

    def __init__(self, device: str) -> None:
        self.device = device

    def holds(self, size: int) -> bool:
        return size < spare_bytes(self.device)

    def put(self, array: Any) -> torch.Tensor:
        if isinstance(array, torch.Tensor):
            return array
        return torch.tensor(np.ascontiguousarray(array), device=self.device)

    def fetch(self, array: torch.Tensor) -> np.ndarray:
        # The card writes to pinned memory several times faster, and torch keeps such memory for reuse.
        return torch.empty(array.shape, dtype=array.dtype, pin_memory=array.is_cuda).copy_(array).numpy()

    def transposed(self, panel: torch.Tensor) -> torch.Tensor:
        return panel.T.contiguous()

    def scatter(self, values: torch.Tensor, table: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        whole = self.panel(len(rows), table.shape[1], table.dtype)
        whole[:, self.put(columns)] = values.to(whole.dtype)
        table[rows] = self.fetch(whole)

    def panel(self, rows: int, width: int, dtype: Any) -> torch.Tensor:
        return torch.zeros((rows, width), dtype=getattr(torch, np.dtype(dtype).name), device=self.device)

    def multiplier(self, factor: Any, dtype: Any) -> Callable[[torch.Tensor], torch.Tensor]:
        key = (id(factor), np.dtype(dtype), self.device)
        if key not in _multipliers:
            _multipliers[key] = self._multiplier(factor, dtype)
            weakref.finalize(factor, _multipliers.pop, key, None)
        return _multipliers[key]

    def _multiplier(self, factor: Any, dtype: Any) -> Callable[[torch.Tensor], torch.Tensor]:
        factor = factor.tocsr().astype(dtype)
        is_hub = np.diff(factor.indptr) > _TERMS_PER_SUM
        if not is_hub.any():
            return self._sums(factor.indptr, factor.indices, factor.data)
        hubs, rest = factor[is_hub], sparse.csr_array(factor.multiply(~is_hub[:, None]))
        rest.eliminate_zeros()
        cuts = np.union1d(hubs.indptr, np.arange(0, hubs.nnz, _TERMS_PER_SUM))
        parts = len(cuts) - 1
        of_rest = self._sums(rest.indptr, rest.indices, rest.data)
        of_parts = self._sums(cuts, hubs.indices, hubs.data)
        of_hubs = self._sums(np.searchsorted(cuts, hubs.indptr), np.arange(parts), np.ones(parts, dtype))
        rows = self.put(np.flatnonzero(is_hub))
        return lambda panel: of_rest(panel).index_copy_(0, rows, of_hubs(of_parts(panel)))

    def _sums(
        self, starts: np.ndarray, columns: np.ndarray, weights: np.ndarray
    ) -> Callable[[torch.Tensor], torch.Tensor]:
        """The product with a CSR matrix. Torch's sparse one adds in an order that changes from run to run."""
        return partial(
            embedding_bag,
            self.put(columns.astype(np.int64)),
            offsets=self.put(starts[:-1].astype(np.int64)),
            per_sample_weights=self.put(weights),
            mode="sum",
        )

    def advance(
        self, walked: Any, loops: Any, start: Any, current: Any, previous: Any, momentum: float
    ) -> np.ndarray:
        stepped = walked.addcmul_(loops[:, None], current, value=-1).add_(start)
        previous.lerp_(stepped, momentum)
        return self.fetch(torch.linalg.vector_norm(stepped.sub_(current), 1, dim=0))

    def subtract_loops(self, walked: Any, loops: Any, panel: Any, rounding: float) -> None:
        own = loops[:, None] * panel
        walked.sub_(own).masked_fill_(walked.abs() <= own.abs_().mul_(rounding), 0)

    def by_panels(self, function: Callable[[Any], Any], columns: Any, rows: int) -> Any:
        parts = [function(panel.contiguous()) for panel in columns.split(_WIDEST_PANEL, dim=1)]
        return parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)

    def in_panels(self, work: Callable[[slice], None], columns: int, column_bytes: int) -> None:
        fitting = spare_bytes(self.device) // (_SOLVES_AT_ONCE * _PANELS_IN_A_SOLVE * column_bytes)
        on_all_cores(work, spans(columns, min(max(fitting, 1), _WIDEST_PANEL)), most=_SOLVES_AT_ONCE)
