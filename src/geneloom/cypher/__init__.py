"""Cypher kept as files that can be pasted into Neo4j Browser."""

from functools import cache
from importlib.resources import files
from typing import Any


@cache
def read(name: str, **names: str) -> str:
    """The text of `NAME.cypher`; `name` may start with a folder.

    Cypher takes no parameter for a label, a type or a key. A file marks such a place `<<place>>`, and
    `names` fills it from the schema, never from a user's text.
    """
    text = files(__name__).joinpath(f"{name}.cypher").read_text(encoding="utf-8")
    for place, filling in names.items():
        text = text.replace(f"<<{place}>>", filling)
    return text


def literal(value: Any) -> str:
    r"""A text, number or truth value as Cypher writes it.

    >>> print(literal("5' end"), literal(True))
    '5\' end' true
    """
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return str(value).lower()
