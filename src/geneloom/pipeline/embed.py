"""The embed stage: PCA of each layer's P-PR vectors, the features of the DDeMON paper's models."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from geneloom.files import read_json, replacing, write_json, write_tsv
from geneloom.pipeline.layers import export_layers
from geneloom.progress import say, track
from geneloom.store.keys import embedding_key, file_hash, is_complete_dtw, key_of
from geneloom.store.names import (
    EMBEDDED_GENES,
    EMBEDDED_LAYERS,
    EMBEDDING_FOLDER,
    courses_file,
    embedding_file,
)
from geneloom.store.tables import embedded_layers, read_layers, read_table
from geneloom.store.workspace import Workspace
from geneloom.version import VERSION

if TYPE_CHECKING:
    from geneloom.ml.layer import Layer


def embed_layers(workspace: Workspace) -> dict[str, str]:
    """Embed the layers unless that is current, and give the hash of each file."""
    export_layers(workspace)
    key = embedding_key(workspace.config, workspace.out, workspace.record)
    return workspace.once("embed", key, partial(_embed, workspace))


def _embed(workspace: Workspace) -> list[Path]:
    import numpy as np

    from geneloom.ml.embedding import embed

    config, out = workspace.config, workspace.out
    layers = embedded_layers(config, out)
    keys = {name: key_of(embedding_key(config, out, workspace.record, [name]), VERSION) for name in layers}
    done = _keep_current(out, keys)
    genes = out / EMBEDDING_FOLDER / EMBEDDED_GENES
    write_tsv(genes, read_table(out, "genes")[["gene"]])
    if done:
        say(f"Already embedded: {', '.join(done)}")
    for name in track([name for name in layers if name not in done], "Embedding layers"):
        layer = read_layers(out, [name])[name]
        if is_complete_dtw(config, out, workspace.record, name):
            layer = _completed(out, layer)
        features = embed(layer, config.embedding.dimensions, seed=config.seed, device=workspace.device)
        with replacing(embedding_file(out, name)) as file:
            np.save(file, features)
        done[name] = key_of(keys[name], file_hash(embedding_file(out, name)))
        write_json(out / EMBEDDING_FOLDER / EMBEDDED_LAYERS, {"layers": done})
    return [genes, *(embedding_file(out, name) for name in layers)]


def _keep_current(out: Path, keys: dict[str, str]) -> dict[str, str]:
    """The record of the embeddings that fit their cache keys. Others go, as they may be of other genes."""
    record = out / EMBEDDING_FOLDER / EMBEDDED_LAYERS
    current = {}
    for name, stored in (read_json(record)["layers"] if record.exists() else {}).items():
        file = embedding_file(out, name)
        if name in keys and file.exists() and stored == key_of(keys[name], file_hash(file)):
            current[name] = stored
    for file in (out / EMBEDDING_FOLDER).glob("*.npy"):
        if file.stem not in current:
            file.unlink()
    return current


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
