"""The paper's two dense networks (DDeMON, section 4.4.1), each with an output for every term."""

from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from geneloom.ml.device import resolve_device
from geneloom.ml.function.ddemon.classifier import Classifier, scored_by, stacked_embeddings
from geneloom.ml.function.inputs import Evidence
from geneloom.ml.function.models import Description
from geneloom.ml.kernels.compiled import spans

# The width of each hidden layer, and the dropout after it, as in the paper.
SMALL = ((300, 0.2), (20, 0.0))
LARGE = ((512, 0.3), (386, 0.3), (128, 0.3), (64, 0.3))
# The paper gives no schedule. A small study gets more epochs, so as to reach this many steps.
_EPOCHS = 20
_LEAST_STEPS = 200
_BATCH = 256
_LEARNING_RATE = 3e-3
_GENES_PER_BLOCK = 8192


class _DenseNetwork(torch.nn.Module):
    """Draws its weights and its dropout from a generator of its own, as folds train side by side."""

    def __init__(
        self, inputs: int, hidden: tuple[tuple[int, float], ...], prior: torch.Tensor, seed: int
    ) -> None:
        super().__init__()
        self.generator = torch.Generator(prior.device).manual_seed(seed)
        widths, self.dropouts = zip(*hidden, strict=True)
        self.weights = torch.nn.ParameterList(
            torch.randn((after, before), generator=self.generator, device=prior.device) / before**0.5
            for before, after in pairwise([inputs, *widths, len(prior)])
        )
        self.biases = torch.nn.ParameterList([*(prior.new_zeros(width) for width in widths), prior.logit()])

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        for weight, bias, dropout in zip(self.weights, self.biases, self.dropouts, strict=False):
            values = functional.elu(functional.linear(values, weight, bias))
            if self.training and dropout:
                kept = torch.rand(values.shape, generator=self.generator, device=values.device) >= dropout
                values = values * kept / (1 - dropout)
        return functional.linear(values, self.weights[-1], self.biases[-1])


class Dnn(Classifier):
    """A score is the log-odds of the term. Only a batch at a time is on the device."""

    def __init__(
        self, evidence: Evidence, *, seed: int, device: str, large: bool = False, oversampling: int = 1
    ) -> None:
        super().__init__(stacked_embeddings(evidence), seed, oversampling)
        self.features *= self.features.shape[1] ** 0.5  # The first weights suit inputs of variance 1.
        self.hidden, self.device = LARGE if large else SMALL, resolve_device(device)

    @staticmethod
    def describe(large: bool = False, oversampling: int = 1) -> Description:
        """As `models.Model` asks."""
        widths = [str(width) for width, _ in (LARGE if large else SMALL)]
        layers = f"{', '.join(widths[:-1])} and {widths[-1]}"
        return scored_by(f"a deep neural network with hidden layers of {layers} units", oversampling)

    def fit_and_score(self, known: np.ndarray, targets: np.ndarray, genes: np.ndarray) -> np.ndarray:
        prior = self._tensor((targets.sum(axis=0) + 0.5) / (len(known) + 1))
        network = _DenseNetwork(self.features.shape[1], self.hidden, prior, self.seed)
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        batches, rng = spans(len(known), _BATCH), np.random.default_rng(self.seed)
        epochs = max(_EPOCHS, _LEAST_STEPS // max(len(batches), 1))
        weight = torch.full_like(prior, self.oversampling)
        for epoch in range(epochs):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - epoch / epochs)
            order = rng.permutation(len(known))
            for batch in batches:
                logits = network(self._tensor(self.features[known[order[batch]]]))
                truth = self._tensor(targets[order[batch]])
                optimiser.zero_grad()
                functional.binary_cross_entropy_with_logits(logits, truth, pos_weight=weight).backward()
                optimiser.step()

        network.eval()
        scores = np.empty((len(genes), len(prior)), np.float32)
        with torch.no_grad():
            for block in spans(len(genes), _GENES_PER_BLOCK):
                scores[block] = network(self._tensor(self.features[genes[block]])).cpu().numpy()
        return scores

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
