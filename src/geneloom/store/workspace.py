"""The output folder of a study: who owns it, what has been done in it, and its database."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.files import read_json, write_json
from geneloom.progress import say
from geneloom.store.peak_memory import peak_memory

if TYPE_CHECKING:
    from geneloom.graph.database import Database

RECORD = "run.json"
MARK = ".geneloom"
LOCK = ".geneloom.lock"
LIBRARIES = ("geneloom", "neo4j", "numpy", "scipy", "pandas", "numba", "scikit-learn", "lightgbm", "torch")


def file_hash(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(out: Path, hashes: Mapping[str, str]) -> Path | None:
    """The first of some files in `out` that is missing, or does not have its hash."""
    files = {out / name: digest for name, digest in hashes.items()}
    return next((file for file in files if not file.is_file() or file_hash(file) != files[file]), None)


def key_of(*parts: Any) -> str:
    """A short stand-in for settings and hashes, which changes when any of them does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def read_record(out: Path) -> dict[str, Any]:
    """What run.json says of the study in an output folder."""
    if not (out / MARK).is_file() or not (out / RECORD).is_file():
        raise StudyError(
            f"{out} holds no geneloom study. Give the folder that `geneloom run` wrote as --out."
        )
    return read_json(out / RECORD)


class Workspace:
    """A study at work in its output folder. `Workspace.open` makes one."""

    def __init__(self, config: Config, data: Path, out: Path, device: str, stack: ExitStack) -> None:
        self.config = config
        self.data = data
        self.out = out
        self.device = device
        self.record: dict[str, Any] = (
            read_record(out) if (out / RECORD).exists() else {"owner": uuid.uuid4().hex, "stages": {}}
        )
        self._connection = stack.enter_context(ExitStack())
        self._inputs: dict[Path, str] = {}
        self._checked: set[str] = set()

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
                if leftover.is_file():
                    leftover.unlink()
            workspace = cls(config, data, out, device, stack)
            versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
            workspace.note(
                name=config.name,
                seed=config.seed,
                simulated=config.simulated,
                versions=versions,
                study=config.model_dump(mode="json"),
            )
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

    @property
    def shared_server(self) -> str | None:
        """The address of the user's own server, if the study is to use one."""
        return os.environ.get("NEO4J_URI") or None

    def note(self, **facts: Any) -> None:
        """Add to run.json."""
        self.record |= facts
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

    @contextmanager
    def stage(self, name: str) -> Iterator[dict[str, Any]]:
        """Record the seconds and peak memory of a block in run.json, if it succeeds."""
        self.record["stages"].pop(name, None)
        self.note()
        entry: dict[str, Any] = {}
        start = time.perf_counter()
        with peak_memory() as peak:
            yield entry
        entry |= {"seconds": round(time.perf_counter() - start, 2), "peak_memory_mb": round(peak() / 1e6)}
        self.record["stages"][name] = entry
        self.note()
        say(f"{name}: done in {entry['seconds']:.1f} s")

    def is_current(self, name: str, key: str) -> bool:
        """Whether a stage was done for this key, and its files are as it left them."""
        entry = self.record["stages"].get(name, {})
        if entry.get("key") != key_of(key, self.record["versions"]["geneloom"]):
            return False
        if name not in self._checked:
            if file := damaged(self.out, entry["outputs"]):
                say(f"{name}: {file} is missing or damaged, so the stage runs again")
                del self.record["stages"][name]
                return False
            say(f"{name}: up to date")
            self._checked.add(name)
        return True

    def once(
        self, name: str, key: str, work: Callable[[], Iterable[Path]], again: bool = False
    ) -> dict[str, str]:
        """Do a stage unless it is current, and give the hash of each file that `work` says it wrote."""
        if again or not self.is_current(name, key):
            with self.stage(name) as entry:
                outputs = {path.relative_to(self.out).as_posix(): file_hash(path) for path in work()}
                entry |= {"key": key_of(key, self.record["versions"]["geneloom"]), "outputs": outputs}
            self._checked.add(name)
        hashes: dict[str, str] = self.record["stages"][name]["outputs"]
        return hashes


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
