"""The output folder of a study: who owns it, what has been done in it, and its database."""

from __future__ import annotations

import os
import platform
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import filelock

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.files import write_json
from geneloom.progress import say
from geneloom.store.keys import damaged, file_hash, key_of
from geneloom.store.names import LOCK, MARK, RECORD, RUN_FOLDER, stored_name
from geneloom.store.peak_memory import peak_memory
from geneloom.store.records import Choice, Provenance, Stage, read_record
from geneloom.store.runs import RUN_STAGES, keep_current_run, kept_stages, replace_run_files, run_name
from geneloom.version import VERSION

if TYPE_CHECKING:
    from geneloom.graph.database import Database
    from geneloom.graph.server.local import Server

LIBRARIES = ("neo4j", "numpy", "scipy", "pandas", "numba", "scikit-learn", "lightgbm", "torch")
"""Those whose version can change a result."""
_WRITING_STAGES = ("load", "predict")
"""Each confirms that the graph is whole, and then writes to it."""


class Workspace:
    """A study at work in its output folder. `Workspace.open` makes one."""

    def __init__(self, config: Config, data: Path, out: Path, device: str, stack: ExitStack) -> None:
        self.config = config
        self.data = data
        self.out = out
        self.device = device
        self.versions = {"python": platform.python_version(), "geneloom": VERSION}
        self.versions |= {name: version(name) for name in LIBRARIES}
        self.record: Provenance = read_record(out) if (out / RECORD).exists() else {}
        self._connection = stack.enter_context(ExitStack())
        self._inputs: dict[Path, str] = {}
        self._checked: set[str] = set()
        self._graph_checked = False
        self.allow_shared_server = False
        """Whether the user lets the study into a server that holds other data."""

    @classmethod
    @contextmanager
    def open(cls, config: Config, data: Path, out: Path, device: str = "auto") -> Iterator[Workspace]:
        """Hold an output folder against other runs; a database started meanwhile is stopped on exit."""
        take_folder(out, config.name)
        with ExitStack() as stack:
            try:
                stack.enter_context(filelock.FileLock(out / LOCK, timeout=0))
            except filelock.Timeout:
                raise StudyError(
                    f"Another geneloom is at work in {out}. Wait for it, or give another --out."
                ) from None
            for leftover in (*out.glob(".partial-*"), *out.glob("*/.partial-*")):
                if leftover.is_dir():
                    shutil.rmtree(leftover)
                else:
                    leftover.unlink()
            workspace = cls(config, data, out, device, stack)
            if not workspace.record:
                workspace.record = {"owner": uuid.uuid4().hex, "stages": {}}
                workspace._note_study()
            elif "run" not in workspace.record:
                # Release 0.2.0 kept its one run at the top only.
                keep_current_run(out, workspace.record)
            yield workspace

    @cached_property
    def database(self) -> Database:
        """The study's database, which starts to boot on first use."""
        from geneloom.graph.database import connect

        return self._connection.enter_context(connect(self.out))

    def release_database(self) -> None:
        """Let the database stop and give back its memory; it starts again when it is next used."""
        self.__dict__.pop("database", None)
        self._connection.close()

    @cached_property
    def server(self) -> Server | None:
        """The study's own server, running or not; None if its graph is on the user's."""
        from geneloom.graph.database import own_server

        server = own_server(self.out)
        if server and os.environ.get("NEO4J_URI"):
            say("NEO4J_URI is set, but this folder keeps to its own database.")
        return server

    def note_whole_graph(self) -> None:
        """Record that the graph matches the files, so that it is not checked until someone writes to it."""
        self._graph_checked = True
        self.note(write_mark=self.server.write_mark() if self.server else None)

    @property
    def graph_is_unchanged(self) -> bool:
        """Whether nobody has written to the graph since then. The user's server is checked in each call."""
        if not self.server:
            return self._graph_checked
        mark = self.server.write_mark()
        return mark is not None and mark == self.record.get("write_mark")

    def note(self, **facts: Unpack[Provenance]) -> None:
        """Add to run.json."""
        self.record.update(facts)
        write_json(self.out / RECORD, self.record)

    def hash_inputs(self, paths: Iterable[Path]) -> list[str]:
        """The SHA-256 of each input file, which run.json keeps too."""
        paths = list(paths)
        if unseen := [path for path in paths if path not in self._inputs]:
            self._inputs |= {path: file_hash(path) for path in unseen}
            self.note(inputs={self._shown(path): digest for path, digest in self._inputs.items()})
        return [self._inputs[path] for path in paths]

    def _shown(self, path: Path) -> str:
        return path.relative_to(self.data).as_posix() if path.is_relative_to(self.data) else path.name

    def is_current(self, name: str, key: str, holds: Callable[[], bool] | None = None) -> bool:
        """Whether a stage was done for this cache key, and its files are as it left them.

        `holds` tells the same of what the stage made outside the folder's files, such as the graph.
        """
        entry = self.record["stages"].get(name)
        if not entry or entry["key"] != key_of(key, VERSION):
            return False
        if name not in self._checked and (file := damaged(self.out, entry["outputs"])):
            say(f"{name}: {file} is missing or damaged, so the stage runs again")
            del self.record["stages"][name]
            return False
        if holds and not holds():
            return False
        if name not in self._checked:
            say(f"{name}: up to date")
            self._checked.add(name)
        return True

    def once(
        self, name: str, key: str, work: Callable[[], Iterable[Path]], holds: Callable[[], bool] | None = None
    ) -> dict[str, str]:
        """Do a stage unless it is current, and give the hash of each file that `work` says it wrote."""
        if not self.is_current(name, key, holds):
            self.record["stages"].pop(name, None)
            self.note()
            self._finish(name, self._measured(key, work, self.out))
        return self.record["stages"][name]["outputs"]

    def switch_run(self, choice: Choice, key: str, work: Callable[[Path], Iterable[Path]]) -> dict[str, str]:
        """The evaluate stage: make a run the current one, and give the hash of each file of that stage.

        Unless the run is current or kept, `work` writes it into an empty folder. The files at the top are
        replaced only once that has succeeded, and the former run's predictions and report go with them.
        """
        settings, stages = self.config.function, self.record["stages"]
        name = run_name(choice["model"], choice["terms"] or settings.terms, settings.level)
        facts: Provenance = {"run": name, "choice": choice, "layers_key": key_of(stages["layers"]["outputs"])}
        folder = self.out / RUN_FOLDER / name

        def bring_to_top(source: Path, done: Iterable[Stage]) -> None:
            for stage in RUN_STAGES:
                stages.pop(stage, None)
            self.note(**facts)
            replace_run_files(self.out, [source / file for stage in done for file in stage["outputs"]])

        if self.is_current("evaluate", key) and self.record.get("run") == name:
            self._note_study()
        elif kept := kept_stages(folder, key_of(key, VERSION)):
            say(f"evaluate: up to date in {folder}")
            bring_to_top(folder, kept.values())
            if "predict" in kept:
                # The graph holds another run's predictions, so that stage must run again.
                kept["predict"]["key"] = None
            stages.update(kept)
            self._checked.add("evaluate")
            self._note_study()
        else:
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.out) as empty:
                entry = self._measured(key, partial(work, Path(empty)), Path(empty))
                bring_to_top(Path(empty), [entry])
            self._finish("evaluate", entry)
        return stages["evaluate"]["outputs"]

    def _measured(self, key: str, work: Callable[[], Iterable[Path]], folder: Path) -> Stage:
        start = time.perf_counter()
        with peak_memory() as peak:
            outputs = {stored_name(folder, path): file_hash(path) for path in work()}
        return {
            "key": key_of(key, VERSION),
            "outputs": outputs,
            "seconds": round(time.perf_counter() - start, 2),
            "peak_memory_mb": round(peak() / 1e6),
            "seed": self.config.seed,
            "versions": self.versions,
        }

    def _finish(self, name: str, entry: Stage) -> None:
        self.record["stages"][name] = entry
        self._checked.add(name)
        self._note_study()
        if name in _WRITING_STAGES:
            self.note_whole_graph()
        if name in RUN_STAGES:
            keep_current_run(self.out, self.record)
        say(f"{name}: done in {entry['seconds']:.1f} s")

    def _note_study(self) -> None:
        """Record the settings, now that a stage has used them."""
        config, evaluated = self.config, self.record["stages"].get("evaluate")
        self.note(
            name=config.name,
            simulated=config.simulated,
            study=config.model_dump(mode="json"),
            seed=evaluated["seed"] if evaluated else config.seed,
            versions=evaluated["versions"] if evaluated else self.versions,
        )


def take_folder(out: Path, study: str) -> None:
    """Mark an empty folder as geneloom's, or confirm that it is already this study's."""
    if out.exists() and not out.is_dir():
        raise StudyError(f"{out} is a file. Give a folder as --out.")
    if any(out.glob("*")) and not (out / MARK).is_file():
        raise StudyError(
            f"{out} is not empty, and geneloom did not make it. Give a new or empty folder as --out."
        )
    if (out / RECORD).exists() and (other := read_record(out)["name"]) != study:
        raise StudyError(
            f"{out} holds the study {other!r}, and this one is {study!r}. Give another --out or the old name."
        )
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()
