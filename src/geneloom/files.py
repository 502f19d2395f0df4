"""Writing what a run makes: whole or not at all, with a format version, safe to open in a spreadsheet."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.errors import StudyError

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
"""The version of everything that geneloom stores: the database, results and models."""

DEFAULT_OUT = "geneloom-out"
RECORD = "run.json"
"""Named here, below store/, because it also tells which database an output folder uses."""

# A spreadsheet runs a cell that starts like this, unless the cell is a plain number or a lone sign.
_FORMULA = re.compile(r"[=@\t\r]|[-+](?!$|[\d.]+(?:[eE][-+]?\d+)?$)")


def check_format(found: int, what: object) -> None:
    """Refuse something that a newer release stored."""
    if found > FORMAT:
        raise StudyError(
            f"{what} has format version {found}, and this geneloom reads up to {FORMAT}. Upgrade geneloom."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path with the same suffix, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if str(error.filename) == str(partial):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Store a JSON object, stamped with the format version."""
    with replacing(path) as partial:
        partial.write_text(json.dumps({"format": FORMAT, **content}, indent=1), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` stored."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise StudyError(f"{path} is damaged ({error}). Delete it and run again.") from error
    check_format(content.get("format", FORMAT), path)
    return content


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which text that a spreadsheet would run as a formula starts with an apostrophe."""

    def quoted(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = frame.rename(columns=quoted)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "biufM":
            safe.isetitem(position, safe.iloc[:, position].map(quoted))
    return safe


def write_tsv(path: Path, frame: pd.DataFrame) -> None:
    """Store a table for people to open."""
    with replacing(path) as partial:
        spreadsheet_safe(frame).to_csv(partial, sep="\t", index=False, float_format="%.6g")


def read_tsv(path: Path, text: Sequence[str]) -> pd.DataFrame:
    """Read what `write_tsv` stored; the columns `text` stay text, without the spreadsheet's apostrophe."""
    import pandas as pd

    def unquoted(cell: str) -> str:
        return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell

    return pd.read_csv(path, sep="\t", converters=dict.fromkeys(text, unquoted))
