"""Cache keys and file hashes, which tell whether a stored result is up to date."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from geneloom.config import Config
from geneloom.store.names import courses_file, layer_file, stored_name
from geneloom.store.records import Provenance
from geneloom.store.tables import embedded_layers


def file_hash(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(out: Path, hashes: Mapping[str, str]) -> Path | None:
    """The first of some files in `out` that is missing, or does not have its hash."""
    files = {out / name: digest for name, digest in hashes.items()}
    return next((file for file in files if not file.is_file() or file_hash(file) != files[file]), None)


def key_of(*parts: Any) -> str:
    """The cache key of some settings and hashes."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def prediction_key(record: Provenance) -> str:
    """The cache key of the predictions: the scores, the layers and the graph."""
    stages = record["stages"]
    scores, layers = (stages[name]["outputs"] if name in stages else None for name in ("evaluate", "layers"))
    return key_of(scores, layers, record.get("database"), stages["load"]["key"] if "load" in stages else None)


def embedding_key(config: Config, out: Path, record: Provenance, only: list[str] | None = None) -> str:
    """The cache key of all embeddings, or of `only` some: their layers, time courses and settings."""
    files, layers = record["stages"]["layers"]["outputs"], only or embedded_layers(config, out)
    hashes = {name: files[stored_name(out, layer_file(out, name))] for name in layers}
    complete = [name for name in layers if is_complete_dtw(config, out, record, name)]
    graph = complete and record["stages"]["load"]["key"]
    return key_of(hashes, graph, config.embedding.dimensions, config.seed)


def is_complete_dtw(config: Config, out: Path, record: Provenance, layer: str) -> bool:
    """Whether a layer is embedded from its stored time courses, with an edge between all genes."""
    loaded = record["stages"]["load"]["outputs"] if "load" in record["stages"] else {}
    return stored_name(out, courses_file(out, layer)) in loaded and layer not in config.layers
