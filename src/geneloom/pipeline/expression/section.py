"""The files that a study's [expression] table names, and the keys that tell when they have changed."""

from pathlib import Path

from geneloom.errors import InputError, StudyError, suggest
from geneloom.ml.expression.spec import MODELS, Inference
from geneloom.pipeline.layers import export_layers
from geneloom.store.keys import key_of
from geneloom.store.workspace import Workspace


def section_of(workspace: Workspace) -> Inference:
    """The study's [expression] table."""
    if workspace.config.expression is None:
        raise StudyError("The study has no [expression] table. Add one that names `matrix` and `landmarks`.")
    return workspace.config.expression


def check_model(name: str) -> str:
    """A model's name, if there is such a model."""
    if name not in MODELS:
        raise InputError(
            f"There is no model {name!r}.{suggest(name, MODELS)} Choose from {', '.join(MODELS)}."
        )
    return name


def file_of(workspace: Workspace, name: str) -> Path:
    """A file of the data folder."""
    return _existing(workspace.data / name)


def files_named(section: Inference, data: Path) -> list[Path]:
    """Every file that an [expression] table names."""
    names = (section.matrix, section.landmarks, section.targets, section.samples)
    return [_existing(data / name) for name in names if isinstance(name, str)]


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(
            f"{path}, which [expression] names, is not a file. Correct the path, or give --data the folder "
            "that the study's paths start from."
        )
    return path


def data_key(workspace: Workspace) -> str:
    """Changes with the samples, genes and split, and not with a model's settings."""
    section = section_of(workspace)
    settings = section.model_dump(include={"matrix", "landmarks", "targets", "samples", "split", "donor"})
    return key_of(
        workspace.hash_inputs(files_named(section, workspace.data)), settings, workspace.config.seed
    )


def graph_key(workspace: Workspace, model: str) -> str:
    """Changes with the graphs, which this loads into Neo4j and exports if need be."""
    if not section_of(workspace).graphs:
        raise StudyError(
            f"The model {model} needs a graph of the landmarks. Add a network source, and name it in "
            "`graphs` under [expression]."
        )
    return key_of(export_layers(workspace))
