"""Reference species from the catalogue, references.toml: `geneloom init --reference`."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from geneloom.errors import StudyError, suggest


def proteins_study(fasta: Path | None, folder: Path) -> str:
    """The text of a study of one organism's proteins, for a study file in `folder`."""
    name = re.sub(r"\W+", "_", fasta.name.partition(".")[0]).strip("_") if fasta else ""
    path = Path(os.path.relpath(fasta, folder)).as_posix() if fasta else "proteins.fasta"
    # A species of the same name as a reference would be taken for it.
    species = name if name and name.isascii() and name not in _catalogue()["species"] else "organism"
    return (
        f'[species.{species}]\n\n[sources.proteins]\nkind = "proteins"\n'
        f"path = {json.dumps(path, ensure_ascii=False)}\n"
    )


def with_references(text: str, references: Sequence[str]) -> str:
    """A study file's text with these species and their sources added, and GO unless it has an ontology."""
    catalogue = _catalogue()
    known = catalogue["species"]
    study = tomllib.loads(text)
    species, sources = study.get("species", {}), study.get("sources", {})
    additions = [] if any(s.get("kind") == "ontology" for s in sources.values()) else [catalogue["ontology"]]
    for name in dict.fromkeys(name.lower() for name in references):
        if name not in known:
            raise StudyError(
                f"There is no reference {name}.{suggest(name, known)} There are {', '.join(known)}."
            )
        if name in species:
            raise StudyError(
                f"The study has a species {name} already. Rename it, or choose another reference."
            )
        additions.append(known[name])
    for name in sources.keys() & tomllib.loads("\n".join(additions))["sources"].keys():
        raise StudyError(f"The study has a source {name}, and so has the reference. Rename the study's.")
    # With a second species, the target has to be named.
    target = f"target = {json.dumps(next(iter(species)))}\n\n" if species and "target" not in study else ""
    return "\n".join([target + text.rstrip("\n") + "\n", *additions])


def _catalogue() -> dict:
    return tomllib.loads(files(__package__).joinpath("references.toml").read_text(encoding="utf-8"))
