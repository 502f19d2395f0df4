"""The one training loop, with early stopping and checkpoints from which it resumes exactly."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor, nn
from torch.nn import functional

from geneloom.errors import ConvergenceError
from geneloom.ml.expression.dataset import LandmarkTask, in_blocks
from geneloom.ml.expression.hyperparameters import Hyperparameters
from geneloom.ml.expression.tensors import cached_tensors, grouped, ungrouped, write_tensors
from geneloom.progress import LOG_SECONDS, say, track

CHECKPOINT_SECONDS = 30.0
"""A checkpoint takes about a second to write, so this keeps its cost to a few percent."""


@cache
def has_bfloat16(device: str) -> bool:
    """Whether the hardware multiplies bfloat16 itself; emulating it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = get_host_cpu_features()
    return bool(features.get("avx512bf16") or features.get("amx-bf16"))


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[torch.cuda.current_device()] if device == "cuda" else []):
        torch.manual_seed(seed)
        yield


@dataclass(frozen=True)
class Schedule:
    """How far each step goes. The paper's networks keep one rate and no decay."""

    rate: float
    decay: float = 0.0
    annealed: bool = False

    def at(self, progress: float) -> float:
        """The learning rate when a fraction of the steps is done."""
        if not self.annealed:
            return self.rate
        return self.rate * min(1, 0.05 + 10 * progress) * (1 + math.cos(math.pi * progress)) / 2


class Trainer:
    """Adam on the L1 loss. Products are in bfloat16 where that is faster; weights stay float32."""

    def __init__(self, network: nn.Module, schedule: Schedule, device: str) -> None:
        self.network, self.schedule, self.device = network, schedule, device
        self.optimiser = self._optimiser()
        self.best = {name: value.clone() for name, value in network.state_dict().items()}
        self.errors: list[float] = []
        """Validation MAE before training, and after each epoch."""
        self.losses: list[float] = []
        """The training loss of each epoch."""
        # Autocast alone would allocate a bfloat16 copy and a float32 gradient of each matrix at every step,
        # and faulting in those pages takes longer than the products.
        self._matrices = {
            f"{name}.weight".lstrip("."): layer.weight
            for name, layer in network.named_modules()
            if isinstance(layer, nn.Linear) and has_bfloat16(device)
        }
        self._halves = {
            name: torch.empty_like(matrix, dtype=torch.bfloat16, requires_grad=True)
            for name, matrix in self._matrices.items()
        }
        self._gradients = {name: torch.empty_like(matrix) for name, matrix in self._matrices.items()}

    def _optimiser(self) -> torch.optim.Optimizer:
        rate, decay = self.schedule.rate, self.schedule.decay
        return torch.optim.AdamW(self.network.parameters(), rate, weight_decay=decay, fused=True)

    def _loss(self, inferred: Tensor, truth: Tensor) -> Tensor:
        return functional.l1_loss(inferred, truth)

    def _set_rate(self, progress: float) -> None:
        self.optimiser.param_groups[0]["lr"] = self.schedule.at(progress)

    def _forward(self, inputs: Tensor) -> Tensor:
        for name, half in self._halves.items():
            half.detach().copy_(self._matrices[name].detach())
        with torch.autocast(self.device, torch.bfloat16, enabled=has_bfloat16(self.device)):
            return torch.func.functional_call(self.network, self._halves, inputs).float()

    def step(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Learn from one batch, and give its loss."""
        self.optimiser.zero_grad()
        loss = self._loss(self._forward(inputs), outputs)
        loss.backward()
        for name, half in self._halves.items():
            assert half.grad is not None
            self._matrices[name].grad, half.grad = self._gradients[name].copy_(half.grad), None
        self.optimiser.step()
        return loss.detach()

    def train(
        self, task: LandmarkTask, settings: Hyperparameters, seed: int, checkpoint: Path | None = None
    ) -> list[float]:
        """Leave the network at its best epoch, and give `errors`."""
        if not (checkpoint and self._resume(checkpoint)):
            self._validate(task)
        saved = remarked = time.monotonic()
        while (epoch := len(self.errors)) <= settings.epochs:
            if epoch - np.argmin(self.errors) > settings.patience:
                say(f"  stopped early: no gain in {settings.patience} epochs")
                break
            # Each epoch has its own seed, so a resumed run draws what an unbroken one would.
            random = np.random.default_rng([seed, epoch])
            batches = in_blocks(random.permutation(task.data.split.train), settings.batch)
            self.network.train()
            losses = []
            with seeded(int(random.integers(2**31)), self.device):
                for number, rows in enumerate(track(batches, f"  epoch {epoch}")):
                    self._set_rate((epoch - 1 + number / len(batches)) / settings.epochs)
                    losses.append(self.step(*task.read(rows, self.device)))
            self.losses.append(float(torch.stack(losses).mean()))
            self._validate(task)
            if time.monotonic() - remarked >= LOG_SECONDS:
                say(f"  epoch {epoch} of {settings.epochs}: validation MAE {self.errors[-1]:.4f}")
                remarked = time.monotonic()
            if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                self._save(checkpoint)
                saved = time.monotonic()
        self.network.load_state_dict(self.best)
        return self.errors

    @torch.no_grad()
    def _validate(self, task: LandmarkTask) -> None:
        self.network.eval()
        rows = task.data.split.valid
        blocks = task.blocks(rows, self.device)
        total = sum(float((self._forward(inputs) - truth).abs().mean(1).sum()) for inputs, truth in blocks)
        error = total / len(rows)
        if not math.isfinite(error):
            raise ConvergenceError("Training diverged. Lower `learning_rate` under [expression].")
        if error < min(self.errors, default=math.inf):
            for name, value in self.network.state_dict().items():
                self.best[name].copy_(value)
        self.errors.append(error)

    def _save(self, checkpoint: Path) -> None:
        groups = {"now": self.network.state_dict(), "best": self.best, **self.optimiser.state_dict()["state"]}
        groups["run"] = {
            name: torch.tensor(getattr(self, name), dtype=torch.float64) for name in ("errors", "losses")
        }
        write_tensors(checkpoint, ungrouped(groups))

    def _resume(self, checkpoint: Path) -> bool:
        tensors = cached_tensors(checkpoint)
        if tensors is None:
            return False
        groups = grouped(tensors)
        self.network.load_state_dict(groups.pop("now"))
        self.best = groups.pop("best")
        run = groups.pop("run")
        self.errors, self.losses = run["errors"].tolist(), run["losses"].tolist()
        moments = {int(number): state for number, state in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        say(f"  resuming after epoch {len(self.errors) - 1}")
        return True


class MomentumTrainer(Trainer):
    """Training as in D-GEX's released code (github.com/uci-cbcl/D-GEX), from which the constants are."""

    MOMENTUM = 0.5
    LATER_LAYERS = 3.0
    """The weights of all layers but the first learn this many times faster."""
    SLOWING = 0.9
    """The rate is multiplied by this after each epoch in which the training loss rose."""
    LEAST_RATE = 1e-5

    def _optimiser(self) -> torch.optim.Optimizer:
        first: list[Tensor] = []
        later: list[Tensor] = []
        for name, parameter in self.network.named_parameters():
            is_later = name.endswith(".weight") and not name.endswith(".0.weight")
            (later if is_later else first).append(parameter)
        groups = [{"params": first}, {"params": later}]
        return torch.optim.SGD(groups, self.schedule.rate, self.MOMENTUM, fused=True)

    def _loss(self, inferred: Tensor, truth: Tensor) -> Tensor:
        return (inferred - truth).square().sum(1).mean()

    def _set_rate(self, progress: float) -> None:
        rate = max(
            self.schedule.rate * self.SLOWING ** int((np.diff(self.losses) > 0).sum()), self.LEAST_RATE
        )
        for group, factor in zip(self.optimiser.param_groups, (1, self.LATER_LAYERS), strict=True):
            group["lr"] = rate * factor
