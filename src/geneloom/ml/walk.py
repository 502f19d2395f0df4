"""The random walk with restart, as a linear system: the one solver behind P-PR and the embeddings.

With P the transition matrix, whose rows are zero at dead ends, and p the chance of walking on, row v
of (I - pP)^-1 counts the visits of a walker from v before its first restart. A dead end only restarts
the walker sooner, so that row is the paper's P-PR vector of v up to scale.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice, repeat
from typing import Any

import numpy as np
from scipy import sparse

from geneloom.errors import ConvergenceError
from geneloom.ml.adjacency import is_symmetric, require_weights, square_matrix
from geneloom.ml.device import resolve_device
from geneloom.ml.kernels.walk_cpu import CpuKernels
from geneloom.ml.layer import Layer

DAMPING = 0.85
"""The chance of walking on, as in the DDeMON paper and in PageRank."""
NODES_IN_CACHE = 50_000
"""Above this many nodes a panel outgrows the processor's cache, and renumbering the nodes pays."""
# Each step shrinks the error by the damping at least. This allows for twice the steps that should do.
_STEP_MARGIN = 2
# Walks back to a gene are subtracted. Where they outweigh the rest by more, float32 has too few digits.
_LOOPS_IN_SINGLE_PRECISION = 30


def kernels_on(device: str, needed_bytes: int = 0) -> Any:
    """The kernels of a device named as for `resolve_device`; the CPU's if it lacks the memory needed."""
    if resolve_device(device) == "cpu":
        return CpuKernels()
    from geneloom.ml.kernels.walk_cuda import TorchKernels

    kernels = TorchKernels("cuda")
    return kernels if kernels.holds(needed_bytes) else CpuKernels()


class Walk:
    """The walk over a layer, or over a sparse adjacency whose entry (i, j) weighs the edge from i to j.

    With `twins`, as `Layer.twins` numbers them, each set of twins is one node. A value at a node of n twins
    stands for that value / sqrt(n) at each, so inner products are those of the whole layer.

    Attributes:
        nodes: How many nodes there are.
        loops: For each node, the chance of a step back to the same gene, which the layer leaves out.
        linked: The nodes with an edge in or out. Panels have a row for each of these only, in this order.
        symmetric: Whether every edge runs both ways.
        kernels: Those of the device.
        dtype: The precision of panels: float32, unless `double` is set or the layer needs more.
    """

    def __init__(
        self,
        adjacency: Layer | sparse.sparray | sparse.spmatrix,
        device: str,
        twins: np.ndarray | None = None,
        *,
        damping: float = DAMPING,
        double: bool = False,
    ) -> None:
        self.damping = damping
        if isinstance(adjacency, Layer):
            factors, self.symmetric = list(adjacency.factors), adjacency.symmetric
            require_weights([factor for factor in factors if sparse.issparse(factor)])
            degree, incoming, diagonal = adjacency.degree, adjacency.T.degree, adjacency.diagonal
        else:
            matrix = square_matrix(adjacency)
            factors, self.symmetric = [matrix], is_symmetric(matrix)
            degree, incoming, diagonal = matrix.sum(axis=1), matrix.sum(axis=0), np.zeros(matrix.shape[0])
        if twins is not None:
            _, first, sizes = np.unique(twins, return_index=True, return_counts=True)
            factors[0] = sparse.diags_array(sizes**0.5) @ factors[0][first]
            factors[-1] = factors[-1] @ sparse.csr_array(
                (sizes[twins] ** -0.5, (np.arange(len(twins)), twins))
            )
            degree, incoming, diagonal = degree[first], incoming[first], diagonal[first]
        self.nodes, self.linked = len(degree), np.flatnonzero(degree + incoming)
        kernels, stored = kernels_on(device), all(map(sparse.issparse, factors))
        # A factor that is computed on the fly exists on the CPU only.
        self.kernels = kernels if stored else CpuKernels()

        factors[0] = factors[0][self.linked]
        factors[-1] = factors[-1][:, self.linked]
        if stored and len(self.linked) > NODES_IN_CACHE:
            order, factors = _neighbours_together(factors)
            self.linked = self.linked[order]
        step = np.divide(damping, degree, out=np.zeros(self.nodes), where=degree > 0)
        factors[0] = sparse.diags_array(step[self.linked]) @ factors[0]
        self.loops = step * diagonal
        double = double or self.loops.max(initial=0) > _LOOPS_IN_SINGLE_PRECISION
        self.dtype = np.float64 if double else np.float32
        self._factors = factors

    def solver(self, tolerance: float, *, transposed: bool) -> Callable[[Any], Any]:
        """The function from a panel b to (I - pP)^-1 b, or to (I - pP')^-1 b if `transposed`.

        It stops once each column's residual is within `tolerance` of that column of b, in L1, and
        raises `ConvergenceError` if that does not happen.
        """
        factors = [factor.T for factor in self._factors] if transposed else self._factors[::-1]
        kernels = self.kernels
        hops = [kernels.multiplier(factor, self.dtype) for factor in factors]
        loops = kernels.put(self.loops[self.linked].astype(self.dtype))
        steps = _STEP_MARGIN * int(np.log(tolerance * (1 - self.damping)) / np.log(self.damping) + 2)

        def solve(start: Any) -> Any:
            current, previous = (kernels.panel(len(start), start.shape[1], self.dtype) for _ in range(2))
            current += start
            allowed = tolerance * kernels.fetch(abs(start).sum(0))
            momenta = _chebyshev_momenta(self.damping) if self.symmetric else repeat(1.0)
            for momentum in islice(momenta, steps):
                walked = reduce(lambda reached, hop: hop(reached), hops, current)
                residual = kernels.advance(walked, loops, start, current, previous, momentum)
                if (residual <= allowed).all():
                    return current
                current, previous = previous, current
            raise ConvergenceError(
                f"The random walk has not converged after {steps} steps. "
                "Check that no directed layer is declared symmetric."
            )

        return solve

    def in_panels(self, work: Callable[[slice], None], columns: int) -> None:
        """Call `work` on spans of columns that the device can solve at once."""
        height = max(self.nodes, *(factor.shape[1] for factor in self._factors))
        self.kernels.in_panels(work, columns, height * np.dtype(self.dtype).itemsize)

    def inverse(self, tolerance: float, *, transposed: bool) -> Callable[[Any], Any]:
        """As `solver`, but in place, for any number of columns, in numpy or on the device.

        The first rows are those of `linked`. Any others are of nodes with no edge, and stay as they are.
        """
        solve, kernels, rows = self.solver(tolerance, transposed=transposed), self.kernels, len(self.linked)

        def apply(columns: Any) -> Any:
            def work(span: slice) -> None:
                width = span.stop - span.start
                start = kernels.panel(rows, width, self.dtype)
                start[:, :width] = kernels.put(columns[:rows, span])
                solved = solve(start)[:, :width]
                columns[:rows, span] = kernels.fetch(solved) if isinstance(columns, np.ndarray) else solved

            self.in_panels(work, columns.shape[1])
            return columns

        return apply


def _neighbours_together(factors: list[sparse.csr_array]) -> tuple[np.ndarray, list[sparse.csr_array]]:
    """Renumber every axis so that a product reads rows near those it has just read.

    Returns:
        The old numbers along the first and last axis, in their new order, and the renumbered factors.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    axes = range(len(factors))
    hops = [[factors[hop] if axis == (hop + 1) % len(axes) else None for axis in axes] for hop in axes]
    places = np.argsort(reverse_cuthill_mckee(sparse.block_array(hops, format="csr")))
    borders = np.cumsum([factor.shape[0] for factor in factors[:-1]], dtype=int)
    orders = [np.argsort(part) for part in np.split(places, borders)]
    return orders[0], [factors[hop][orders[hop]][:, orders[(hop + 1) % len(axes)]] for hop in axes]


def _chebyshev_momenta(damping: float) -> Iterator[float]:
    """The weights that converge fastest for eigenvalues in [-p, p]; only undirected walks have real ones."""
    momentum = 2.0
    while True:
        momentum = 1 / (1 - damping**2 * momentum / 4)
        yield momentum
