"""Runs side by side. A run is one choice of model and terms, with its scores, predictions and report.

Each is kept in OUT/runs/NAME. The files at the top of the folder are those of the current run, which is
the one last evaluated, and run.json names it.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from geneloom.errors import StudyError, suggest
from geneloom.files import replacing, write_json
from geneloom.store import names
from geneloom.store.keys import damaged, key_of
from geneloom.store.records import Provenance, Stage, read_provenance, read_record

RUN_STAGES = ("evaluate", "predict", "report")

_NAME_LENGTH = 48
"""What still fits in a column of `geneloom runs`."""


def run_name(model: str, terms: Sequence[str] | None = None, level: int | None = None) -> str:
    """What a run and its folder are called.

    >>> run_name("loom"), run_name("loom", level=2), run_name("svm", ["20.1", "GO:0006950"])
    ('loom', 'loom_level2', 'svm_20.1_GO-0006950')
    """
    if not terms:
        return f"{model}_level{level}" if level else model
    name = "_".join([model, *terms]).replace(":", "-")
    if len(name) <= _NAME_LENGTH and re.fullmatch(r"[A-Za-z0-9_.-]*[A-Za-z0-9]", name):
        return name
    return f"{model}_{len(terms)}-terms_{key_of(list(terms))[:6]}"


def current_run(record: Provenance) -> str | None:
    """The name of the run whose files are at the top of the folder, if there is one."""
    if "evaluate" not in record["stages"]:
        return None
    if "run" in record:
        return record["run"]
    # Release 0.2.0 did not name its run.
    settings, choice = record["study"]["function"], record.get("choice")
    model, terms = (choice["model"], choice["terms"]) if choice else (settings["model"], None)
    return run_name(model, terms or settings["terms"], settings["level"])


def run_folders(out: Path) -> dict[str, Path]:
    """The folder of each run by name, the current one first."""
    current = current_run(read_record(out))
    kept = {
        file.parent.name: file.parent for file in sorted(out.glob(f"{names.RUN_FOLDER}/*/{names.RECORD}"))
    }
    return {current: out} | {name: kept[name] for name in kept if name != current} if current else kept


def run_folder(out: Path, name: str | None) -> Path:
    """Where the files of a run are; by default the current run's. A model's name means its only run."""
    if name is None:
        return out
    folders = run_folders(out)
    of_model = [run for run in folders if run.startswith(f"{name}_")]
    if name not in folders and len(of_model) == 1:
        return folders[of_model[0]]
    if name not in folders:
        remedy = suggest(name, folders) or f" Its runs: {', '.join(folders) or 'none'}."
        raise StudyError(f"{out} has no run {name!r}.{remedy}")
    return folders[name]


def keep_current_run(out: Path, record: Provenance) -> None:
    """Make the current run's own folder hold what is at the top, so that the next run cannot replace it."""
    if (name := current_run(record)) is None:
        return
    folder = out / names.RUN_FOLDER / name
    stages = [record["stages"][stage] for stage in RUN_STAGES if stage in record["stages"]]
    files = [file for stage in stages for file in stage["outputs"]]
    replace_run_files(folder, [out / file for file in files if (out / file).is_file()])
    write_json(folder / names.RECORD, {**record, "run": name})


def kept_stages(folder: Path, key: str) -> dict[str, Stage]:
    """The stages of a kept run, if it was evaluated for this cache key and its files are whole."""
    if not (folder / names.RECORD).is_file():
        return {}
    recorded = read_provenance(folder)["stages"]
    stages = {name: recorded[name] for name in RUN_STAGES if name in recorded}
    if stages["evaluate"]["key"] != key or any(
        damaged(folder, stage["outputs"]) for stage in stages.values()
    ):
        return {}
    return stages


def replace_run_files(folder: Path, files: Iterable[Path]) -> None:
    """Put one run's files into a folder. Any other run's go first, so that the two are never mixed."""
    new = {file.name: file for file in files}
    for name in reversed(list(dict.fromkeys([*names.RUN_FILES, *new]))):
        if (folder / name).exists() and not (name in new and new[name].samefile(folder / name)):
            (folder / name).unlink()
    for name, file in new.items():
        if not (folder / name).exists():
            _share(file, folder / name)


def _share(file: Path, copy: Path) -> None:
    """A hard link takes no room. It is safe, since geneloom replaces files and never changes them."""
    with replacing(copy) as partial:
        try:
            os.link(file, partial)
        except OSError:
            shutil.copyfile(file, partial)
