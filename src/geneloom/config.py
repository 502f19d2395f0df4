"""The study file: species, sources, layers, models and seed."""

from __future__ import annotations

import datetime
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, Field, StringConstraints, ValidationError, model_validator

from geneloom.errors import StudyError, suggest
from geneloom.loaders.spec import EXPERIMENTAL, Section, Species, Subject
from geneloom.ml.expression.hyperparameters import ExpressionSection
from geneloom.sources import KINDS
from geneloom.sources.registry import Source

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]

MAX_STUDY_BYTES = 1_000_000
TABLE_KEYS = {"table": "path", "samples": "samples"}
"""The keys of a source that take a DataFrame or an AnnData, and the path that each stands for."""


class CustomLayer(Section):
    path: str
    """A Cypher pattern from a gene to a gene."""


class Function(Section):
    """Which functions to predict, from which layers, and how to judge the result."""

    model: str = "loom"
    terms: list[str] | None = None
    level: int | None = Field(default=None, ge=1)
    min_genes: int = Field(default=10, ge=1)
    max_genes: int | None = Field(default=None, ge=1)
    unknown: list[str] | None = None
    linked_only: bool = False
    without: tuple[str, ...] = ()
    folds: int = Field(default=5, ge=2, le=100)
    split: Literal["group", "gene"] = "group"
    holdout_after: datetime.date | None = None
    holdout_evidence: tuple[str, ...] = EXPERIMENTAL


class Embedding(Section):
    """The P-PR and PCA features of the DDeMON paper's models."""

    layers: list[str] | None = None
    dimensions: int = Field(default=128, ge=1, le=2048)


class Config(Section):
    """A whole study file."""

    name: str
    target: str
    seed: int = Field(default=0, ge=0, lt=2**31)
    simulated: bool = False
    chromosome_window: int = Field(default=10, ge=1, le=100)
    species: dict[str, Species]
    sources: dict[Name, Source] = Field(default_factory=dict)
    layers: dict[Name, CustomLayer] = Field(default_factory=dict)
    function: Function = Function()
    embedding: Embedding = Embedding()
    expression: ExpressionSection | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        named = {"target": self.target}
        named |= {f"sources.{name}.species": s.species for name, s in self.sources.items() if s.species}
        for key, species in named.items():
            if species not in self.species:
                raise ValueError(
                    f"{key} names {species!r}, which has no [species] table." + suggest(species, self.species)
                )
        if len({source.use for source in self.sources_of("domains").values()}) > 1:
            raise ValueError(
                "domains serve as a check or as a layer, never as both. Give all the same `use`."
            )
        return self

    @property
    def later_sources(self) -> list[str]:
        """The annotation sources that only test the model."""
        return [name for name, source in self.sources_of("annotations").items() if source.later]

    def sources_of(self, kind: str) -> dict[str, Any]:
        """The sources of one kind, by name."""
        return {name: source for name, source in self.sources.items() if source.kind == kind}


def read_config(path: Path) -> Config:
    """Parse and validate a study file."""
    try:
        if path.stat().st_size > MAX_STUDY_BYTES:
            raise StudyError(f"{path} is over {MAX_STUDY_BYTES:,} bytes, so it is not a study file.")
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise StudyError(f"{path}: {error.strerror}. `geneloom init` writes a study file.") from error
    except (ValueError, RecursionError) as error:
        raise StudyError(
            f"{path} is not valid TOML in UTF-8: {error}. Mend that line; a path or pattern with a backslash "
            "needs 'single quotes'."
        ) from error

    content.setdefault("name", path.resolve().parent.name if path.stem == "study" else path.stem)
    return _validated(content, str(path))


def config_from(content: Mapping[str, Any], folder: Path) -> Config:
    """Validate a study given as a dict. Its DataFrames and AnnData are written into `folder`."""
    plain = {"name": "study", **_with_text_paths(content)}
    tables = []
    for name, source in plain["sources"].items() if isinstance(plain.get("sources"), dict) else ():
        if not isinstance(source, dict):
            continue
        if "table" in source and "path" in source:
            raise StudyError(f"sources.{name} has both `table` and `path`. Give one of them.")
        if not isinstance(source.get("path"), str | list | None):
            raise StudyError(
                f"sources.{name}.path must name a file. Give a DataFrame or an AnnData as `table` instead."
            )
        for key, path_key in TABLE_KEYS.items():
            if key in source and (key == "table" or not isinstance(source[key], str | list | tuple | None)):
                table = source.pop(key)
                # run.json records this, and the hash of the content among the inputs.
                source[path_key] = f"<{key} given in Python>"
                tables.append((name, key, source[path_key], table))
    section: Any = plain.get("expression")
    inference = {}
    for key in ("matrix", "samples") if isinstance(section, dict) else ():
        if not isinstance(section.get(key), str | None):
            inference[key], section[key] = section[key], f"<{key} given in Python>"
    config = _validated(plain, "The study")
    # The load's cache key has the name of a file's folder, so that must not be the random one.
    (folder := folder / "tables").mkdir()
    for name, key, stand_in, table in tables:
        from geneloom.loaders.given import write_given, write_given_proteins

        source = config.sources[name]
        if source.subject is Subject.PROTEINS:
            file = write_given_proteins(table, folder, f"{name}.{key}")
        else:
            file = write_given(
                table, folder, f"{name}.{key}", source.index_heading if key == "table" else "sample"
            )
        source.give(stand_in, file)
    for key, table in inference.items():
        from geneloom.loaders.given import write_given

        assert config.expression
        file = write_given(table, folder, f"[expression].{key}", None if key == "matrix" else "sample")
        config.expression.give(section[key], file)
    return config


def _with_text_paths(value: Any) -> Any:
    """A copy of nested settings, with text for each `Path`."""
    if isinstance(value, Mapping):
        return {key: _with_text_paths(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_text_paths, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _validated(content: dict[str, Any], where: str) -> Config:
    species = content.get("species")
    if not isinstance(species, dict):
        # Its lack would otherwise be reported as that of `target`, which one species makes needless.
        content.setdefault("target", "")
    elif len(species) == 1:
        content.setdefault("target", next(iter(species)))
    try:
        return Config.model_validate(content)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and the misspelling is the cause.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise StudyError(f"{where}: {_describe(faults[0])}") from None


def _describe(fault: Any) -> str:
    section: type[BaseModel] = Config
    keys: list[str] = []
    choices: list[type[BaseModel]] = []
    for step in fault["loc"]:
        tagged = [model for model in choices if _kind(model) == step]
        if tagged:
            section, choices = tagged[0], []
            continue
        keys.append(str(step))
        if not choices and step in section.model_fields and len(keys) < len(fault["loc"]):
            choices = list(_sections(section.model_fields[step].annotation))
            if len(choices) == 1:
                section = choices.pop()
    key = ".".join(keys)
    match fault["type"]:
        case "extra_forbidden":
            valid = list(section.model_fields)
            return f"unknown key {key}." + (suggest(keys[-1], valid) or f" Valid keys: {', '.join(valid)}.")
        case "missing" | "dict_type" if key == "species":
            return 'name the species, as [species.moss] does in a file, or "species": {"moss": {}} in a dict.'
        case "missing":
            return f"the key {key} is missing."
        case "union_tag_not_found":
            return f"{key} needs a `kind`, one of {', '.join(KINDS)}."
        case "union_tag_invalid":
            kind = fault["ctx"]["tag"]
            return f"{key} has the kind {kind!r}." + (
                suggest(kind, KINDS) or f" Use one of {', '.join(KINDS)}."
            )
        case "string_type" if isinstance(fault["input"], int | float):
            return f"{key} must be text in quotes: as numbers, 26.2 and 26.20 would be the same."
        case "string_pattern_mismatch":
            return f"the name {fault['input']!r} may hold only letters, digits, _ and -, up to 64 of them."
    message = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _sections(inner)


def _kind(model: type[BaseModel]) -> str | None:
    field = model.model_fields.get("kind")
    return get_args(field.annotation)[0] if field else None
