"""The files that a study's [expression] table names, and the keys that tell when they have changed."""

from pathlib import Path

from geneloom.config import Config
from geneloom.errors import InputError, StudyError, suggest
from geneloom.loaders.fetch import locate
from geneloom.loaders.spec import BaseSource
from geneloom.ml.expression.hyperparameters import MODELS, ExpressionSection, Hyperparameters
from geneloom.pipeline.layers import export_layers
from geneloom.store.keys import key_of
from geneloom.store.workspace import Workspace


def section_of(workspace: Workspace) -> ExpressionSection:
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
    return _existing(section_of(workspace).file(name, workspace.data))


def files_named(section: ExpressionSection, data: Path) -> list[Path]:
    """Every file that an [expression] table names."""
    names = (section.matrix, section.landmarks, section.targets, section.samples)
    return [_existing(section.file(name, data)) for name in names if isinstance(name, str)]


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
    settings = section.model_dump(exclude={*Hyperparameters.model_fields, "graphs", "target_graphs"})
    files = workspace.hash_inputs(files_named(section, workspace.data))
    return key_of(files, settings, _aliases_key(workspace), workspace.config.seed)


def alias_sources(config: Config) -> dict[str, BaseSource]:
    """The study's aliases for the genes of its target species."""
    sources = config.sources_of("aliases")
    return {name: source for name, source in sources.items() if source.species in (None, config.target)}


def _aliases_key(workspace: Workspace) -> str:
    """Aliases resolve the gene lists, and the model keeps them."""
    sources = alias_sources(workspace.config).values()
    files = [file for source in sources for file in locate(source, workspace.data)]
    return key_of([source.model_dump(mode="json") for source in sources], workspace.hash_inputs(files))


def graph_key(workspace: Workspace, model: str) -> str:
    """Changes with the graphs, which this loads into Neo4j and exports if need be."""
    if not section_of(workspace).graphs:
        raise StudyError(
            f"The model {model} needs a graph of the landmarks. Add a network source, and name it in "
            "`graphs` under [expression]."
        )
    return key_of(export_layers(workspace))
