"""A trained model with all that it needs to infer expression, and its folder on disk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn

from geneloom.errors import InputError, StudyError
from geneloom.files import read_json, replacing, write_json
from geneloom.ml.expression.architectures import Design, build
from geneloom.ml.expression.dataset import LandmarkTask, at_most, in_blocks, standardised
from geneloom.ml.expression.fitting import Outcome, bounded
from geneloom.ml.expression.reference import Reference, check_missing, unmapping
from geneloom.ml.expression.spec import Hyperparameters
from geneloom.ml.expression.tensors import checksum, grouped, read_tensors, ungrouped, write_tensors
from geneloom.ml.expression.training import seeded

DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"
REFERENCE_SAMPLES = 5000
_GRAPHS = {"graph": "landmarks", "target_graph": "targets"}
_SPARSE = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Targets:
    """For each inferred gene: its scaling in training, and its test error and correlation."""

    mean: np.ndarray
    deviation: np.ndarray
    error: np.ndarray
    correlation: np.ndarray

    @classmethod
    def of(cls, task: LandmarkTask, outcome: Outcome) -> Targets:
        data = task.data
        return cls(
            data.mean[task.targets], data.deviation[task.targets], outcome.by_gene, outcome.correlation
        )

    def table(self, genes: list[str]) -> pd.DataFrame:
        """The test MAE as z-scores and in the training data's units, and the correlation."""
        errors = {"mae": self.error, "mae_in_units": self.error * self.deviation}
        return pd.DataFrame({"gene": genes, **errors, "correlation": self.correlation})


@dataclass(frozen=True)
class ExpressionModel:
    """Infers `targets` from `landmarks`, both in the units of the training data."""

    design: Design
    module: nn.Module
    landmarks: list[str]
    targets: list[str]
    passed: list[str]
    """Landmarks that were also asked for as targets."""
    samples: int
    floor: float
    reference: Reference
    about: Targets

    @classmethod
    def of(
        cls, task: LandmarkTask, design: Design, module: nn.Module, outcome: Outcome, passed: list[str]
    ) -> ExpressionModel:
        """Bundle a trained module with the statistics of its training samples."""
        data, inputs, outputs = task.data, task.landmarks, task.targets
        rows = at_most(REFERENCE_SAMPLES, data.split.train, design.seed)
        values = np.concatenate([data.matrix[block][:, inputs] for block in in_blocks(rows)])
        reference = Reference.of(values, data.mean[inputs], data.deviation[inputs])
        about = Targets.of(task, outcome)
        landmarks, targets = data.genes[inputs].tolist(), data.genes[outputs].tolist()
        return cls(
            design, module, landmarks, targets, passed, len(data.split.train), data.floor, reference, about
        )

    @torch.no_grad()
    def infer(self, values: np.ndarray, samples: Sequence[str], *, quantile: bool = False) -> np.ndarray:
        """From samples by `landmarks` (NaN where missing) to samples by `targets` + `passed`.

        With `quantile`, each sample is mapped onto the training platform, and its result is mapped back.
        """
        reference, about, names = self.reference, self.about, np.asarray(samples, str)
        check_missing(values, names, np.array(self.landmarks))
        given = np.asarray(values, np.float32)
        measured = reference.completed(reference.normalised(given) if quantile else given)
        reference.check(measured, names)

        device = next(self.module.parameters()).device
        result = np.empty((len(given), len(self.targets) + len(self.passed)), np.float32)
        for rows in in_blocks(np.arange(len(given))):
            inputs = standardised(measured[rows], reference.mean, reference.deviation)
            inputs *= torch.from_numpy(reference.deviation > 0)
            scores = bounded(self.module(inputs.to(device)), about.mean, about.deviation, self.floor)
            inferred = about.mean + scores.cpu().numpy() * about.deviation
            # Scaling back may round a value at the floor to just below it.
            result[rows, : len(self.targets)] = np.maximum(inferred, self.floor)
        result[:, len(self.targets) :] = measured[:, [self.landmarks.index(gene) for gene in self.passed]]
        if quantile:
            for row in range(len(given)):
                result[row] = unmapping(measured[row], given[row])(result[row])
        return result

    def save(self, folder: Path) -> list[Path]:
        """Write the folder's two files; if either fails, an earlier model there stays whole."""
        arrays = {"reference": asdict(self.reference), "about": asdict(self.about)}
        for name in _GRAPHS:
            if (graph := getattr(self.design, name)) is not None:
                arrays[name] = {part: getattr(graph, part) for part in _SPARSE}
        groups = {
            group: {name: torch.tensor(item) for name, item in part.items()} for group, part in arrays.items()
        }
        tensors = ungrouped(groups | {"module": self.module.state_dict()})
        description = {
            "kind": "geneloom expression model",
            "settings": self.design.settings.model_dump(),
            "seed": self.design.seed,
            "samples": self.samples,
            "floor": self.floor,
            "checksum": checksum(tensors),
            "landmarks": self.landmarks,
            "targets": self.targets,
            "passed": self.passed,
        }
        with replacing(folder / WEIGHTS) as weights:
            write_tensors(weights, tensors)
            write_json(folder / DESCRIPTION, description)
        return [folder / DESCRIPTION, folder / WEIGHTS]

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> ExpressionModel:
        """Read what `save` wrote."""
        if not (folder / DESCRIPTION).is_file():
            raise InputError(
                f"{folder} holds no {DESCRIPTION}. Give the folder OUT/model of `geneloom expression train`."
            )
        description = read_json(folder / DESCRIPTION)
        tensors = read_tensors(folder / WEIGHTS)
        try:
            if description["checksum"] != checksum(tensors):
                raise ValueError("the two files are of different models")
            return cls._assembled(description, grouped(tensors), device)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise StudyError(
                f"{folder / DESCRIPTION} does not describe {WEIGHTS} ({error}). "
                "Copy both again, or train again."
            ) from error

    @classmethod
    def _assembled(
        cls, description: dict, groups: dict[str, dict[str, Tensor]], device: str
    ) -> ExpressionModel:
        arrays = {
            group: {name: item.numpy() for name, item in part.items()} for group, part in groups.items()
        }
        graphs = {
            name: sparse.csr_array(
                tuple(arrays[name][part] for part in _SPARSE), (len(description[genes]),) * 2
            )
            for name, genes in _GRAPHS.items()
            if name in arrays
        }
        design = Design(Hyperparameters(**description["settings"]), seed=description["seed"], **graphs)
        facts = {name: description[name] for name in ("landmarks", "targets", "passed", "samples", "floor")}
        with seeded(design.seed, "cpu"):
            module = build(design, len(facts["landmarks"]), len(facts["targets"]), facts["samples"])
        module.load_state_dict(groups["module"])
        reference, about = Reference(**arrays["reference"]), Targets(**arrays["about"])
        return cls(design, module.to(device).eval(), reference=reference, about=about, **facts)
