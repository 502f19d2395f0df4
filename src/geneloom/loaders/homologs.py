"""Homologs, from a named format or from a table of groups or of pairs."""

from __future__ import annotations

from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.formats.choice import read_table
from geneloom.loaders.plain.relatives import read_relatives
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table


def read_homologs(path: Path, source: BaseSource) -> Table:
    """Groups (group, gene) or pairs (gene, homolog). The hits of a search also have a `score`."""
    table = read_table(path, source, read_relatives)
    if "best_hits" in source.model_fields_set and "score" not in table.rows:
        raise InputError(
            f"{path} holds no hits of a search with scores, so `best_hits` has no effect. Remove it."
        )
    return table
