"""Time the neighbour connection layer and a training step against their plain torch versions.

    python benchmarks/ncnn.py [--device cuda] [--edges 26545]

Sizes of the paper's best model: 943 landmarks, 11 channels, 9,000 hidden units, 9,520 targets, batch 200.
The graph is simulated, with hubs; the paper's has 26,545 edges before its threshold.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from geneloom.ml import NeighbourConnection
from geneloom.ml.device import DEVICES, resolve_device
from geneloom.ml.expression.architectures import Design, build
from geneloom.ml.expression.hyperparameters import Hyperparameters
from geneloom.ml.expression.training import Schedule, Trainer, has_bfloat16

GENES, CHANNELS, TARGETS, BATCH = 943, 11, 9520, 200


def hub_graph(edges: int) -> sparse.csr_array:
    """An undirected graph whose degrees are roughly log-normal."""
    random = np.random.default_rng(0)
    pull = random.lognormal(size=GENES)
    rows, columns = np.triu_indices(GENES, 1)
    odds = pull[rows] * pull[columns]
    chosen = random.choice(len(rows), edges, replace=False, p=odds / odds.sum())
    upper = sparse.csr_array((np.ones(edges), (rows[chosen], columns[chosen])), shape=(GENES, GENES))
    return upper + upper.T


class PerGene(nn.Module):
    """One linear layer per gene, with the weights of `layer`."""

    def __init__(self, layer: NeighbourConnection) -> None:
        super().__init__()
        sizes = layer.starts.diff().tolist()
        self.neighbours = layer.sources.split(sizes)
        self.lines = nn.ModuleList()
        for weight, bias in zip(layer.weight.split(sizes), layer.bias.split(CHANNELS), strict=True):
            line = nn.Linear(len(weight), CHANNELS, device=weight.device)
            line.load_state_dict({"weight": weight.T, "bias": bias})
            self.lines.append(line)

    def forward(self, expression: Tensor) -> Tensor:
        pairs = zip(self.lines, self.neighbours, strict=True)
        return torch.cat([line(expression[:, neighbours]) for line, neighbours in pairs], dim=1)


class MaskedDense(nn.Module):
    """A full matrix times a mask, with the weights of `layer`."""

    def __init__(self, layer: NeighbourConnection) -> None:
        super().__init__()
        self.weight = nn.Parameter(layer.dense_weight().detach())
        self.bias = nn.Parameter(layer.bias.detach().clone())
        self.mask = (self.weight != 0).float()

    def forward(self, expression: Tensor) -> Tensor:
        return torch.addmm(self.bias, expression, self.weight * self.mask)


def milliseconds(work: Callable[[], object], device: str, repeats: int) -> float:
    """The median time of a call, after two that warm it up."""
    times = []
    for _ in range(2 + repeats):
        start = time.perf_counter()
        work()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[2:])


def time_layers(graph: sparse.csr_array, inputs: Tensor, device: str) -> None:
    """Forward and backward, once the three layers are seen to agree."""
    layer = NeighbourConnection(graph, CHANNELS).to(device)
    layers = {"geneloom": layer, "per-gene loop": PerGene(layer), "masked dense": MaskedDense(layer)}
    times = {}
    for name, module in layers.items():
        out = module(inputs)
        torch.testing.assert_close(out, layer(inputs), atol=1e-4, rtol=1e-4)
        # In a network, the gradient comes back in the memory layout of the output.
        upstream = torch.randn_like(out)

        def both_ways(module: nn.Module = module, upstream: Tensor = upstream) -> None:
            module.zero_grad()
            module(inputs).backward(upstream)

        times[name] = milliseconds(both_ways, device, 15)
        print(f"layer\t{name}\t{times[name]:.2f} ms\t{times[name] / times['geneloom']:.1f}x")


def time_steps(graph: sparse.csr_array, inputs: Tensor, device: str, width: int) -> None:
    """Forward, backward and Adam for the whole network."""
    outputs = torch.randn(BATCH, TARGETS, device=device)
    design = Design(Hyperparameters(model="ncnn", width=width, channels=CHANNELS), graph)
    network = build(design, GENES, TARGETS, BATCH).to(device)
    trainer = Trainer(network, Schedule(3e-4), device)
    ours = milliseconds(lambda: trainer.step(inputs, outputs), device, 5)
    print(f"step\tgeneloom\t{ours:.1f} ms\t1.0x")

    trainer.optimiser.state.clear()
    network[0] = PerGene(network[0])
    adam = torch.optim.Adam(network.parameters(), 3e-4)

    def plain_step() -> None:
        adam.zero_grad()
        nn.functional.l1_loss(network(inputs), outputs).backward()
        adam.step()

    plain = milliseconds(plain_step, device, 5)
    print(f"step\tper-gene loop, float32 Adam\t{plain:.1f} ms\t{plain / ours:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--edges", type=int, nargs="+", default=[26_545, 5_000])
    parser.add_argument("--width", type=int, default=9000)
    arguments = parser.parse_args()
    device = resolve_device(arguments.device)
    print(f"{device}, {torch.get_num_threads()} threads, bfloat16: {has_bfloat16(device)}")
    inputs = torch.randn(BATCH, GENES, device=device)
    for edges in arguments.edges:
        print(f"{edges:,} edges")
        time_layers(hub_graph(edges), inputs, device)
    print(f"{arguments.edges[0]:,} edges, width {arguments.width:,}")
    time_steps(hub_graph(arguments.edges[0]), inputs, device, arguments.width)


if __name__ == "__main__":
    main()
