"""A trained model's folder on disk."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from scipy import sparse
from torch import Tensor

from geneloom.errors import InputError, StudyError
from geneloom.files import read_json, replacing, write_json
from geneloom.ml.expression.architectures import Design, build
from geneloom.ml.expression.hyperparameters import MODEL_FILES, Hyperparameters
from geneloom.ml.expression.learned_kernel import SampleMap
from geneloom.ml.expression.reference import Reference
from geneloom.ml.expression.tensors import checksum, grouped, read_tensors, ungrouped, write_tensors
from geneloom.ml.expression.trained import Correction, KeptSamples, TargetStatistics, TrainedModel
from geneloom.ml.expression.training import seeded

DESCRIPTION, WEIGHTS = MODEL_FILES
_FACTS = ("samples", "floor", "scale", "landmarks", "targets", "passed", "aliases")
_PARTS = {"reference": Reference, "about": TargetStatistics, "kept": KeptSamples, "correction": Correction}
_GRAPHS = {"graph": "landmarks", "target_graph": "targets"}
_SPARSE = ("data", "indices", "indptr")


def save_model(model: TrainedModel, folder: Path) -> list[Path]:
    """Write the folder's two files; if either fails, an earlier model there stays whole."""
    arrays = {
        name: {field.name: getattr(part, field.name) for field in fields(part)}
        for name in _PARTS
        if (part := getattr(model, name)) is not None
    }
    for name in _GRAPHS:
        if (graph := getattr(model.design, name)) is not None:
            arrays[name] = {part: getattr(graph, part) for part in _SPARSE}
    groups = {
        group: {name: torch.tensor(item) for name, item in part.items()} for group, part in arrays.items()
    }
    tensors = ungrouped(groups | {"module": model.module.state_dict()})
    description = {
        "kind": "geneloom expression model",
        "settings": model.design.settings.model_dump(),
        "seed": model.design.seed,
        "checksum": checksum(tensors),
        **{name: getattr(model, name) for name in _FACTS},
    }
    with replacing(folder / WEIGHTS) as weights:
        write_tensors(weights, tensors)
        write_json(folder / DESCRIPTION, description)
    return [folder / DESCRIPTION, folder / WEIGHTS]


def load_model(folder: Path, device: str = "cpu") -> TrainedModel:
    """Read what `save_model` wrote, in this release or an earlier one."""
    if not (folder / DESCRIPTION).is_file():
        raise InputError(
            f"{folder} holds no {DESCRIPTION}. Give the folder OUT/model of `geneloom expression train`."
        )
    description = read_json(folder / DESCRIPTION)
    tensors = read_tensors(folder / WEIGHTS)
    try:
        if description["checksum"] != checksum(tensors):
            raise ValueError("the two files are of different models")
        return _assembled(description, grouped(tensors), device)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise StudyError(
            f"{folder / DESCRIPTION} does not describe {WEIGHTS} ({error}). Copy both again, or train again."
        ) from error


def _assembled(
    description: dict[str, Any], groups: dict[str, dict[str, Tensor]], device: str
) -> TrainedModel:
    arrays = {group: {name: item.numpy() for name, item in part.items()} for group, part in groups.items()}
    graphs = {
        name: sparse.csr_array(tuple(arrays[name][part] for part in _SPARSE), (len(description[genes]),) * 2)
        for name, genes in _GRAPHS.items()
        if name in arrays
    }
    design = Design(Hyperparameters(**description["settings"]), seed=description["seed"], **graphs)
    facts = {name: description[name] for name in _FACTS if name in description}
    state = _migrated(groups["module"])
    width = len(state["network.first.bias"]) if design.settings.model == "blend" else None
    with seeded(design.seed, "cpu"):
        module = build(design, len(facts["landmarks"]), len(facts["targets"]), facts["samples"], width)
    module.load_state_dict(state, assign=True)
    parts = {name: kind(**arrays[name]) for name, kind in _PARTS.items() if name in arrays}
    return TrainedModel(design, module.to(device).eval(), **facts, **parts)


def _migrated(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """A blend of release 0.2.0 had a fixed kernel, which is one setting of the learned one."""
    if "kernel.metric" not in state:
        return state
    fixed = SampleMap(len(state["kernel.metric"])).state_dict()
    fixed["metric"] = state.pop("kernel.metric")
    fixed["warp"][0] = 1
    fixed["powers"].zero_()
    return state | {f"kernel.map.{name}": value for name, value in fixed.items()}
