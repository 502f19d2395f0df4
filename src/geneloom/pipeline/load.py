"""The load stage: make the database hold exactly what the study's files say."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.config import Config
from geneloom.errors import DatabaseError
from geneloom.files import replacing, write_json, write_tsv
from geneloom.layer_paths import definitions
from geneloom.loaders.fetch import files_of
from geneloom.pipeline.account import describe
from geneloom.pipeline.graph_check import changed_sources, claim_database, graph_is_whole
from geneloom.progress import say
from geneloom.store.keys import key_of
from geneloom.store.names import SOURCES, UNMATCHED
from geneloom.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.graph.database import Database
    from geneloom.graph.schema import Node
    from geneloom.graph.server.local import Server
    from geneloom.loaders.identifiers.join import Joined
    from geneloom.pipeline.graph_builder import GraphBuilder


def load(workspace: Workspace) -> str:
    """Load what has changed, restore what was changed in the graph, and give the graph's cache key."""
    config = workspace.config
    files = [file for source in config.sources.values() for file in files_of(source, workspace.data)]
    settings = config.model_dump(
        mode="json", include={"name", "simulated", "target", "species", "sources", "chromosome_window"}
    )
    # A sample may be named after its file's folder, as in Salt_1h/quant.sf.
    names = [(file.parent.name if file.parent != workspace.data else "", file.name) for file in files]
    key = key_of(settings, names, workspace.hash_inputs(files))

    workspace.once("load", key, partial(_load, workspace, key), holds=partial(graph_is_whole, workspace, key))
    return key


def loaded_database(workspace: Workspace) -> Database:
    """The study's database, once it is certain to hold the whole of every source."""
    load(workspace)
    return workspace.database


def read(config: Config, data: Path) -> tuple[Joined, dict[str, Any]]:
    """Read and join the sources, and give an account of them and of the layers that they make."""
    from geneloom.loaders.identifiers.join import read_sources
    from geneloom.pipeline.graph_builder import GraphBuilder

    joined = read_sources(config.target, config.species, config.sources, data)
    account = {
        "genes": {str(species): int(n) for species, n in joined.genes["species"].value_counts().items()},
        "sources": joined.report,
        "layers": GraphBuilder(config, joined).layers(),
    }
    return joined, account


def _import(server: Server, study: str, builder: GraphBuilder, nodes: dict[Node, pd.DataFrame]) -> bool:
    """Build the whole graph offline; False if that fails, or someone has started the database meanwhile."""
    from geneloom.graph.bulk import ImportFiles
    from geneloom.graph.server.importer import import_database, import_folder

    with import_folder(server) as folder:
        files = ImportFiles(folder)
        for node, table in nodes.items():
            files.add_nodes(node, table)
        for name, (make_edges, inputs) in builder.edge_makers().items():
            _announce(name)
            files.add_source(name, key_of(inputs), make_edges())
        files.add_state(study)
        say("Building the database")
        return import_database(server, folder, files.arguments)


def _update(database: Database, builder: GraphBuilder, nodes: dict[Node, pd.DataFrame]) -> None:
    """Write the difference between the sources and the graph."""
    from geneloom.graph import state
    from geneloom.graph.schema import PREDICTIONS_SOURCE
    from geneloom.graph.writer import Writer

    writer, stored, sources = Writer(database), state.sources(database), builder.edge_makers()
    for node, table in nodes.items():
        writer.match_nodes(node, table)
    for name in stored.keys() - sources.keys() - {PREDICTIONS_SOURCE}:
        say(f"Removing {name}, which the study no longer lists")
        writer.remove_source(name)
    for name, (make_edges, inputs) in sources.items():
        if name not in stored or stored[name].key != key_of(inputs):
            _announce(name)
            writer.match_source(name, key_of(inputs), make_edges())
    writer.sweep()


def _announce(source: str) -> None:
    from geneloom.graph.schema import LOCUS_ORDER_SOURCE

    say(f"Loading {'the order of the loci' if source == LOCUS_ORDER_SOURCE else source}")


def _load(workspace: Workspace, key: str) -> list[Path]:
    config, server = workspace.config, workspace.server
    blank = server if server and server.is_blank else None
    if not blank:
        _ = workspace.database  # It boots while the files are read.

    from geneloom.graph import state
    from geneloom.graph.writer import CHANGED_MEANWHILE
    from geneloom.pipeline.graph_builder import GraphBuilder

    joined, account = read(config, workspace.data)
    say(describe(account))
    definitions(config, account)
    builder = GraphBuilder(config, joined, workspace.device)
    nodes = builder.nodes()
    digest = state.node_digest({node.label: table["id"] for node, table in nodes.items()})

    imported = blank and _import(blank, config.name, builder, nodes)
    unchanged = workspace.graph_is_unchanged  # Asked before the claim writes to it.
    claim_database(workspace, key)
    database = workspace.database
    if not imported:
        if not unchanged:
            changed_sources(workspace)
        _update(database, builder, nodes)
        if changed_sources(workspace) or state.loaded_nodes(database) != digest:
            raise DatabaseError(CHANGED_MEANWHILE.format("the sources"))
    state.finish(database, key, digest)

    write_json(workspace.out / SOURCES, account)
    write_tsv(workspace.out / UNMATCHED, joined.unmatched)
    return [workspace.out / SOURCES, workspace.out / UNMATCHED, *_save_arrays(builder, workspace.out)]


def _save_arrays(builder: GraphBuilder, out: Path) -> list[Path]:
    import numpy as np

    saved = []
    for name, arrays in builder.arrays():
        saved.append(out / name)
        with replacing(saved[-1]) as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
    return saved
