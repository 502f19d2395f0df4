"""What a model has to beat. Each of these offers `score`, like the models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add, iadd
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from geneloom.ml.arrays import Array, as_type, to_numpy
from geneloom.ml.function.evaluation.crossfit import Counting, kernels_for_folds
from geneloom.ml.function.inputs import Labels
from geneloom.ml.function.models import Model
from geneloom.ml.function.solve import Product, conjugate_gradients
from geneloom.ml.function.views import inverse, rescaled
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.kernels.lanes import LANES
from geneloom.ml.layer import Layer

_WEIGHING_TERMS = 128
_PROBES = 32
# The system's condition number is at most 3, so each step leaves about a quarter of the error.
_PROPAGATION_STEPS = 5


class NormalisedLayer:
    """A layer made undirected, with each link divided by the roots of its two genes' degrees."""

    def __init__(self, layer: Layer) -> None:
        directions = [layer] if layer.symmetric else [layer, layer.T]
        scale = inverse(np.sum([direction.degree for direction in directions], axis=0), 0.5)
        self.directions = [_between(scale, direction) for direction in directions]
        self.degree = np.sum([direction.degree for direction in self.directions], axis=0)

    def __matmul__(self, columns: Array) -> Array:
        return reduce(iadd, (direction @ columns for direction in self.directions))


class TermFrequency(Counting):
    """Every gene gets the share of known genes that have the term."""

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """Genes by terms."""
        return np.tile(_frequencies(labels), (len(genes), 1))


class Degree(Counting):
    """Every term gets the gene's summed degree, whatever its neighbours do (Gillis and Pavlidis 2011)."""

    def __init__(self, networks: Sequence[NormalisedLayer], genes: int) -> None:
        self.degree = sum((network.degree for network in networks), np.zeros(genes)).astype(np.float32)

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """Genes by terms."""
        return np.tile(self.degree[genes, None], (1, labels.matrix.shape[1]))


class NeighbourVoting(Counting):
    """The weighted share of a gene's known neighbours that have the term, over all the networks."""

    def __init__(self, networks: Sequence[NormalisedLayer]) -> None:
        self._networks = networks

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """Genes by terms."""
        label_matrix = sparse.hstack([labels.matrix, labels.known[:, None]], format="csr", dtype=np.float32)
        votes = np.zeros((len(genes), label_matrix.shape[1]), np.float32)
        for network in self._networks:
            # The genes are unknown, so their walks back to themselves bring no votes.
            for first, *rest in (direction.factors for direction in network.directions):
                votes += (
                    first[genes] @ reduce(lambda sent, hop: hop @ sent, reversed(rest), label_matrix)
                ).toarray()
        return votes[:, :-1] * inverse(votes[:, -1:])


class LabelPropagation:
    """GeneMANIA's method, with one set of network weights for all terms (Mostafavi and Morris 2010).

    The weights regress co-annotation on the networks. The scores f solve (I + L) f = y, where L is the
    normalised Laplacian of the weighted sum, and y is centred so that unknown genes start at 0.
    """

    def __init__(
        self, networks: Sequence[NormalisedLayer], genes: int, seed: int, device: str = "auto"
    ) -> None:
        self._networks, self._kernels = networks, kernels_for_folds(device, genes)
        # Random probes estimate the inner products of networks that are never multiplied out.
        probes = np.random.default_rng(seed).choice(np.array([-1, 1], np.float32), (genes, _PROBES))
        images = np.array([(network @ probes).ravel() for network in networks]).reshape(-1, probes.size)
        self._overlaps = (images @ images.T).astype(float) / _PROBES

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """Genes by terms."""
        frequencies = _frequencies(labels)
        scores = np.tile(frequencies, (len(genes), 1))
        if not self._networks:
            return scores

        kernels, by_term = self._kernels, labels.matrix.tocsc()
        known, rows = kernels.put(labels.known[:, None]), kernels.put(genes)

        def centred(terms: slice) -> Array:
            truth = as_type(kernels.put(by_term[:, terms].toarray(order="C")), "float32")
            return (truth - kernels.put(frequencies[terms])) * known

        sample = centred(slice(None, None, -(-len(frequencies) // _WEIGHING_TERMS)))
        system = _smoothing_system(self._networks, self._weights(sample), kernels)
        solve = partial(conjugate_gradients, system, steps=_PROPAGATION_STEPS)
        for terms in spans(len(frequencies), LANES * max(kernels.values_at_once // (LANES * len(known)), 1)):
            scores[:, terms] += to_numpy(kernels.by_panels(solve, centred(terms), len(known))[rows])
        return scores

    def _weights(self, targets: Array) -> np.ndarray:
        agreement = np.array(
            [float(targets.ravel() @ (network @ targets).ravel()) for network in self._networks]
        )
        jitter = 1e-6 * (self._overlaps.max() + 1) * np.eye(len(agreement))
        root = np.linalg.cholesky(self._overlaps + jitter)
        weights = nnls(root.T, np.linalg.solve(root, agreement))[0]
        return weights / weights.max() if weights.any() else np.ones(len(weights))


def _smoothing_system(networks: Sequence[NormalisedLayer], weights: np.ndarray, kernels: Any) -> Product:
    """The product of I + L with a panel."""
    scale = inverse(weights @ [network.degree for network in networks], 0.5)
    layers = [
        _between(scale * np.sqrt(weight), direction)
        for weight, network in zip(weights, networks, strict=True)
        for direction in network.directions
        if weight > 0
    ]
    chains = [layer.factors for layer in layers if len(layer.factors) > 1]
    if direct := [layer.factors[0] for layer in layers if len(layer.factors) == 1]:
        chains.append((reduce(add, direct),))
    walks = [[kernels.multiplier(factor, np.float32) for factor in reversed(chain)] for chain in chains]
    diagonal = kernels.put(
        (2 + np.sum([layer.diagonal for layer in layers], axis=0)).astype(np.float32)[:, None]
    )

    def system(panel: Array) -> Array:
        image = diagonal * panel
        for hops in walks:
            image -= reduce(lambda reached, hop: hop(reached), hops, panel)
        return image

    return system


def _between(scale: np.ndarray, layer: Layer) -> Layer:
    """The layer with each link multiplied by the `scale` of both its genes."""
    factors = list(layer.factors)
    factors[0] = rescaled(factors[0], scale, 1)
    factors[-1] = rescaled(factors[-1], 1, scale)
    return replace(layer, factors=tuple(factors))


def build_baselines(
    networks: Sequence[NormalisedLayer], genes: int, seed: int, device: str = "auto"
) -> dict[str, Model]:
    """The baselines by name."""
    return {
        "term-frequency": TermFrequency(),
        "degree": Degree(networks, genes),
        "neighbour-voting": NeighbourVoting(networks),
        "label-propagation": LabelPropagation(networks, genes, seed, device),
    }


def _frequencies(labels: Labels) -> np.ndarray:
    return (labels.matrix.sum(axis=0) / labels.known.sum()).astype(np.float32)
