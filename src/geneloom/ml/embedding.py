"""Gene features: PCA of the Euclidean-normalised P-PR vectors (DDeMON, section 4.1), with no N x N matrix.

The vectors are the rows of M = (I - pP)^-1 (see `walk`), each divided by its norm. The norms are
estimated from random probes, and block Lanczos finds the principal components; both need only
products of M or its transpose with a few hundred columns.

Those columns stay on the device if they fit, so the algebra uses only what numpy and torch spell alike.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from geneloom.ml.layer import Layer
from geneloom.ml.neighbours import require_count
from geneloom.ml.walk import Walk

Block = Any
"""Genes by columns, float32: a numpy array or a torch tensor."""
Product = Callable[[Block], Block]

_TOLERANCE = 3e-3
_PROBES = 128
_LEAST_BLOCK = 32
_MOST_BLOCKS = 8
_WORKING_BLOCKS = 6
# Lanczos ends when a further block adds less than this share to the variance kept.
_SETTLED = 0.005
# Of a Gram matrix's largest eigenvalue: what float32 cannot tell from 0.
_NEGLIGIBLE = 1e-6


def embed(layer: Layer, dimensions: int = 128, *, seed: int = 0, device: str = "auto") -> np.ndarray:
    """Each gene's coordinates on the leading principal components of the layer's P-PR vectors.

    Args:
        layer: The layer to walk.
        dimensions: How many components. Any beyond the number of genes less one are zero, and so are
            all those of a layer with no edge.
        seed: Of the random probes. The same seed gives the same result.
        device: auto, cpu or cuda.

    Returns:
        Genes by dimensions, float32, centred, in order of falling variance.
    """
    require_count(dimensions, "dimensions")
    walk = Walk(layer, device)
    embedding = np.zeros((walk.nodes, dimensions), np.float32)
    if not len(walk.linked):
        return embedding
    visits, visits_transposed = (walk.inverse(_TOLERANCE, transposed=flag) for flag in (False, True))
    width, rng = max(dimensions, _LEAST_BLOCK), np.random.default_rng(seed)
    order = np.r_[walk.linked, np.delete(np.arange(walk.nodes), walk.linked)]
    held = walk.kernels.holds(4 * walk.nodes * max(width, _PROBES) * (_MOST_BLOCKS + _WORKING_BLOCKS))
    put, fetch = (walk.kernels.put, walk.kernels.fetch) if held else (np.asarray, np.asarray)

    def probes(count: int) -> Block:
        signs = 2 * rng.integers(2, size=(walk.nodes, count), dtype=bool).view(np.int8)[order] - 1
        return _as(put(signs), "float32")

    if walk.nodes <= 2 * (width + _PROBES):
        start = visits(put(np.eye(walk.nodes, dtype=np.float32)))
        scale = _squares(start) ** -0.5
    else:
        scale, start = _row_scales(visits, visits_transposed, probes, width)

    def covariance(block: Block) -> Block:
        return _scaled_and_centred(visits(visits_transposed(scale * block)), scale)

    components = fetch(_lanczos(covariance, _scaled_and_centred(start, scale), dimensions))
    embedding[order, : components.shape[1]] = components
    return embedding


def _row_scales(
    visits: Product, visits_transposed: Product, probes: Callable[[int], Block], width: int
) -> tuple[Block, Block]:
    """One over the norm of each row of M, as a column; and a block of M's range to start Lanczos from.

    The part of M - I along rough leading components is measured exactly. The rest is left to probes of
    random signs, which make no error on I and so none on a gene without edges.
    """
    sketch = visits(probes(width))
    scale = _squares(sketch) ** -0.5
    sketch = _scaled_and_centred(sketch, scale)
    sketch *= scale
    directions = _orthonormal(visits_transposed(sketch))
    signs = probes(_PROBES)
    signs_along, own = directions.T @ signs, _squares(directions)
    rest = visits(signs)
    rest += directions @ signs_along
    along = visits(directions)
    rest -= along @ signs_along
    return (_squares(along) - own + _squares(rest) / _PROBES) ** -0.5, along


def _lanczos(covariance: Product, start: Block, dimensions: int) -> Block:
    """The rows of X on its leading right singular vectors, given the product with X X'."""
    xp, block = _library(start), _orthonormal(start)
    room = _MOST_BLOCKS * block.shape[1]
    basis = xp.empty((len(block), room), dtype=xp.float32, device=block.device)
    projected = xp.zeros((room, room), dtype=xp.float64, device=block.device)
    earlier, first, kept = 0, 0, 0.0
    for number in range(1, _MOST_BLOCKS + 1):
        end = first + block.shape[1]
        basis[:, first:end] = block
        rest = covariance(block)
        size = float(_squares(rest.T).max())
        # But for the solver's error, a product has no part along any block before the last two.
        projected[earlier:end, first:end] = _remove(basis[:, earlier:end], rest)
        variances, mixes = xp.linalg.eigh(projected[:end, :end], UPLO="U")
        variances, mixes = xp.flip(variances[-dimensions:], (0,)), xp.flip(mixes[:, -dimensions:], (1,))
        gained, kept = float(variances.sum()) - kept, float(variances.sum())
        if gained < _SETTLED * kept or number == _MOST_BLOCKS:
            break
        block = _orthonormal(rest, _NEGLIGIBLE * size)
        if block.shape[1]:
            _remove(basis[:, :end], block)
            block = _orthonormal(block, _NEGLIGIBLE)
        if not block.shape[1]:
            break
        earlier, first = first, end

    # For a Ritz vector u, X X'u / sqrt(variance) is X on the unit vector along X'u.
    components = basis[:, :end] @ _as(mixes * variances**0.5, "float32")
    components += rest @ _as(mixes[first:] / variances**0.5, "float32")
    return components


def _remove(basis: Block, block: Block) -> Block:
    """Take out of `block`, in place, what the orthonormal `basis` spans; return the coefficients."""
    coefficients = basis.T @ block
    block -= basis @ coefficients
    return coefficients


def _orthonormal(block: Block, least_square: float = 0.0) -> Block:
    """Orthonormal columns for the directions in which `block` has more than rounding error."""
    squares, directions = _library(block).linalg.eigh(_as(block.T @ block, "float64"))
    real = squares > max(least_square, _NEGLIGIBLE * float(squares[-1]))
    return block @ _as(directions[:, real] / squares[real] ** 0.5, "float32")


def _scaled_and_centred(block: Block, scale: Block) -> Block:
    """Scale the rows and centre the columns, in place."""
    block *= scale
    block -= _as(block.mean(0, dtype=_library(block).float64), "float32")
    return block


def _squares(block: Block) -> Block:
    return _library(block).einsum("ij,ij->i", block, block)[:, None]


def _as(array: Any, dtype: str) -> Any:
    xp = _library(array)
    return xp.asarray(array, dtype=getattr(xp, dtype))


def _library(array: Any) -> Any:
    """The module numpy or torch, whichever made the array."""
    return import_module(type(array).__module__)
