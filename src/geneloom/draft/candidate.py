"""A source that a draft study may get, with what was decided about it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.table import Table
from geneloom.sources.registry import Source


@dataclass(eq=False)
class Candidate:
    """One file, or the files of one experiment.

    Attributes:
        kind: Empty if it could not be told.
        settings: Its keys in the study file, but for `kind` and `path`.
        comments: What the study file says above it.
        table: Its rows, read with `settings`, unless it is left out.
    """

    files: list[Path]
    kind: str = ""
    name: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)
    table: Table | None = None

    @property
    def source(self) -> Source:
        paths = {"kind": self.kind, "path": list(map(str, self.files))}
        return TypeAdapter(Source).validate_python(paths | self.settings)

    def read(self, **settings: Any) -> Table:
        """Its rows, if it had these further settings."""
        trial = Candidate(self.files, self.kind, settings=self.settings | settings)
        sheets = [Path(sheet) for sheet in trial.settings.get("samples", ())]
        return trial.source.read(self.files, sheets, Resolver())

    def leave_out(self, reason: str) -> None:
        """The study file then has it as a comment."""
        self.table = None
        self.comments = [f"Left out. {reason}"]
