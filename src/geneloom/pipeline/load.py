"""The load stage: make the database hold exactly what the study's files say."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.config import Config
from geneloom.files import write_json, write_tsv
from geneloom.layer_paths import definitions
from geneloom.loaders.fetch import files_of
from geneloom.progress import say
from geneloom.store.keys import key_of
from geneloom.store.names import SOURCES, UNMATCHED, courses_file
from geneloom.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.graph.database import Database
    from geneloom.graph.schema import Edge
    from geneloom.loaders.identifiers.join import Joined


def load(workspace: Workspace, verify: bool = False) -> str:
    """Load what has changed, and give a key that stands for the graph.

    The study's own database is taken to be as the last load left it, unless `verify` is set.
    """
    config = workspace.config
    files = [file for source in config.sources.values() for file in files_of(source, workspace.data)]
    settings = config.model_dump(
        mode="json", include={"name", "target", "species", "sources", "chromosome_window"}
    )
    key = key_of(settings, [file.name for file in files], workspace.hash_inputs(files))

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
    from geneloom.sources import weave

    joined = read_sources(config.target, config.species, config.sources, data)
    weave.locus_order(config, joined.genes)
    account = {
        "genes": {str(species): int(n) for species, n in joined.genes["species"].value_counts().items()},
        "sources": joined.report,
        "layers": weave.default_layers(config, joined),
    }
    return joined, account


def describe(account: dict[str, Any]) -> str:
    """What each source holds and how the sources join, as text."""
    lines = []
    for name, source in account["sources"].items():
        lines.append(f"{name} ({source['kind']}): {source['read']:,} read, {source['kept']:,} kept")
        lines += [f"    dropped {count:,}: {reason}" for reason, count in source["dropped"].items() if count]
        if source["genes"]:
            joins = ", ".join(f"{other} {count:,}" for other, count in source["joins"].items() if count)
            matched = f"{source['genes']:,} genes, {source['matched']:,} also in other sources"
            lines.append(f"    {matched}: {joins}" if joins else f"    {matched}")
        lines += [f"    note: {note}" for note in source["notes"]]
    genes = ", ".join(f"{species} {count:,}" for species, count in account["genes"].items())
    return "\n".join(
        [*lines, f"genes: {genes or 'none'}", f"layers: {', '.join(account['layers']) or 'none'}"]
    )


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
    from geneloom.sources import weave

    config = workspace.config
    joined, account = read(config, workspace.data)
    say(describe(account))
    definitions(config, account)
    nodes, sources = weave.nodes(joined), _edge_makers(workspace, joined)

    state.claim(database, config.name, workspace.record["owner"] if workspace.shared_server else None, key)
    writer, stored = Writer(database), state.sources(database)
    for node, table in nodes.items():
        writer.match_nodes(node, table)
    for name in stored.keys() - sources.keys() - {PREDICTIONS_SOURCE}:
        say(f"Removing {name}, which the study no longer lists")
        writer.remove_source(name)
    for name, (source_key, make_edges) in sources.items():
        if name not in stored or stored[name].key != source_key:
            say(f"Loading {name if name in config.sources else 'the order of the loci'}")
            writer.match_source(name, source_key, make_edges())
    writer.sweep()
    state.finish(database, key)
    _stored_key(workspace)

    write_json(workspace.out / SOURCES, account)
    write_tsv(workspace.out / UNMATCHED, joined.unmatched)
    return [workspace.out / SOURCES, workspace.out / UNMATCHED, *_save_courses(workspace, joined, account)]


def _edge_makers(
    workspace: Workspace, joined: Joined
) -> dict[str, tuple[str, Callable[[], dict[Edge, pd.DataFrame]]]]:
    """For each source, a key for its content and a function that makes its edges, DTW and all."""
    from geneloom.graph.schema import LOCUS_ORDER_SOURCE, NEAR
    from geneloom.sources import weave

    config = workspace.config
    window = config.chromosome_window
    makers: dict[str, tuple[str, Callable[[], dict[Edge, pd.DataFrame]]]] = {}
    for name, table in joined.tables.items():
        source = config.sources[name]
        settings = source.model_dump(include={"kind", "similarity", "neighbours"})
        content = [_content(frame) for frame in (table.rows, table.parents, table.samples)]
        key = key_of(settings, content, config.target, source.kind == "positions" and window)
        makers[name] = key, partial(weave.edges, config, name, table, workspace.device)
    if (order := weave.locus_order(config, joined.genes)) is not None:
        makers[LOCUS_ORDER_SOURCE] = (
            key_of(_content(order), window),
            lambda: {NEAR: weave.near_edges(order, window)},
        )
    return makers


def _content(frame: pd.DataFrame | None) -> tuple[list[str], str] | None:
    import pandas as pd

    if frame is None or frame.empty:
        return None
    rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return list(frame.columns), hashlib.sha256(rows.tobytes()).hexdigest()


def _save_courses(workspace: Workspace, joined: Joined, account: dict[str, Any]) -> list[Path]:
    import numpy as np

    from geneloom.files import replacing
    from geneloom.sources.similarity import courses

    saved = []
    complete = {name for name, source in workspace.config.sources_of("expression").items() if source.complete}
    for layer, definition in account["layers"].items():
        if definition["source"] in complete:
            genes, values, lengths = courses(joined.tables[definition["source"]], definition["condition"])
            saved.append(courses_file(workspace.out, layer))
            with replacing(saved[-1]) as file:
                np.savez(file, genes=genes.astype(str), values=values, lengths=lengths)
    return saved
