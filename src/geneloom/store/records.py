"""The JSON files of an output folder and their readers. Keys that older folders lack are optional."""

from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from geneloom.errors import StudyError
from geneloom.files import read_json
from geneloom.store import names


class Stage(TypedDict):
    """A stage that finished. `outputs` gives the SHA-256 of each file that it wrote."""

    key: str | None
    outputs: dict[str, str]
    seconds: float
    peak_memory_mb: int
    seed: int
    versions: dict[str, str]


class Choice(TypedDict):
    """The model of a run, and its terms if the user named them in the call."""

    model: str
    terms: list[str] | None


class Provenance(TypedDict, total=False):
    """run.json. `seed` and `versions` are those of the evaluate stage or, without one, of the last stage."""

    owner: str
    name: str
    simulated: bool
    study: dict[str, Any]
    seed: int
    versions: dict[str, str]
    inputs: dict[str, str]
    stages: dict[str, Stage]
    database: str | None
    shared_server: bool
    server: str | None
    """The address of the user's own server."""
    write_mark: str | None
    """`Server.write_mark` when the graph was last known to match the files."""
    run: str
    choice: Choice
    layers_key: str
    """The cache key of the layers that the run was evaluated on."""


class SourceCounts(TypedDict):
    """What became of one source's rows, and how many of its genes each other source has."""

    kind: str
    read: int
    kept: int
    dropped: dict[str, int]
    genes: int
    matched: int
    joins: dict[str, int]
    notes: list[str]


class SourceAccount(TypedDict):
    """sources.json: the genes of each species, the sources, and the default layers that they give."""

    genes: dict[str, int]
    sources: dict[str, SourceCounts]
    layers: dict[str, dict[str, Any]]


class LayerSummary(TypedDict):
    """An entry of layers.json: the metapath, its Cypher, the genes that it links and each hop's edges."""

    path: str
    cypher: str
    genes: int
    edges: list[int]


class Evaluation(TypedDict):
    """evaluation.json; docs/reference/results.md describes each key."""

    model: str
    split: str
    folds: int
    seed: int
    terms: int
    genes: dict[str, int]
    splits: dict[str, dict[str, dict[str, Any]]]
    splits_differ: bool
    layers: list[dict[str, Any]]
    calibration: list[dict[str, Any]]
    holdout: NotRequired[dict[str, Any] | None]
    branches: NotRequired[list[dict[str, Any]]]
    linked_ap: NotRequired[float | None]
    left_out: NotRequired[list[str]]
    later: NotRequired[dict[str, Any] | None]
    extension: NotRequired[dict[str, Any] | None]
    doubts: NotRequired[dict[str, int] | None]
    new_organism: NotRequired[dict[str, Any]]


class PredictionCounts(TypedDict):
    """predictions.json; docs/reference/results.md describes each key."""

    predictions: int
    genes: int
    terms: int
    confident: int
    confident_genes: int
    paper_cut: int
    unknown: int
    unknown_without_evidence: int
    extensions: NotRequired[int]
    doubts: NotRequired[int]


def read_record(out: Path) -> Provenance:
    """What run.json says of the study in an output folder."""
    if not (out / names.MARK).is_file() or not (out / names.RECORD).is_file():
        raise StudyError(
            f"{out} holds no geneloom study. Give the folder that `geneloom run` wrote as --out."
        )
    return read_provenance(out)


def read_provenance(folder: Path) -> Provenance:
    """The run.json of an output folder, or of one run in it."""
    record = cast(Provenance, read_json(folder / names.RECORD))
    # Release 0.2.0 recorded these once for all stages.
    for stage in record.get("stages", {}).values():
        stage.setdefault("seed", record["seed"])
        stage.setdefault("versions", record["versions"])
    return record


def read_source_account(out: Path) -> SourceAccount:
    """sources.json."""
    return cast(SourceAccount, read_json(out / names.SOURCES))


def read_layer_summaries(out: Path) -> dict[str, LayerSummary]:
    """layers.json, by layer."""
    return cast(dict[str, LayerSummary], read_json(out / names.LAYERS)["layers"])


def read_evaluation(folder: Path) -> Evaluation:
    """evaluation.json."""
    return cast(Evaluation, read_json(folder / names.EVALUATION))


def read_prediction_counts(folder: Path) -> PredictionCounts:
    """predictions.json."""
    return cast(PredictionCounts, read_json(folder / names.PREDICTION_COUNTS))
