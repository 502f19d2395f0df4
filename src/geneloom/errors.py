"""The one exception family. A message names the file, line or gene, and the remedy."""

import difflib
from collections.abc import Iterable


class GeneloomError(Exception):
    """Something that the user can mend; the CLI prints it without a traceback."""


class InputError(GeneloomError, ValueError):
    """A data file, an array or an argument cannot be used as it is."""


class StudyError(GeneloomError):
    """The study file, or the output folder, cannot be used as it is."""


class DatabaseError(GeneloomError):
    """Neo4j cannot be fetched, started or reached, or it refused a query."""


class ConvergenceError(GeneloomError):
    """An iteration did not reach its tolerance."""


class GeneloomWarning(UserWarning):
    """A result was given, but may not be what the user takes it for."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choices nearest to a misspelt word, or nothing.

    >>> suggest("neighbors", ["neighbours", "path"])
    ' Did you mean neighbours?'
    """
    by_lower = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word.lower(), by_lower, n=3, cutoff=0.6)
    return f" Did you mean {' or '.join(by_lower[match] for match in near)}?" if near else ""
