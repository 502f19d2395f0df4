"""What each source holds, how the sources join and what the study lacks, as text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.loaders.spec import Subject
from geneloom.sources.registry import CLASSES


def describe(account: Mapping[str, Any]) -> str:
    """The content of sources.json, for a person to read."""
    lines = []
    for name, source in account["sources"].items():
        lines.append(f"{name} ({source['kind']}): {source['read']:,} read, {source['kept']:,} kept")
        lines += [f"    {fact}" for fact in source["reading"]]
        lines += [f"    dropped {count:,}: {reason}" for reason, count in source["dropped"].items() if count]
        if source["genes"]:
            joins = ", ".join(f"{other} {count:,}" for other, count in source["joins"].items() if count)
            matched = f"{source['genes']:,} genes, {source['matched']:,} also in other sources"
            lines.append(f"    {matched}: {joins}" if joins else f"    {matched}")
        lines += [f"    note: {note}" for note in source["notes"]]
    genes = ", ".join(f"{species} {count:,}" for species, count in account["genes"].items())
    return "\n".join(
        [*lines, f"genes: {genes or 'none'}", f"layers: {', '.join(account['layers']) or 'none'}"]
    )


def lacking(config: Config) -> list[str]:
    """A line for each kind of evidence that the study has no source of, with where it is published."""
    present = {source.kind for source in config.sources.values()}
    if any(source.subject is Subject.PROTEINS for source in config.sources.values()):
        present.add("homologs")
    if config.species[config.target].position:
        present.add("positions")
    return [
        f"    {kind}: {declared.published_by}"
        for kind, declared in CLASSES.items()
        if declared.published_by and kind not in present
    ]


def require_layer(config: Config, account: Mapping[str, Any]) -> None:
    """Refuse a study that links no genes, unless it is one of expression inference."""
    if not (account["layers"] or config.layers or config.expression):
        reason = "No source links genes to each other, so no layer would result. Add one of these kinds:"
        raise StudyError("\n".join([reason, *lacking(config)]))
