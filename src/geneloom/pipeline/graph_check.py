"""Whether a database is the one of an output folder, and still holds what the last load wrote."""

from typing import Any

from geneloom.errors import DatabaseError
from geneloom.graph import state
from geneloom.graph.schema import PREDICTIONS_SOURCE
from geneloom.progress import say
from geneloom.store.workspace import Workspace


def graph_is_whole(workspace: Workspace, key: str) -> bool:
    """Whether the graph is that of the load with this cache key. It is read only if it may have changed."""
    if workspace.graph_is_unchanged:
        return True
    if workspace.server and workspace.server.is_blank:
        say("The database is gone, so it is made again")
        return False

    stored = _stored_study(workspace)
    if stored.get("key") != key or changed_sources(workspace):
        return False
    if stored.get("nodes") != state.loaded_nodes(workspace.database):
        say("The graph's nodes no longer match the files")
        return False
    workspace.note(database=stored["database"])
    workspace.note_whole_graph()
    return True


def changed_sources(workspace: Workspace) -> list[str]:
    """The sources whose edges someone has changed in the graph. The next load or predict restores them."""
    changed = state.mark_changed_sources(workspace.database)
    if PREDICTIONS_SOURCE in changed:
        changed.remove(PREDICTIONS_SOURCE)
        if predicted := workspace.record["stages"].get("predict"):
            predicted["key"] = None
            workspace.note()
    if changed:
        say(f"The graph's edges are not known to match the files of {', '.join(changed)}")
    return changed


def claim_database(workspace: Workspace, key: str) -> None:
    """Begin a load, and record the database as this folder's."""
    database, shared = workspace.database, workspace.server is None
    _stored_study(workspace)
    owner = workspace.record["owner"] if shared else None
    state.claim(database, workspace.config.name, owner, key, workspace.allow_shared_server)
    address = database.address if shared else None
    workspace.note(database=state.study(database)["database"], shared_server=shared, server=address)


def _stored_study(workspace: Workspace) -> dict[str, Any]:
    """The database's record of its study, once it is certain to be the database of this folder."""
    database, record = workspace.database, workspace.record
    stored, made_on = state.study(database), record.get("server")
    if made_on and made_on != database.address and stored.get("database", "") != record.get("database"):
        raise DatabaseError(
            f"The graph of {workspace.out} is on the server {made_on}, and NEO4J_URI names "
            f"{database.address}. Set it as it was, or give another --out."
        )
    return stored
