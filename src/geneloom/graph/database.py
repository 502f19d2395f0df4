"""The connection to a study's graph: its own server, or the one that NEO4J_URI names."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from geneloom.errors import DatabaseError
from geneloom.graph.server.launch import USER
from geneloom.graph.server.local import Server

Parameters = Mapping[str, Any] | None
Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_QUERIES = 4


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
            return f"Cannot reach Neo4j at {self.uri}. Start it, or unset NEO4J_URI to use the study's own."
        if error.code == "Neo.ClientError.Statement.AccessMode":
            return "This query would change the graph, and it was run read-only. Give --write, or write=True."
        if isinstance(error, exceptions.ClientError) or not self.server:
            return f"Neo4j refused the query: {error.message}"
        return f"Neo4j could not finish the query: {error.message}\n{self.server.diagnosis(str(error))}"


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results of `work` in order, from a few threads, since the server gives each query one core."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_QUERIES)) as pool:
        yield from pool.map(work, items)


def _named_uri() -> str:
    uri = os.environ["NEO4J_URI"]
    if "@" in uri:
        raise DatabaseError("NEO4J_URI holds a login. Give that in NEO4J_USERNAME and NEO4J_PASSWORD.")
    return uri


@contextmanager
def connect(out: Path) -> Iterator[Database]:
    """The graph of the study in the folder `out`.

    With NEO4J_URI set, it is on that server. Otherwise it is on the study's own server, which is launched
    here unless it runs already, and which stops when the last of its users leaves.
    """
    server = None if os.environ.get("NEO4J_URI") else Server(out)
    try:
        if server:
            server.join()
        with closing(Database(server)) as database:
            yield database
    finally:
        if server:
            server.leave()
