"""Reading the protein embeddings that a proteins source left in an output folder."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.sources.proteins import EMBEDDINGS


def read_protein_vectors(out: Path, genes: pd.Index, layers: Collection[str]) -> dict[str, np.ndarray]:
    """Genes by dimensions, under the name of the embeddings' layer; nothing unless it is among `layers`.

    A gene without a protein has a row of zeros.
    """
    if not (out / EMBEDDINGS).is_file():
        return {}
    with np.load(out / EMBEDDINGS) as stored:
        if str(stored["layer"]) not in layers:
            return {}
        rows = pd.Index(stored["genes"]).get_indexer(genes)
        return {str(stored["layer"]): stored["vectors"][rows].astype(np.float32) * (rows >= 0)[:, None]}
