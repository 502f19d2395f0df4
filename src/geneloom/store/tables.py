"""Readers of the tables, layers and embeddings in an output folder."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from geneloom.config import Config
from geneloom.files import read_tsv
from geneloom.graph.metapath import Metapath
from geneloom.layer_paths import require_layers
from geneloom.store import names
from geneloom.store.records import read_layer_summaries

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from geneloom.ml.layer import Layer

_ADDED_COLUMNS = {
    "genes": {"chromosome": "string", "start": "Int64", "end": "Int64"},
    "terms": {"namespace": "string"},
    "homologs": {"species": "string", "symbol": "string", "description": "string", "weight": "float32"},
    "negations": {"gene": "string", "term": "string", "source": "string"},
}
"""The columns that a folder of release 0.2.0 lacks, with their types. They are read as empty."""
_ADDED_TABLES = ("negations",)

_TEXT_COLUMNS = (
    *("gene", "term", "term_name", "evidence", "split", "model"),
    *("basis", "symbol", "description", "position", "homolog", "rival", "rival_name"),
)
"""In any result table these stay text, or the term 26.20 would become 26.2."""


def read_table(out: Path, name: str) -> pd.DataFrame:
    """A table of the layers stage: "genes", "terms", "annotations", "negations" or "homologs"."""
    import pandas as pd

    file = names.table_file(out, name)
    table = pd.DataFrame() if name in _ADDED_TABLES and not file.exists() else pd.read_parquet(file)
    for column, dtype in _ADDED_COLUMNS.get(name, {}).items():
        if column not in table:
            table[column] = pd.Series(index=table.index, dtype=dtype)
    return table


class Tables(dict[str, "pd.DataFrame"]):
    """The tables of the layers stage by name, each read when it is first asked for."""

    def __init__(self, out: Path) -> None:
        self.out = out

    def __missing__(self, name: str) -> pd.DataFrame:
        self[name] = read_table(self.out, name)
        return self[name]


def layer_names(out: Path, wanted: Iterable[str] | None = None, without: Iterable[str] = ()) -> list[str]:
    """The exported layers that link any genes: those `wanted` (by default all), less those `without`."""
    layers = read_layer_summaries(out)
    chosen = list(layers) if wanted is None else list(wanted)
    require_layers(layers, [*chosen, *without])
    return [name for name in chosen if name not in without and layers[name]["genes"]]


def read_layers(out: Path, layers: Iterable[str]) -> dict[str, Layer]:
    """Layers as the layers stage exported them."""
    from geneloom.ml.layer import Layer

    return {name: Layer.load(names.layer_file(out, name)) for name in layers}


def read_metapaths(out: Path, target: str) -> dict[str, Metapath]:
    """The metapath of each exported layer."""
    return {name: Metapath.parse(layer["path"], target) for name, layer in read_layer_summaries(out).items()}


def embedded_layers(config: Config, out: Path) -> list[str]:
    """The layers that the study embeds."""
    return layer_names(out, config.embedding.layers, config.function.without)


def read_embeddings(out: Path, layers: Iterable[str]) -> dict[str, np.ndarray]:
    """For each layer, genes by dimensions, as the embed stage stored them."""
    import numpy as np

    return {name: np.load(names.embedding_file(out, name)) for name in layers}


def read_result(folder: Path, name: str) -> pd.DataFrame:
    """A tab-separated result, such as `names.PREDICTIONS` or `names.METRICS`."""
    return read_tsv(folder / name, text=_TEXT_COLUMNS)


def read_extensions_and_doubts(folder: Path) -> pd.DataFrame:
    """The rows of candidates.parquet that are about known genes."""
    import pandas as pd

    columns = ["list", "gene", "term", "score", "held_out_precision", "doubt", "rival", "rival_score"]
    return pd.read_parquet(
        folder / names.CANDIDATES, columns=columns, filters=[("list", "!=", names.PREDICTIONS)]
    )


def scored_terms(folder: Path) -> list[str]:
    """The terms of scores.parquet, in the order that contributions.npz has too."""
    from pyarrow import parquet

    return parquet.read_schema(folder / names.SCORES).names[1:]


def read_scores(folder: Path, terms: Sequence[str] | None = None, name: str = names.SCORES) -> pd.DataFrame:
    """Genes by terms, indexed by gene. Of `terms`, only those that were scored are given."""
    from pyarrow import parquet

    with parquet.ParquetFile(folder / name) as file:
        places = {term: place for place, term in enumerate(file.schema_arrow.names) if place}
        wanted = [
            places[term] for term in dict.fromkeys(places if terms is None else terms) if term in places
        ]
        # By position, since a dot in a column's name would be read as a step into a nested column.
        table = file.reader.read_all(column_indices=[0, *wanted])
    return table.to_pandas().set_index("gene").rename_axis(columns="term")
