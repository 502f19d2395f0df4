"""The connection to a study's graph: its own server, or the one that NEO4J_URI names."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast
from urllib.parse import urlsplit

from geneloom.errors import DatabaseError
from geneloom.files import RECORD, read_json
from geneloom.graph.server.launch import USER
from geneloom.graph.server.local import Server

if TYPE_CHECKING:
    # The driver takes half a second to import, which is better spent while the server starts.
    import neo4j

Parameters = Mapping[str, Any] | None
Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_QUERIES = 4
"""Each holds its whole answer in the server's heap."""


class Answer(NamedTuple):
    """What a query gave: its columns, even if there are no rows, and what it changed."""

    keys: list[str]
    records: list[neo4j.Record]
    counters: neo4j.SummaryCounters


class Database:
    """A graph to query, from any thread. The first query waits for a server that is still starting."""

    def __init__(self, server: Server | None) -> None:
        self.server = server
        """The study's own server, or None for the one that NEO4J_URI names."""
        self.user = USER if server else os.environ.get("NEO4J_USERNAME") or USER
        self._name = "neo4j" if server else os.environ.get("NEO4J_DATABASE") or None
        self._driver: neo4j.Driver | None = None
        self._opening = threading.Lock()

    @cached_property
    def uri(self) -> str:
        """The address for drivers."""
        return self.server.wait().uri if self.server else _named_uri()

    @property
    def address(self) -> str:
        """The host, port and database, which stay the same if the scheme or the user changes."""
        return f"{urlsplit(self.uri).netloc}/{self._name or ''}".rstrip("/")

    @property
    def browser_url(self) -> str:
        """The address of Neo4j Browser; on a named server, taken to be on Neo4j's usual port."""
        if self.server:
            return self.server.wait().browser_url
        address = urlsplit(self.uri)
        host = address.netloc.removesuffix(f":{address.port}")
        return f"https://{host}:7473/browser/" if "+s" in address.scheme else f"http://{host}:7474/browser/"

    @property
    def driver(self) -> neo4j.Driver:
        """The official driver, for what `read`, `write` and `query` do not offer."""
        with self._opening:
            if self._driver is None:
                self._driver = self._open()
            return self._driver

    def read(self, cypher: str, parameters: Parameters = None) -> list[neo4j.Record]:
        """Run a query in a read transaction, in which the server refuses any change."""
        return self.query(cypher, parameters).records

    def write(self, cypher: str, parameters: Parameters = None) -> list[neo4j.Record]:
        """Run a query that may change the graph.

        It is sent once and never retried, since a commit that was not acknowledged may have landed.
        """
        return self.query(cypher, parameters, write=True).records

    def query(self, cypher: str, parameters: Parameters = None, *, write: bool = False) -> Answer:
        """Run a query in one transaction, or in those it asks for with `CALL ... IN TRANSACTIONS`."""
        import neo4j
        from neo4j import exceptions

        mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        # Bookmarks let a read on a cluster see the writes before it.
        bookmarks = self.driver.execute_query_bookmark_manager
        try:
            with self.driver.session(
                database=self._name, default_access_mode=mode, fetch_size=-1, bookmark_manager=bookmarks
            ) as session:
                result = session.run(cypher, dict(parameters or {}))
                return Answer(list(result.keys()), list(result), result.consume().counters)
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise DatabaseError(self._explain(error)) from error

    def close(self) -> None:
        """Close the connections. `connect` does this."""
        if self._driver is not None:
            self._driver.close()

    def _open(self) -> neo4j.Driver:
        import neo4j
        from neo4j import exceptions

        uri = self.uri
        if self.server:
            password = self.server.password_file.read_text(encoding="utf-8").strip()
        else:
            password = os.environ.get("NEO4J_PASSWORD", "")
        try:
            return neo4j.GraphDatabase.driver(
                uri,
                auth=(self.user, password) if password else None,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise DatabaseError(f"NEO4J_URI is {uri!r}. Give an address like bolt://host:7687.") from error

    def _explain(self, error: Exception) -> str:
        from neo4j import exceptions

        if isinstance(error, exceptions.AuthError):
            if self.server:
                return (
                    f"Neo4j refused the password in {self.server.password_file}. Put the present one there, "
                    "or stop the database and delete that file to have a new one made."
                )
            return f"Neo4j at {self.uri} refused {self.user!r}. Check NEO4J_USERNAME and NEO4J_PASSWORD."
        if not isinstance(error, exceptions.Neo4jError):
            if self.server:
                return f"Neo4j stopped while it was in use. {self.server.diagnosis()}"
            return _unreachable(self.uri, error)
        if error.code == "Neo.ClientError.Statement.AccessMode":
            return "This query would change the graph, and it was run read-only. Give --write, or write=True."
        if isinstance(error, exceptions.ClientError) or not self.server:
            return f"Neo4j refused the query: {error.message}"
        return f"Neo4j could not finish the query: {error.message}\n{self.server.diagnosis(str(error))}"


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results of `work` in order, from a few threads, since the server gives each query one core."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_QUERIES)) as pool:
        yield from pool.map(work, items)


def _unreachable(uri: str, error: BaseException) -> str:
    """Why a named server gave no answer. The driver tells a fault of TLS only in its wording."""
    causes, cause = [], cast("BaseException | None", error)
    while cause:
        causes.append(f"{type(cause).__name__} {cause}")
        cause = cause.__cause__
    text, (scheme, _, place) = " ".join(causes), uri.partition("://")
    plain = scheme.partition("+")[0]
    if "CERTIFICATE_VERIFY_FAILED" in text:
        return (
            f"The TLS certificate of Neo4j at {uri} is not trusted. Name its authority's file in "
            f"SSL_CERT_FILE or, to accept a self-signed one unchecked, set NEO4J_URI to {plain}+ssc://{place}."
        )
    if "SSL" in text or "BoltSecurityError" in text:
        return (
            f"Neo4j at {uri} does not answer in TLS. Turn TLS on there, or use {plain}://{place} without it."
        )
    if "handshake" in text.lower() and scheme == plain:
        return (
            f"{uri} accepts a connection but does not answer as an unencrypted Neo4j does. If it needs TLS, "
            f"set NEO4J_URI to {plain}+s://{place}. Otherwise check that this is its Bolt port."
        )
    return f"Cannot reach Neo4j at {uri}. Start it, or correct NEO4J_URI."


def _named_uri() -> str:
    uri = os.environ["NEO4J_URI"]
    if "@" in uri:
        raise DatabaseError("NEO4J_URI holds a login. Give that in NEO4J_USERNAME and NEO4J_PASSWORD.")
    return uri


def own_server(out: Path) -> Server | None:
    """A folder's own server, or None if its graph is on the one that NEO4J_URI names.

    Other programs set that variable too, so it counts only for a folder that has no database of its own.
    """
    server, named = Server(out), bool(os.environ.get("NEO4J_URI"))
    record = read_json(out / RECORD) if (out / RECORD).is_file() else {}
    if not record.get("shared_server", named and not server.home.is_dir()):
        return server
    if not named:
        where = f"the server {record['server']}" if record.get("server") else "a server of yours"
        raise DatabaseError(
            f"The graph of {out} is on {where}. Set NEO4J_URI to that server, or give another --out."
        )
    return None


@contextmanager
def connect(out: Path, *, brief: bool = False) -> Iterator[Database]:
    """The graph of the study in the folder `out`, on its `own_server` or on the one that NEO4J_URI names.

    Its own is launched here unless it runs already, and stops when the last of its users leaves.
    Set `brief` to ask only a question or two: the server then starts sooner.
    """
    server = own_server(out)
    try:
        if server:
            server.join(brief)
        with closing(Database(server)) as database:
            yield database
    finally:
        if server:
            server.leave()
