"""Gene features: PCA of the Euclidean-normalised P-PR vectors (DDeMON, section 4.1), with no N x N matrix.

The vectors are the rows of M = (I - pP)^-1 (see `walk`), each divided by its norm. The norms are
estimated from random probes, and block Lanczos finds the principal components; both need only
products of M or its transpose with a few hundred columns. Twins share a row, which leaves a
half or less of the rows in a layer through homologs.

The columns stay on the device if they fit, so the algebra uses only what numpy and torch spell alike.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from geneloom.ml.arrays import as_type, library
from geneloom.ml.layer import Layer
from geneloom.ml.neighbours import require_count
from geneloom.ml.walk import Walk

Block = Any
"""Genes by columns, float32: a numpy array or a torch tensor."""
Product = Callable[[Block], Block]

# These four trade time for accuracy. The tests hold them to 98% of the variance that exact PCA keeps.
_TOLERANCE = 3e-3
_PROBES = 128
_LEAST_BLOCK = 32
_MOST_BLOCKS = 8
# The blocks in memory beside the Lanczos basis, for judging whether a GPU can hold all.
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
    if not layer.linked.any():
        return np.zeros((len(layer.genes), dimensions), np.float32)
    twins = layer.twins()
    embedding = _components(layer, twins, dimensions, seed, device)
    # A difference between twins is a component too, with a sum of squares of at most 1.
    squares = _squares(embedding.T)
    if twins.max() + 1 < len(twins) and (1 - squares).clip(0).sum() > _SETTLED * squares.sum():
        return _components(layer, np.arange(len(twins)), dimensions, seed, device)
    return embedding


def _components(layer: Layer, twins: np.ndarray, dimensions: int, seed: int, device: str) -> np.ndarray:
    """The leading components among those on which twins are equal."""
    walk, sizes = Walk(layer, device, twins), np.bincount(twins)
    order = np.r_[walk.linked, np.delete(np.arange(walk.nodes), walk.linked)]
    width, rng = max(dimensions, _LEAST_BLOCK), np.random.default_rng(seed)
    held = walk.kernels.holds(4 * walk.nodes * max(width, _PROBES) * (_MOST_BLOCKS + _WORKING_BLOCKS))
    put, fetch = (walk.kernels.put, walk.kernels.fetch) if held else (np.asarray, np.asarray)
    vectors = _Vectors(
        walk, *(as_type(put(column[order, None]), "float32") for column in (sizes, walk.loops))
    )

    def probes(count: int) -> Block:
        return as_type(
            put(2 * rng.integers(2, size=(walk.nodes, count), dtype=bool).view(np.int8) - 1), "float32"
        )

    if walk.nodes <= 2 * (width + _PROBES):
        start = vectors.visits(put(np.eye(walk.nodes, dtype=np.float32)))
        vectors.normalise(_squares(start))
    else:
        start = vectors.normalise_by(probes, width)
    components = fetch(_lanczos(vectors.covariance, vectors.scaled(start), dimensions) / vectors.sizes**0.5)
    return np.pad(components, ((0, 0), (0, dimensions - components.shape[1])))[np.argsort(order)[twins]]


class _Vectors:
    """X, the rows of M scaled and centred, known by its products. Each product overwrites its argument."""

    def __init__(self, walk: Walk, sizes: Block, loops: Block) -> None:
        self.visits, self._visits_transposed = (walk.inverse(_TOLERANCE, transposed=t) for t in (False, True))
        self.sizes, self._level = sizes, (sizes / sizes.sum()) ** 0.5
        # The part of a gene's squared norm that comes from how it differs from its twins.
        self._apart = (1 - 1 / sizes) / (1 + loops) ** 2

    def normalise(self, squares: Block) -> None:
        """Set the scale of each row, from the squared norms of the rows of M."""
        self._scale = (squares / self.sizes + self._apart) ** -0.5

    def normalise_by(self, probes: Callable[[int], Block], width: int) -> Block:
        """Estimate the norms, and give a block of M's range to start Lanczos from.

        The part of M - I along rough leading components is measured exactly. The rest is left to probes of
        random signs, which make no error on I and so none on a gene without edges.
        """
        sketch = self.visits(probes(width))
        self.normalise(_squares(sketch) / width)
        directions = _orthonormal(self._visits_transposed(self._scale * self.scaled(sketch)))
        signs = probes(_PROBES)
        signs_along, own = directions.T @ signs, _squares(directions)
        rest = self.visits(signs)
        rest += directions @ signs_along
        along = self.visits(directions)
        rest -= along @ signs_along
        self.normalise(_squares(along) - own + _squares(rest) / _PROBES)
        return along

    def scaled(self, block: Block) -> Block:
        """From M times a block to X times it."""
        block *= self._scale
        _remove(self._level, block)
        return block

    def covariance(self, block: Block) -> Block:
        """X X' times a centred block, which is kept."""
        return self.scaled(self.visits(self._visits_transposed(self._scale * block)))


def _lanczos(covariance: Product, start: Block, dimensions: int) -> Block:
    """The rows of X on its leading right singular vectors, given the product with X X'."""
    xp, block = library(start), _orthonormal(start, _NEGLIGIBLE)
    if not block.shape[1]:
        return block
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
    components = basis[:, :end] @ as_type(mixes * variances**0.5, "float32")
    components += rest @ as_type(mixes[first:] / variances**0.5, "float32")
    return components


def _remove(basis: Block, block: Block) -> Block:
    """Take out of `block`, in place, what the orthonormal `basis` spans; return the coefficients."""
    coefficients = basis.T @ block
    block -= basis @ coefficients
    return coefficients


def _orthonormal(block: Block, least_square: float = 0.0) -> Block:
    """Orthonormal columns for the directions in which `block` has more than rounding error."""
    squares, directions = library(block).linalg.eigh(as_type(block.T @ block, "float64"))
    real = squares > max(least_square, _NEGLIGIBLE * float(squares[-1]))
    return block @ as_type(directions[:, real] / squares[real] ** 0.5, "float32")


def _squares(block: Block) -> Block:
    return library(block).einsum("ij,ij->i", block, block)[:, None]
