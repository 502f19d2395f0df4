"""The one training loop: L1 loss, Adam, early stopping, and checkpoints from which it resumes exactly."""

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
from geneloom.ml.expression.spec import Hyperparameters
from geneloom.ml.expression.tensors import cached_tensors, grouped, ungrouped, write_tensors
from geneloom.progress import say, track

CHECKPOINT_SECONDS = 30.0
REMARK_SECONDS = 10.0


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
    """A network with its optimiser. Products are in bfloat16 where that is faster; weights stay float32."""

    def __init__(self, network: nn.Module, schedule: Schedule, device: str) -> None:
        self.network, self.schedule, self.device = network, schedule, device
        self.optimiser = torch.optim.AdamW(
            network.parameters(), schedule.rate, weight_decay=schedule.decay, fused=True
        )
        self.best = {name: value.clone() for name, value in network.state_dict().items()}
        self.errors: list[float] = []
        """Validation MAE before training, and after each epoch."""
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

    def loss(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Mean absolute error on a batch."""
        for name, half in self._halves.items():
            half.detach().copy_(self._matrices[name].detach())
        with torch.autocast(self.device, torch.bfloat16, enabled=has_bfloat16(self.device)):
            inferred = torch.func.functional_call(self.network, self._halves, inputs)
        return functional.l1_loss(inferred.float(), outputs)

    def step(self, inputs: Tensor, outputs: Tensor) -> None:
        """Learn from one batch."""
        self.optimiser.zero_grad()
        self.loss(inputs, outputs).backward()
        for name, half in self._halves.items():
            assert half.grad is not None
            self._matrices[name].grad, half.grad = self._gradients[name].copy_(half.grad), None
        self.optimiser.step()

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
            with seeded(int(random.integers(2**31)), self.device):
                for number, rows in enumerate(track(batches, f"  epoch {epoch}")):
                    progress = (epoch - 1 + number / len(batches)) / settings.epochs
                    self.optimiser.param_groups[0]["lr"] = self.schedule.at(progress)
                    self.step(*task.read(rows, self.device))
            self._validate(task)
            if time.monotonic() - remarked >= REMARK_SECONDS:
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
        total = sum(float(self.loss(*block)) * len(block[0]) for block in task.blocks(rows, self.device))
        error = total / len(rows)
        if not math.isfinite(error):
            raise ConvergenceError("Training diverged. Lower `learning_rate` under [expression].")
        if error < min(self.errors, default=math.inf):
            for name, value in self.network.state_dict().items():
                self.best[name].copy_(value)
        self.errors.append(error)

    def _save(self, checkpoint: Path) -> None:
        groups = {"now": self.network.state_dict(), "best": self.best, **self.optimiser.state_dict()["state"]}
        groups["run"] = {"errors": torch.tensor(self.errors, dtype=torch.float64)}
        write_tensors(checkpoint, ungrouped(groups))

    def _resume(self, checkpoint: Path) -> bool:
        tensors = cached_tensors(checkpoint)
        if tensors is None:
            return False
        groups = grouped(tensors)
        self.network.load_state_dict(groups.pop("now"))
        self.best = groups.pop("best")
        self.errors = groups.pop("run")["errors"].tolist()
        moments = {int(number): state for number, state in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        say(f"  resuming after epoch {len(self.errors) - 1}")
        return True
