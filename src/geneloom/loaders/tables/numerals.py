"""Numbers as tables spell them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geneloom.errors import InputError
from geneloom.loaders.table import MISSING

NUMBER = "[-+\N{MINUS SIGN}]?" r"((\d+([.,]\d+|[ ']\d{3})*[.,]?|[.,]\d+)([eE][-+]?\d+)?|[iI]nf(inity)?)"
"""What may be a number, in any of the spellings that `parse_numbers` takes or refuses as ambiguous."""

_PARSABLE = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_POINTED = r"^[1-9]\d{0,2}\.\d{3}$"
_GROUPED = r"^[-+]?[1-9]\d{0,2},\d{3}$"


def parse_numbers(cells: pa.Array, delimiter: str, where: Callable[[int], str]) -> np.ndarray:
    """Text cells as floats, NaN for the empty ones. `where` words a cell's place for a message.

    >>> parse_numbers(pa.array(["1,5", "NA", "2"]), ";", str)
    array([1.5, nan, 2. ])
    """
    cells = pc.if_else(pc.is_in(cells, pa.array([*MISSING, "na"])), "nan", cells)
    try:
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        spelled = _with_points(pc.replace_substring(cells, "\N{MINUS SIGN}", "-"), delimiter, where)
    else:
        _refuse_grouping_points(cells, values, delimiter, where)
        return values
    bad = pc.index(pc.match_substring_regex(spelled, _PARSABLE), False).as_py()
    if bad >= 0:
        raise InputError(
            f"{where(bad)}: {cells[bad].as_py()!r} is not a number. Correct it, or leave it empty."
        )
    return spelled.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _refuse_grouping_points(
    cells: pa.Array, values: np.ndarray, delimiter: str, where: Callable[[int], str]
) -> None:
    """Among whole numbers below a thousand, 1.593 is likely to be 1593."""
    if not np.nanmax(values, initial=0) < 1000 or not (is_whole := values == np.floor(values)).any():
        return
    # Semicolons come from the locales that group with points. Elsewhere a few zeros or ones prove nothing.
    if not is_whole.all() and (delimiter == ";" or values[is_whole].max() >= 10):
        pointed = pc.match_substring_regex(cells, _POINTED)
        first = pc.index(pointed, True).as_py()
        if (
            first >= 0
            and pc.all(pc.match_substring_regex(cells.filter(pc.invert(pointed)), r"^(\d+|nan)$")).as_py()
        ):
            raise _ambiguous(where(first), cells[first].as_py())


def _ambiguous(place: str, cell: str) -> InputError:
    return InputError(
        f"{place}: the separator in {cell} may mark decimals or thousands. "
        "Save the table as TSV or xlsx, with decimal points and without thousands separators."
    )


def _with_points(cells: pa.Array, delimiter: str, where: Callable[[int], str]) -> pa.Array:
    """Turn decimal commas into points, unless a comma may be grouping thousands."""
    has_comma = pc.match_substring_regex(cells, r"^[-+]?[\d.]*\d,\d")
    first = pc.index(has_comma, True).as_py()
    if first < 0:
        return cells
    grouped = pc.all(pc.match_substring_regex(cells.filter(has_comma), _GROUPED)).as_py()
    if pc.any(pc.match_substring_regex(cells, r"\d\.\d|,\d+,")).as_py() or (grouped and delimiter != ";"):
        raise _ambiguous(where(first), cells[first].as_py())
    return pc.replace_substring(cells, ",", ".")
