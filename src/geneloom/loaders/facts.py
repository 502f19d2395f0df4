"""What `check` and `inspect` say about the way a file was read."""

from __future__ import annotations

from collections.abc import Sequence

from geneloom.loaders.table import Table


def describe_reading(table: Table) -> list[str]:
    """How a file was understood: its format, the column for each role, and which way its edges run."""
    facts = {
        "format": table.format,
        "columns": ", ".join(f"{role} = {column}" for role, column in table.columns.items()),
        "unused columns": _some(table.unused),
    }
    if "directed" in table.rows:
        directed = table.rows.groupby("type")["directed"].agg(["any", "all"])
        ways = directed["any"].map({False: "undirected", True: "partly directed"})
        ways = ways.mask(directed["all"], "directed from source to target")
        facts["direction"] = "; ".join(
            way if list(directed.index) == [""] else f"{way}: {_some([t or 'no type' for t in types.index])}"
            for way, types in ways.groupby(ways)
        )
    return [f"{subject}: {fact}" for subject, fact in facts.items() if fact]


def _some(names: Sequence[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
