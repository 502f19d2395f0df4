"""Links that open Neo4j Browser on a study's graph, and the label by which it shows candidates."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from geneloom import cypher
from geneloom.graph.schema import PREDICTIONS_SOURCE

if TYPE_CHECKING:
    from geneloom.graph.database import Database

CANDIDATE = "GeneloomCandidate"
"""The second label of a gene that has predictions. templates/style.grass gives it a look of its own."""


def mark_candidates(database: Database) -> None:
    """Put `CANDIDATE` on the genes that have predictions, and take it off the others."""
    database.write(cypher.read("write/mark_candidates", label=CANDIDATE), {"source": PREDICTIONS_SOURCE})


def browser_link(database: Database, query: str = "") -> str:
    """An address that opens Browser with the server, the user and any query filled in, but no password."""
    scheme, _, address = database.uri.partition("://")
    fields = {"dbms": f"{scheme}://{database.user}@{address}"}
    if query:
        # Browser cuts a query at these two however they are encoded; Cypher reads the escapes as them.
        fields |= {"cmd": "edit", "arg": query.replace("&", r"\u0026").replace("#", r"\u0023")}
    return f"{database.browser_url}?{urlencode(fields, quote_via=quote)}"
