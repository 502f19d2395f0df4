"""The layers stage: everything that the models need comes out of Neo4j by Cypher and is kept as files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.config import Config
from geneloom.errors import StudyError, suggest
from geneloom.files import read_json, replacing, write_json
from geneloom.graph.metapath import Metapath
from geneloom.graph.schema import HAS_DOMAIN, LOCUS_ORDER_SOURCE
from geneloom.pipeline.load import SOURCES, load, loaded_database
from geneloom.progress import say, track
from geneloom.store.workspace import Workspace, key_of

if TYPE_CHECKING:
    import pandas as pd
    from scipy import sparse

    from geneloom.graph.database import Database
    from geneloom.graph.export import Exporter
    from geneloom.ml.layer import Layer

LAYERS = "layers.json"
TABLES = ("genes", "terms", "annotations", "homologs")


def layer_file(out: Path, name: str) -> Path:
    """Where a layer's factors are kept."""
    return out / "layers" / f"{name}.npz"


def read_table(out: Path, name: str) -> pd.DataFrame:
    """One of `TABLES`, as the layers stage exported it."""
    import pandas as pd

    return pd.read_parquet(out / f"{name}.parquet")


def read_layers(out: Path, names: Iterable[str]) -> dict[str, Layer]:
    """Layers as the layers stage exported them."""
    from geneloom.ml.layer import Layer

    return {name: Layer.load(layer_file(out, name)) for name in names}


def layer_names(out: Path, wanted: Iterable[str] | None = None, without: Iterable[str] = ()) -> list[str]:
    """The exported layers that link any genes: those `wanted` (by default all), less those `without`."""
    layers = read_json(out / LAYERS)["layers"]
    chosen = list(layers) if wanted is None else list(wanted)
    _require(layers, [*chosen, *without])
    return [name for name in chosen if name not in without and layers[name]["genes"]]


def definitions(config: Config, account: dict[str, Any]) -> dict[str, Metapath]:
    """Every layer's metapath: those that the sources give, then the study file's, which may replace them."""
    texts = {name: layer["path"] for name, layer in account["layers"].items()}
    texts |= {name: layer.path for name, layer in config.layers.items()}
    paths = {}
    for name, text in texts.items():
        try:
            paths[name] = Metapath.parse(text, config.target)
        except StudyError as error:
            raise StudyError(f"layers.{name}.path: {error}") from None
        uses_domains = any(hop.edge.name == HAS_DOMAIN.type for hop in paths[name].hops)
        if uses_domains and not evidence_sources(config) & config.sources_of("domains").keys():
            raise StudyError(
                f'layers.{name} needs a domains source with use = "layer"; a check is never a layer.'
            )
    _require(paths, [*config.function.without, *(config.embedding.layers or ())])
    return paths


def export_layers(workspace: Workspace) -> dict[str, str]:
    """Export the layers and tables unless they are current, and give the hash of each file."""
    key = key_of(load(workspace), workspace.config.model_dump(mode="json", include={"layers"}))
    return workspace.once("layers", key, partial(_export, workspace))


def adjacency(workspace: Workspace, names: Sequence[str], genes: Sequence[str]) -> sparse.csr_array:
    """The sum of some layers among some genes, in their order; a gene that the graph lacks has no edges."""
    export_layers(workspace)
    layers = read_layers(workspace.out, layer_names(workspace.out, names))
    return multiplied_out(layers.values(), genes)


def multiplied_out(layers: Iterable[Layer], genes: Sequence[str]) -> sparse.csr_array:
    """The sum of layers among some genes, in their order, without self-pairs."""
    import numpy as np
    import pandas as pd
    from scipy import sparse

    total = sparse.csr_array((len(genes), len(genes)), dtype=np.float32)
    for layer in layers:
        place = pd.Index(layer.genes).get_indexer(list(genes))
        found = np.flatnonzero(place >= 0)
        ones = np.ones(len(found), np.float32)
        pick = sparse.csr_array((ones, (found, place[found])), shape=(len(genes), len(layer.genes)))
        product = pick
        for factor in (*layer.factors[:-1], layer.factors[-1] @ pick.T):
            product = product @ factor
        total = total + product
    return sparse.csr_array(sparse.triu(total, 1) + sparse.tril(total, -1))


def exporter(config: Config, database: Database) -> Exporter:
    """A reader of the edges that may serve as evidence."""
    from geneloom.graph.export import Exporter

    return Exporter(database, config.target, evidence_sources(config))


def evidence_sources(config: Config) -> set[str]:
    """The sources whose edges a layer may use."""
    return config.sources.keys() - check_sources(config) | {LOCUS_ORDER_SOURCE}


def check_sources(config: Config) -> set[str]:
    """The sources of domains that only check predictions."""
    return {name for name, source in config.sources_of("domains").items() if source.use == "check"}


def _require(layers: Iterable[str], names: Iterable[str]) -> None:
    for name in names:
        if name not in layers:
            raise StudyError(
                f"There is no layer {name}." + (suggest(name, layers) or f" There are {', '.join(layers)}.")
            )


def _export(workspace: Workspace) -> list[Path]:
    import pandas as pd

    from geneloom.graph.database import side_by_side

    config, out = workspace.config, workspace.out
    graph = exporter(config, loaded_database(workspace))
    paths = definitions(config, read_json(out / SOURCES))
    summary = {}
    layers = side_by_side(lambda name: graph.layer(name, paths[name]), paths)
    for layer in track(layers, "Exporting layers", len(paths)):
        name, path = layer.name, paths[layer.name]
        layer.save(layer_file(out, name))
        linked = int(layer.linked.sum())
        edges = [int(factor.nnz) for factor in layer.factors]
        summary[name] = {"path": str(path), "cypher": path.cypher(), "genes": linked, "edges": edges}
        say(f"{name}: links {linked:,} genes" + ("" if linked else "; check its sources and its path"))
    for stale in set((out / "layers").glob("*.npz")) - {layer_file(out, name) for name in paths}:
        stale.unlink()

    pairs = graph.homologs()
    gene, homolog = pairs.matrix.nonzero()
    tables = {
        "genes": graph.gene_table.assign(group=graph.groups()),
        "terms": graph.terms(),
        "annotations": graph.annotations(),
        "homologs": pd.DataFrame(
            {"gene": pairs.rows[gene], "homolog": pairs.columns[homolog]}, dtype="string"
        ),
    }
    for name in TABLES:
        with replacing(out / f"{name}.parquet") as file:
            tables[name].to_parquet(file, index=False)
    write_json(out / LAYERS, {"layers": summary})
    return [
        out / LAYERS,
        *(layer_file(out, name) for name in paths),
        *(out / f"{name}.parquet" for name in TABLES),
    ]
