"""The load stage: make the database hold exactly what the study's files say."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.config import Config
from geneloom.files import replacing, write_json, write_tsv
from geneloom.layer_paths import definitions
from geneloom.loaders.fetch import files_of
from geneloom.pipeline.account import describe
from geneloom.progress import say
from geneloom.store.keys import key_of
from geneloom.store.names import SOURCES, UNMATCHED
from geneloom.store.workspace import Workspace

if TYPE_CHECKING:
    from geneloom.graph.database import Database
    from geneloom.loaders.identifiers.join import Joined
    from geneloom.pipeline.weave import Weaver


def load(workspace: Workspace, verify: bool = False) -> str:
    """Load what has changed, and give a key that stands for the graph.

    The study's own database is taken to be as the last load left it, unless `verify` is set.
    """
    config = workspace.config
    files = [file for source in config.sources.values() for file in files_of(source, workspace.data)]
    settings = config.model_dump(
        mode="json", include={"name", "simulated", "target", "species", "sources", "chromosome_window"}
    )
    # A sample may be named after its file's folder, as in Salt_1h/quant.sf.
    names = [(file.parent.name if file.parent != workspace.data else "", file.name) for file in files]
    key = key_of(settings, names, workspace.hash_inputs(files))

    at_home = not workspace.shared_server and not workspace.record.get("shared_server")
    trusted = at_home and not verify and (workspace.out / "neo4j").is_dir()
    lost = workspace.is_current("load", key) and not trusted and _stored_key(workspace) != key
    workspace.once("load", key, partial(_load, workspace, key), again=lost)
    return key


def loaded_database(workspace: Workspace) -> Database:
    """The study's database, once it is certain to hold the whole of every source."""
    load(workspace, verify=True)
    return workspace.database


def read(config: Config, data: Path) -> tuple[Joined, dict[str, Any]]:
    """Read and join the sources, and give an account of them and of the layers that they make."""
    from geneloom.loaders.identifiers.join import read_sources
    from geneloom.pipeline.weave import Weaver

    joined = read_sources(config.target, config.species, config.sources, data)
    account = {
        "genes": {str(species): int(n) for species, n in joined.genes["species"].value_counts().items()},
        "sources": joined.report,
        "layers": Weaver(config, joined).layers(),
    }
    return joined, account


def _stored_key(workspace: Workspace) -> str | None:
    from geneloom.graph import state

    stored = state.study(workspace.database)
    workspace.note(database=stored.get("database"), shared_server=bool(workspace.shared_server))
    return stored.get("key")


def _load(workspace: Workspace, key: str) -> list[Path]:
    database = workspace.database  # It boots while the files are read.

    from geneloom.graph import state
    from geneloom.graph.schema import PREDICTIONS_SOURCE
    from geneloom.graph.writer import Writer
    from geneloom.pipeline.weave import Weaver

    config = workspace.config
    joined, account = read(config, workspace.data)
    say(describe(account))
    definitions(config, account)
    weaver = Weaver(config, joined, workspace.device)
    nodes, sources = weaver.nodes(), weaver.edge_makers()

    state.claim(database, config.name, workspace.record["owner"] if workspace.shared_server else None, key)
    writer, stored = Writer(database), state.sources(database)
    for node, table in nodes.items():
        writer.match_nodes(node, table)
    for name in stored.keys() - sources.keys() - {PREDICTIONS_SOURCE}:
        say(f"Removing {name}, which the study no longer lists")
        writer.remove_source(name)
    for name, (make_edges, inputs) in sources.items():
        source_key = key_of(inputs)
        if name not in stored or stored[name].key != source_key:
            say(f"Loading {name if name in config.sources else 'the order of the loci'}")
            writer.match_source(name, source_key, make_edges())
    writer.sweep()
    state.finish(database, key)
    _stored_key(workspace)

    write_json(workspace.out / SOURCES, account)
    write_tsv(workspace.out / UNMATCHED, joined.unmatched)
    return [workspace.out / SOURCES, workspace.out / UNMATCHED, *_save_arrays(weaver, workspace.out)]


def _save_arrays(weaver: Weaver, out: Path) -> list[Path]:
    import numpy as np

    saved = []
    for name, arrays in weaver.arrays():
        saved.append(out / name)
        with replacing(saved[-1]) as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
    return saved
