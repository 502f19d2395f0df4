"""What a named format of tables provides."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from geneloom.loaders.tables.cells import Grid

Reader = Callable[[Grid], Any]
"""Gives a `Table`, or for expression a `Matrix`."""


class Format(NamedTuple):
    """A layout that some specification or program fixes.

    Attributes:
        name: What the setting `format` calls it.
        title: What a message calls such a file.
        recognise: Whether a table has what the format guarantees.
        readers: By the kind of source that it can be, the usual one first.
        takes_fields: Whether `fields` can choose its columns. If not, `fields` makes it a plain table.
    """

    name: str
    title: str
    recognise: Callable[[Grid], bool]
    readers: Mapping[str, Reader]
    takes_fields: bool = True
