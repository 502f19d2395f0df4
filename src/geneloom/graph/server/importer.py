"""Running Neo4j's offline importer for a study that has no database yet."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from geneloom.errors import DatabaseError
from geneloom.graph.server import keeper
from geneloom.graph.server.distribution import fetch_neo4j
from geneloom.graph.server.launch import SETTINGS, heap_options, java_command, memory_limit, write_settings
from geneloom.graph.server.local import Server
from geneloom.progress import say

_BRIEF_BYTES = 100_000_000
"""With files of this size, the import takes as long with Java's optimising compiler as without."""
_LOG_BYTES = 1024
"""More than the first entries of a new transaction log take."""


@contextmanager
def import_folder(server: Server) -> Iterator[Path]:
    """A temporary folder on the disk of the database. What a killed import left is removed first."""
    server.home.mkdir(exist_ok=True)
    for stale in server.home.glob("import-*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="import-", dir=server.home) as folder:
        yield Path(folder)


def import_database(server: Server, folder: Path, arguments: Sequence[str]) -> bool:
    """Build a database in `folder` and give it to the server whole; False if the server must write it."""
    jars, _ = fetch_neo4j()
    write_settings(folder, SETTINGS)
    command = [
        *java_command(jars, brief=sum(file.stat().st_size for file in folder.iterdir()) < _BRIEF_BYTES),
        *heap_options(),
        *("org.neo4j.cli.AdminTool", "database", "import", "full", "neo4j"),
        f"--max-off-heap-memory={memory_limit()}m",
        *arguments,
    ]
    home = {"NEO4J_HOME": str(folder), "NEO4J_CONF": str(folder)}
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **keeper.JAVA_ENVIRONMENT, **home},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode:
        if b"No space left" in done.stdout or keeper.disk_is_full(server.home):
            raise DatabaseError(server.disk_full)
        log = server.home / "import.log"
        log.write_bytes(done.stdout)
        say(f"Neo4j's importer failed, as {log} tells. The graph is written through the server instead.")
        return False
    _trim_logs(folder / "data" / "transactions" / "neo4j")
    return server.adopt(folder / "data")


def _trim_logs(folder: Path) -> None:
    """The importer pads its log with 256 MB of zeros whatever the settings, which would also hide writes."""
    for log in folder.iterdir():
        with log.open("r+b") as file:
            file.seek(_LOG_BYTES // 2)
            if not any(file.read(_LOG_BYTES * 8)):
                file.truncate(_LOG_BYTES)
