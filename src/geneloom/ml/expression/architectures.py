"""The models as torch modules, each from samples by landmarks to samples by targets, in z-scores."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from geneloom.errors import InputError
from geneloom.ml.expression.graphs import heavier_than
from geneloom.ml.expression.hyperparameters import GRAPH_MODELS, Hyperparameters
from geneloom.ml.expression.kernel_machine import MOST_CENTRES, KernelMachine
from geneloom.ml.expression.neighbour_connection import NeighbourConnection


@dataclass(frozen=True)
class Design:
    """All that tells one model from another before training."""

    settings: Hyperparameters
    graph: sparse.csr_array | None = None
    """Landmarks by landmarks, before the threshold."""
    target_graph: sparse.csr_array | None = None
    """Targets by targets."""
    seed: int = 0

    def changed(self, **settings: object) -> Design:
        """The same design with some other settings."""
        return Design(self.settings.model_copy(update=settings), self.graph, self.target_graph, self.seed)

    @property
    def edges(self) -> sparse.csr_array:
        """The graph of the landmarks, after the threshold."""
        if self.graph is None:
            raise InputError(
                f"The model {self.settings.model} needs a graph of the landmarks. "
                "Add a network source, and name it in `graphs` under [expression]."
            )
        return heavier_than(self.graph, float(self.settings.threshold))

    @property
    def key(self) -> str:
        """A name that no other design has."""
        digest = hashlib.sha256(f"{self.settings.model_dump_json()} {self.seed}".encode())
        for graph in (self.graph, self.target_graph):
            digest.update(b"|" if graph is None else np.concatenate(sparse.find(graph)).tobytes())
        return digest.hexdigest()[:24]


def build(design: Design, landmarks: int, targets: int, samples: int, width: int | None = None) -> nn.Module:
    """An untrained model for so many landmarks, targets and training samples.

    Args:
        width: That of a stored blend's network; by default it follows the number of samples.
    """
    settings = design.settings
    if settings.model == "blend":
        return Blend(landmarks, targets, samples, width)
    if settings.model == "linear":
        return nn.Linear(landmarks, targets)
    if settings.model == "dgex-published":
        return HalfNetworks(landmarks, targets, settings)
    layers: list[nn.Module] = []
    units, dense_layers = landmarks, settings.depth
    activation = nn.LogSigmoid if settings.model in GRAPH_MODELS else nn.Tanh
    if settings.model in GRAPH_MODELS:
        channels = settings.channels or -(-settings.width // landmarks)
        graph_layers = min(settings.graph_layers, settings.depth)
        layer = NeighbourConnection if settings.model == "ncnn" else GraphConvolution
        for number in range(graph_layers):
            layers += [layer(design.edges, channels, in_channels=channels if number else 1), nn.Tanh()]
        units, dense_layers = landmarks * channels, settings.depth - graph_layers
        layers.append(nn.Dropout(settings.dropout))
    for _ in range(dense_layers):
        layers += [nn.Linear(units, settings.width), activation(), nn.Dropout(settings.dropout)]
        units = settings.width
    layers.append(nn.Linear(units, targets))
    if settings.model == "ncnn" and design.target_graph is not None:
        layers.append(TargetCorrection(design.target_graph))
    return nn.Sequential(*layers)


class HalfNetworks(nn.Module):
    """D-GEX as its authors' code builds it: two tanh networks, each for half of the targets."""

    def __init__(self, landmarks: int, targets: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.halves = nn.ModuleList()
        for outputs in filter(None, (targets - targets // 2, targets // 2)):
            layers: list[nn.Module] = []
            for inputs in [landmarks] + [settings.width] * (settings.depth - 1):
                hidden = nn.Linear(inputs, settings.width)
                nn.init.xavier_uniform_(hidden.weight)
                layers += [hidden, nn.Tanh(), nn.Dropout(settings.dropout)]
            last = nn.Linear(settings.width, outputs)
            nn.init.uniform_(last.weight, -1e-4, 1e-4)
            self.halves.append(nn.Sequential(*layers, last))
        for name, parameter in self.named_parameters():
            if name.endswith("bias"):
                nn.init.zeros_(parameter)

    def forward(self, landmarks: Tensor) -> Tensor:
        return torch.cat([half(landmarks) for half in self.halves], dim=1)


class GraphConvolution(nn.Module):
    """The paper's GCN layer: GraphConv (Morris et al. 2019), whose few weights all genes share."""

    edges: Tensor
    strengths: Tensor

    def __init__(self, adjacency: sparse.csr_array, channels: int, *, in_channels: int = 1) -> None:
        from torch_geometric.nn import GraphConv
        from torch_geometric.nn.conv.gcn_conv import gcn_norm

        super().__init__()
        self.genes = adjacency.shape[0]
        receivers, senders, weights = sparse.find(adjacency)
        edges = torch.tensor(np.stack([senders, receivers]), dtype=torch.int64)
        # The heaviest edge counts as much as a self-loop, whatever the graph's units.
        relative = torch.tensor(weights / weights.max(initial=0), dtype=torch.float32)
        edges, strengths = gcn_norm(edges, relative, self.genes)
        self.register_buffer("edges", edges, persistent=False)
        self.register_buffer("strengths", strengths, persistent=False)
        self.convolution = GraphConv(in_channels, channels)

    def forward(self, expression: Tensor) -> Tensor:
        features = expression.float().unflatten(1, (self.genes, -1))
        return self.convolution(features, self.edges, self.strengths).flatten(1)


class TargetCorrection(nn.Module):
    """Correct each target by what was inferred for its neighbours, starting from no correction."""

    def __init__(self, adjacency: sparse.csr_array) -> None:
        super().__init__()
        self.neighbours = NeighbourConnection(adjacency, 1)
        for parameter in self.neighbours.parameters():
            nn.init.zeros_(parameter)

    def forward(self, targets: Tensor) -> Tensor:
        return targets + self.neighbours(targets)


class SkipNetwork(nn.Module):
    """Two hidden layers, with a linear path round each, so that it need not learn what regression knows."""

    def __init__(self, landmarks: int, targets: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.straight = nn.Linear(landmarks, width)
        self.first = nn.Linear(landmarks, width)
        self.second = nn.Linear(width, width)
        self.last = nn.Linear(width, targets)
        with torch.no_grad():
            self.last.weight *= 0.1

    def forward(self, landmarks: Tensor) -> Tensor:
        landmarks = functional.dropout(landmarks, self.dropout, self.training)
        first = functional.gelu(self.first(landmarks))
        second = functional.gelu(self.second(functional.dropout(first, 3 * self.dropout, self.training)))
        return self.last(self.straight(landmarks) + first + second)


class Blend(nn.Module):
    """The default: a kernel machine, which needs few samples, and a network, which can use any number."""

    share: Tensor
    """The network's part in each target."""

    def __init__(self, landmarks: int, targets: int, samples: int, width: int | None = None) -> None:
        super().__init__()
        self.kernel = KernelMachine(landmarks, targets, samples)
        # While the kernel holds every sample, a network of 1,024 units added nothing on TCGA.
        suited = 256 if samples <= MOST_CENTRES else 1024 if samples < 20_000 else 3072
        # Dropout of 0.1 was best for TCGA's 2,000 samples, and more samples need less.
        dropout = 0.1 * min(1, 2000 / samples) ** 0.5
        self.network = SkipNetwork(landmarks, targets, width or min(suited, 8 * landmarks), dropout)
        self.register_buffer("share", torch.zeros(targets))

    def forward(self, landmarks: Tensor, shift: Tensor | float = 0.0) -> Tensor:
        """`shift` moves each target before its output curve, so a gene that is off can stay off."""
        return torch.lerp(self.kernel(landmarks, shift), self.network(landmarks) + shift, self.share)
