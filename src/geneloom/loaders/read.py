"""One file, read with no study around it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from geneloom.loaders.identifiers.join import require_rows
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.identifiers.translation import choose_names, date_notes, ids_of, resolve
from geneloom.loaders.spec import Reading
from geneloom.loaders.table import Table
from geneloom.sources.registry import Source


def inspect_file(path: Path, kind: str, **options: Any) -> Table:
    """One file read with no study around it; expression values stay on the file's scale.

    Args:
        options: Keys of a source in the study file.
    """
    source: Source = TypeAdapter(Source).validate_python({"kind": kind, "path": str(path), **options})
    raw, _ = choose_names(source.read([Path(path)], [], Resolver()), Resolver())
    table, unmatched = resolve(raw, Resolver.learn([ids_of(raw)]))
    table = source.tidy(table, Reading(raw, str(path)))
    require_rows(table, path)
    return replace(table, rows=table.rows.reset_index(drop=True)).noting(*date_notes(unmatched))
