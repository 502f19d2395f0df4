"""The layers stage: everything that the models need comes out of Neo4j by Cypher and is kept as files."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from geneloom.config import Config
from geneloom.files import replacing, write_json
from geneloom.layer_paths import definitions, evidence_sources
from geneloom.pipeline.load import load, loaded_database
from geneloom.progress import say, track
from geneloom.store.keys import key_of
from geneloom.store.names import LAYER_FOLDER, LAYERS, layer_file, table_file
from geneloom.store.records import LayerSummary, read_source_account
from geneloom.store.tables import layer_names, read_layers
from geneloom.store.workspace import Workspace

if TYPE_CHECKING:
    from scipy import sparse

    from geneloom.graph.database import Database
    from geneloom.graph.export import Exporter


def export_layers(workspace: Workspace) -> dict[str, str]:
    """Export the layers and tables unless they are current, and give the hash of each file."""
    key = key_of(load(workspace), workspace.config.model_dump(mode="json", include={"layers"}))
    return workspace.once("layers", key, partial(_export, workspace))


def adjacency(workspace: Workspace, names: Sequence[str], genes: Sequence[str]) -> sparse.csr_array:
    """The sum of some layers among some genes, in their order; a gene that the graph lacks has no edges."""
    from geneloom.ml.layer import multiplied_out

    export_layers(workspace)
    layers = read_layers(workspace.out, layer_names(workspace.out, names))
    return multiplied_out(layers.values(), genes)


def exporter(config: Config, database: Database) -> Exporter:
    """A reader of the edges that may serve as evidence."""
    from geneloom.graph.export import Exporter

    return Exporter(database, config.target, evidence_sources(config))


def _export(workspace: Workspace) -> list[Path]:
    from geneloom.graph.database import side_by_side
    from geneloom.pipeline.protein_tables import export_references, gene_tables

    config, out = workspace.config, workspace.out
    database = loaded_database(workspace)
    graph = exporter(config, database)
    paths = definitions(config, read_source_account(out))
    summary: dict[str, LayerSummary] = {}
    layers = side_by_side(lambda name: graph.layer(name, paths[name]), paths)
    for layer in track(layers, "Exporting layers", len(paths)):
        name, path = layer.name, paths[layer.name]
        layer.save(layer_file(out, name))
        linked = int(layer.linked.sum())
        edges = [int(factor.nnz) for factor in layer.factors]
        summary[name] = {"path": str(path), "cypher": path.cypher(), "genes": linked, "edges": edges}
        say(f"{name}: links {linked:,} genes" + ("" if linked else "; check its sources and its path"))
    for stale in set((out / LAYER_FOLDER).glob("*.npz")) - {layer_file(out, name) for name in paths}:
        stale.unlink()

    tables = {
        **gene_tables(config, database, graph),
        "terms": graph.terms(),
        "annotations": graph.annotations(),
        "negations": graph.negations(),
        "homologs": graph.homolog_table(),
    }
    references, reference_files = export_references(config, database, paths, out)
    tables |= references
    for name, table in tables.items():
        with replacing(table_file(out, name)) as file:
            table.to_parquet(file, index=False)
    write_json(out / LAYERS, {"layers": summary})
    return [
        out / LAYERS,
        *(layer_file(out, name) for name in paths),
        *(table_file(out, name) for name in tables),
        *reference_files,
    ]
