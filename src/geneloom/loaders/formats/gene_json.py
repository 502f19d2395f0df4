"""Annotations in JSON: each gene's terms, each term's genes, or a list of records."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.table import Table
from geneloom.loaders.tables.text import is_named, read_text, signature

_TERM = r"[A-Za-z]+:\d+.*|CPX-\d+|\d+\.[\d.]+([ _].*)?|.*\S \S.*"
"""A code or several words, neither of which is a gene's ID."""


def is_json(path: Path) -> bool:
    """Whether a file is JSON, by its name or its first character."""
    return is_named(path, ".json") or bool(re.match(rb'(\xef\xbb\xbf)?\s*(\{|\[\s*[{["])', signature(path)))


def read_json(path: Path) -> Table:
    """Rows of gene and term. The keys are genes unless they look like terms and the values do not."""
    try:
        # Numbers stay text, as the code 26.20 must.
        content = json.loads(read_text(path), parse_float=str, parse_int=str, object_pairs_hook=_merged)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid JSON, or is nested too deeply ({error}). Export it again."
        ) from error
    if isinstance(content, dict):
        entries = list(content.items())
    else:
        records = content if isinstance(content, list) else [None]
        entries = [
            (item.get("gene"), item.get("term")) if isinstance(item, dict) else (None, None)
            for item in records
        ]
        if others := {key for item in records if isinstance(item, dict) for key in item} & {
            "qualifier",
            "evidence",
        }:
            raise InputError(f"{path}: only a table's {min(others)} is read, not JSON's. Save it as a table.")
    pairs = [
        (key, item or "")
        for key, items in entries
        for item in (items if isinstance(items, list) else [items])
    ]
    if (
        not pairs
        or not all(isinstance(cell, str) for pair in pairs for cell in pair)
        or "gene" in dict(pairs)
    ):
        raise InputError(f'{path} should map each gene to a list of terms: {{"gene": ["term", ...], ...}}.')
    keys, values = (pd.Series(cells).str.strip() for cells in zip(*pairs, strict=True))
    is_by_term = keys.str.fullmatch(_TERM).mean() > values.str.fullmatch(_TERM).mean() + 0.5
    genes, terms = (values, keys) if is_by_term else (keys, values)
    columns = (
        {"gene": "the values", "term": "the keys"}
        if is_by_term
        else {"gene": "the keys", "term": "the values"}
    )
    return replace(
        Table.of(gene=genes, term=terms), format="json", columns=columns if isinstance(content, dict) else {}
    )


def _merged(items: list[tuple[str, object]]) -> dict[str, object]:
    """A JSON object in which a repeated key keeps all its lists."""
    merged: dict[str, object] = {}
    for key, value in items:
        before = merged.get(key)
        merged[key] = before + value if isinstance(before, list) and isinstance(value, list) else value
    return merged
