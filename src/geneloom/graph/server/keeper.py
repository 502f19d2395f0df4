"""The small process that runs Neo4j and stops it once nobody uses it, however its users ended.

Each user of a server has an empty file, its lease, in the scratch folder of that server's run. The file's
name starts with the user's process ID, so a lease lapses by itself when that process is killed.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

STAY = "stay.lease"
"""The lease that lasts until the server is told to stop."""

JAVA_ENVIRONMENT = {"LC_ALL": "C.UTF-8"}
"""Java cannot open a path with other letters than ASCII in the C locale."""

_PR_SET_PDEATHSIG = 1  # From <linux/prctl.h>.


def control(home: Path) -> FileLock:
    """The lock held to start, join, leave or stop the server of a home."""
    return FileLock(home / "control.lock")


def occupancy(home: Path) -> FileLock:
    """The lock that a keeper holds all its life, which shows even to other computers that share the disk."""
    return FileLock(home / "keeper.lock")


def is_alive(pid: int) -> bool:
    """Whether a process runs; one that has ended but that its parent has not collected does not."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def is_used(scratch: Path) -> bool:
    """Whether anybody still holds a lease."""
    leases = scratch.glob("*.lease")
    return any(lease.name == STAY or is_alive(int(lease.name.partition("-")[0])) for lease in leases)


def ends_within(pid: int, seconds: float) -> bool:
    """Wait for a process, which need not be a child, to end."""
    deadline = time.monotonic() + seconds
    while is_alive(pid):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def disk_is_full(home: Path) -> bool:
    """Whether the disk of a server's home has next to no room."""
    return home.exists() and shutil.disk_usage(home).free < 2**24


def end(home: Path, pid: int) -> None:
    """Stop a server: by asking, so that it saves its work, and by force if that takes too long."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.terminate()
        # A server that could not write never finishes stopping. Its next start replays what was committed.
        if not ends_within(pid, 2.0 if disk_is_full(home) else 120.0):
            process.kill()
            ends_within(pid, 10.0)


def _die_with_keeper() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def keep(home: Path, scratch: Path, command: list[str]) -> None:
    """Run the server, print its process ID, and stay until it has ended."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server = subprocess.Popen(
        command,
        cwd=home,
        stdout=sys.stderr,
        env={**os.environ, **JAVA_ENVIRONMENT},
        preexec_fn=_die_with_keeper if sys.platform == "linux" else None,
    )
    try:
        print(server.pid, flush=True)
        while server.poll() is None:
            if not scratch.exists():
                # The study was moved or deleted. An orderly stop would write to where it once was.
                server.kill()
            elif not is_used(scratch):
                with suppress(Timeout), control(home).acquire(timeout=0):
                    if not is_used(scratch):
                        end(home, server.pid)
            with suppress(subprocess.TimeoutExpired):
                server.wait(0.25)
    finally:
        if server.poll() is None:
            end(home, server.pid)
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    with occupancy(Path(sys.argv[1])):
        keep(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
