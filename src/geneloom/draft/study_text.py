"""The study file for a folder, with a comment for each decision that its user should check."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from geneloom.draft.arrange import TARGET, Patterns, arrange
from geneloom.draft.candidate import Candidate
from geneloom.draft.survey import survey
from geneloom.errors import InputError
from geneloom.progress import say

WIDTH = 110


class Draft(NamedTuple):
    """The text of a study file, and for each source or file a line on what became of it."""

    text: str
    summary: list[str]


def draft_study(folders: Sequence[Path], home: Path) -> Draft:
    """Recognise the files in some folders, for a study file that will lie in the folder `home`."""
    folders = [folder.resolve() for folder in folders]
    candidates = survey(folders)
    say("Joining the files")
    patterns = arrange(candidates)
    used = [own for own in candidates if own.table is not None]
    if not used:
        reasons = [f"{own.files[0].name}: {own.comments[-1]}" for own in candidates[:5]]
        opening = f"{folders[0]} has no file that can be a source. `geneloom init` writes a study to fill in."
        raise InputError("\n".join([opening, *reasons]))

    lines = [f"name = {_toml(folders[0].name or 'my study')}", f'target = "{TARGET}"', ""]
    lines += _species(patterns)
    summary = []
    for own in [*used, *(own for own in candidates if own not in used)]:
        lines += _source(own, home.resolve())
        files = own.files[0].name + (f" and {len(own.files) - 1} more" if len(own.files) > 1 else "")
        summary.append(f"{files}: {own.kind if own in used else 'left out; the study file says why'}")
    return Draft("\n".join(lines), summary)


def _species(patterns: Patterns) -> Iterator[str]:
    for species, pattern in patterns.items():
        if species == TARGET and len(patterns) > 1:
            yield from _comment(
                "The files are of several species. This one is taken for the target, whose genes get "
                "predictions. If it is not, change `target` and each source's `species`."
            )
        yield f"[species.{species}]"
        if pattern:
            yield from _comment("Worked out from the IDs that the files share. Other IDs are no genes.")
            if "|" in pattern:
                yield from _comment("If its series are two gene models of one genome, keep only one of them.")
            yield f"pattern = {_toml(pattern)}"
        else:
            yield from _comment("The IDs form no numbered series, so there is no `pattern`: each is a gene.")
        yield ""


def _source(own: Candidate, home: Path) -> Iterator[str]:
    def shown(files: Sequence[Path | str]) -> str | list[str]:
        paths = [Path(file) for file in files]
        texts = [(path.relative_to(home) if path.is_relative_to(home) else path).as_posix() for path in paths]
        return texts if len(texts) > 1 else texts[0]

    keys = {"kind": own.kind, "path": shown(own.files), **own.settings}
    if "samples" in keys:
        keys["samples"] = shown(own.settings["samples"])
    for comment in own.comments:
        yield from _comment(comment)
    text = "\n".join([f"[sources.{own.name}]", *(f"{key} = {_toml(value)}" for key, value in keys.items())])
    yield text if own.table is not None else textwrap.indent(text, "# ")
    yield ""


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    lines = textwrap.wrap(printable, WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def _toml(value: Any) -> str:
    r"""
    >>> print(_toml(r"g\d+"), _toml(["it's", "b"]))
    'g\d+' ["it's", "b"]
    """
    if isinstance(value, str) and "\\" in value and "'" not in value:
        return f"'{value}'"
    text = json.dumps(value, ensure_ascii=False)
    if isinstance(value, list) and len(text) > WIDTH:
        return "".join(["[\n", *(f"    {_toml(item)},\n" for item in value), "]"])
    return text
