"""Names of genes, terms, models and runs, as callers of the Python API give them."""

from collections.abc import Iterable
from typing import overload

from geneloom.errors import InputError


def as_name(name: object) -> str:
    """One name, without spaces around it."""
    if isinstance(name, str):
        return name.strip()
    if isinstance(name, int | float):
        raise InputError(f"Give {name} as text in quotes: as numbers, 26.2 and 26.20 would be the same.")
    raise InputError(f"Give one name as text, not {type(name).__name__}.")


@overload
def as_list(names: Iterable[str]) -> list[str]: ...
@overload
def as_list(names: None) -> None: ...
def as_list(names: Iterable[str] | None) -> list[str] | None:
    """Several names. One alone is a list of one, and never of its letters.

    >>> as_list("12"), as_list(("12", "3.1")), as_list(None)
    (['12'], ['12', '3.1'], None)
    """
    if names is None:
        return None
    alone = isinstance(names, str) or not isinstance(names, Iterable)
    return [as_name(names)] if alone else [as_name(name) for name in names]
