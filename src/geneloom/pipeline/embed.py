"""The embed stage: PCA of each layer's P-PR vectors, the features of the DDeMON paper's models."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from geneloom.files import replacing
from geneloom.pipeline.layers import export_layers
from geneloom.progress import track
from geneloom.store.keys import embedding_key, is_complete_dtw
from geneloom.store.names import courses_file, embedding_file
from geneloom.store.tables import embedded_layers, read_layers, read_table
from geneloom.store.workspace import Workspace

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
    names = embedded_layers(config, out)
    for name in track(names, "Embedding layers"):
        layer = read_layers(out, [name])[name]
        if is_complete_dtw(config, out, workspace.record, name):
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
