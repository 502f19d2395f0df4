"""The neighbour connection layer of Li et al. (2023), doi:10.1371/journal.pone.0281286."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from geneloom.errors import InputError
from geneloom.ml.expression import neighbour_kernels as kernels
from geneloom.ml.kernels.compiled import on_all_cores, spans
from geneloom.ml.kernels.lanes import LANES

PRODUCTS_PER_THREAD = 40_000_000
"""Less work than this is done sooner than a thread is started."""
PARTS = 8
"""Genes differ in degree, so more parts than cores keep the threads evenly busy."""


class NeighbourConnection(nn.Module):
    """Give each gene `channels` features, each a sum over the gene and its neighbours with its own weights.

        h[i, m] = bias[i, m] + sum of w[i, j, m] x[j], over j = i and every j with adjacency[i, j] != 0

    The input is batch by genes, and the output batch by genes x channels, gene-major, with no activation.
    To stack layers, give the `channels` of one as the `in_channels` of the next.

    >>> path = sparse.csr_array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> layer = NeighbourConnection(path, channels=2)
    >>> layer(torch.ones(5, 3)).shape, layer.weight.shape
    (torch.Size([5, 6]), torch.Size([7, 2]))
    """

    starts: Tensor
    sources: Tensor
    owners: Tensor

    def __init__(self, adjacency: Any, channels: int, *, in_channels: int = 1) -> None:
        super().__init__()
        graph = sparse.csr_array(adjacency, copy=True)
        self.genes, self.channels, self.in_channels = graph.shape[0], channels, in_channels
        if graph.shape != (self.genes, self.genes):
            raise InputError(f"The adjacency must be genes by genes, and this one has shape {graph.shape}.")
        if min(channels, in_channels) < 1:
            raise InputError(f"A layer needs at least one channel, not {min(channels, in_channels)}.")
        linked = (graph != 0) + sparse.eye_array(self.genes, dtype=bool)
        pattern = sparse.kron(linked, np.ones((1, in_channels), bool), format="csr")
        pattern.sort_indices()
        fan_in = torch.tensor(np.diff(pattern.indptr), dtype=torch.int64)
        owners = torch.repeat_interleave(fan_in)
        self.register_buffer("starts", torch.tensor(pattern.indptr, dtype=torch.int64), persistent=False)
        self.register_buffer("sources", torch.tensor(pattern.indices, dtype=torch.int64), persistent=False)
        self.register_buffer("owners", owners, persistent=False)
        # Each gene starts as a linear layer of its own would.
        bound = fan_in.rsqrt()[:, None]
        self.weight = nn.Parameter(torch.empty(len(owners), channels).uniform_(-1, 1) * bound[owners])
        self.bias = nn.Parameter((torch.empty(self.genes, channels).uniform_(-1, 1) * bound).flatten())

    def forward(self, expression: Tensor) -> Tensor:
        inputs = self.genes * self.in_channels
        if expression.ndim != 2 or expression.shape[1] != inputs:
            raise InputError(f"This layer takes batch by {inputs} values, not {tuple(expression.shape)}.")
        expression = expression.to(self.weight.dtype)
        if expression.is_cpu and expression.dtype in (torch.float32, torch.float64):
            return _Sparse.apply(expression, self.weight, self.bias, self.starts, self.sources)
        # A GPU multiplies by the zeros sooner than it could skip them.
        return torch.addmm(self.bias, expression, self.dense_weight())

    def dense_weight(self) -> Tensor:
        """The weights as a matrix of inputs by outputs, zero where the graph has no edge."""
        dense = self.weight.new_zeros(self.genes * self.in_channels, self.genes, self.channels)
        return dense.index_put_((self.sources, self.owners), self.weight).flatten(1)

    def extra_repr(self) -> str:
        return f"genes={self.genes}, channels={self.channels}, connections={len(self.sources)}"


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().numpy() for tensor in tensors]


def _for_all_genes(kernel: Callable[..., None], arrays: list[np.ndarray], products: int) -> None:
    genes = len(arrays[0]) - 1
    parts = spans(genes, 1 + (genes // PARTS if products > PRODUCTS_PER_THREAD else genes))
    on_all_cores(lambda part: kernel((part.start, part.stop), *arrays), parts)


class _Sparse(torch.autograd.Function):
    """The layer by the CPU kernels. Its output is a transposed view, which torch uses without a copy."""

    @staticmethod
    def forward(
        ctx: Any, expression: Tensor, weight: Tensor, bias: Tensor, starts: Tensor, sources: Tensor
    ) -> Tensor:
        batch, units = expression.shape
        signal = expression.new_empty(units, LANES * -(-max(batch, 1) // LANES))
        # By numpy, since torch's threads would spin afterwards on the cores that the kernel needs.
        signal.numpy()[:, :batch], signal.numpy()[:, batch:] = expression.detach().numpy().T, 0
        out = signal.new_empty(len(bias), signal.shape[1])
        arrays = _arrays(starts, sources, weight, bias, signal, out)
        _for_all_genes(kernels.forward, arrays, weight.numel() * batch)
        ctx.save_for_backward(starts, sources, weight, signal)
        # Detached, or autograd would forbid in-place activations on this view.
        return out[:, :batch].T.detach()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        starts, sources, weight, signal = ctx.saved_tensors
        of_weight, of_bias = torch.empty_like(weight), weight.new_empty(upstream.shape[1])
        arrays = _arrays(starts, sources, signal, upstream.T, of_weight, of_bias)
        _for_all_genes(kernels.weight_gradient, arrays, weight.numel() * len(upstream))
        if not ctx.needs_input_grad[0]:
            return None, of_weight, of_bias, None, None
        of_signal = signal.new_zeros(len(signal), len(upstream))
        kernels.add_signal_gradient(*_arrays(starts, sources, weight, upstream.T.contiguous(), of_signal))
        return of_signal.T, of_weight, of_bias, None, None
