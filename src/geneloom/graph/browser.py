"""Links that open Neo4j Browser on a study's graph."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

if TYPE_CHECKING:
    from geneloom.graph.database import Database


def browser_link(database: Database, cypher: str = "") -> str:
    """An address that opens Browser with the server, the user and any query filled in, but no password."""
    scheme, _, address = database.uri.partition("://")
    fields = {"dbms": f"{scheme}://{database.user}@{address}"}
    if cypher:
        # Browser cuts a query at these two however they are encoded; Cypher reads the escapes as them.
        fields |= {"cmd": "edit", "arg": cypher.replace("&", r"\u0026").replace("#", r"\u0023")}
    return f"{database.browser_url}?{urlencode(fields, quote_via=quote)}"
