"""The embed stage: PCA of each layer's P-PR vectors, the features of the DDeMON paper's models."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.config import Config
from geneloom.files import replacing
from geneloom.pipeline.layers import export_layers, layer_file, layer_names, read_layers, read_table
from geneloom.pipeline.load import courses_file
from geneloom.progress import track
from geneloom.store.workspace import Workspace, key_of

if TYPE_CHECKING:
    import numpy as np

    from geneloom.ml.layer import Layer


def embedding_file(out: Path, layer: str) -> Path:
    """Where a layer's embedding is kept: genes by dimensions, the genes as in genes.parquet."""
    return out / "embeddings" / f"{layer}.npy"


def embedded_layers(config: Config, out: Path) -> list[str]:
    """The layers that the study embeds."""
    return layer_names(out, config.embedding.layers, config.function.without)


def embedding_key(config: Config, out: Path, record: dict[str, Any]) -> str:
    """Stands for what the embeddings are made of, as run.json now records it."""
    layers, names = record["stages"]["layers"]["outputs"], embedded_layers(config, out)
    hashes = {name: layers[layer_file(out, name).relative_to(out).as_posix()] for name in names}
    complete = [name for name in names if _is_complete(config, out, record, name)]
    graph = complete and record["stages"]["load"]["key"]
    return key_of(hashes, graph, config.embedding.dimensions, config.seed)


def embed_layers(workspace: Workspace) -> dict[str, str]:
    """Embed the layers unless that is current, and give the hash of each file."""
    export_layers(workspace)
    key = embedding_key(workspace.config, workspace.out, workspace.record)
    return workspace.once("embed", key, partial(_embed, workspace))


def read_embeddings(out: Path, names: list[str]) -> dict[str, np.ndarray]:
    """Embeddings as the embed stage stored them."""
    import numpy as np

    return {name: np.load(embedding_file(out, name)) for name in names}


def _is_complete(config: Config, out: Path, record: dict[str, Any], name: str) -> bool:
    file = courses_file(out, name).relative_to(out).as_posix()
    return file in record["stages"].get("load", {}).get("outputs", ()) and name not in config.layers


def _embed(workspace: Workspace) -> list[Path]:
    import numpy as np

    from geneloom.ml.embedding import embed

    config, out = workspace.config, workspace.out
    names = embedded_layers(config, out)
    for name in track(names, "Embedding layers"):
        layer = read_layers(out, [name])[name]
        if _is_complete(config, out, workspace.record, name):
            layer = _completed(out, layer)
        features = embed(layer, config.embedding.dimensions, seed=config.seed, device=workspace.device)
        with replacing(embedding_file(out, name)) as file:
            np.save(file, features)
    return [embedding_file(out, name) for name in names]


def _completed(out: Path, nearest: Layer) -> Layer:
    """The complete DTW graph in place of a layer that keeps each gene's nearest."""
    import numpy as np
    import pandas as pd

    from geneloom.labels.ontology import incidence
    from geneloom.ml.dtw_complete import complete_dtw_layer

    with np.load(courses_file(out, nearest.name)) as stored:
        measured, values, lengths = stored["genes"], stored["values"], stored["lengths"].tolist()
    itself = pd.DataFrame({"gene": measured, "homolog": measured})
    pairs = itself if len(nearest.factors) == 1 else read_table(out, "homologs")
    bridge = incidence(pairs["gene"], pairs["homolog"], pd.Index(nearest.genes), pd.Index(measured))
    return complete_dtw_layer(
        nearest.name, values, nearest.genes, homologs=bridge.astype(np.float32), lengths=lengths
    )
