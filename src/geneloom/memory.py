"""How much memory this process may use, which in a container or a cluster job is less than the machine's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def usable_bytes(root: Path = Path("/")) -> int:
    """The least of the machine's memory and the limits of Linux's control groups and of a Slurm job."""
    return min([psutil.virtual_memory().total, *_cgroup_limits(root), *_slurm_limits()])


def _cgroup_limits(root: Path) -> Iterator[int]:
    """The limit of this process's group and of each group above it, in version 2 or 1 of cgroups."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(encoding="utf-8").splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            mount, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                # A container may not see its group's folder, and "max" is no limit.
                with suppress(OSError, ValueError):
                    yield int((root / "sys/fs/cgroup" / mount / folder / name).read_bytes())


def _slurm_limits() -> Iterator[int]:
    """Slurm may enforce a limit without cgroups. It states megabytes, and 0 for all."""

    def number(name: str) -> int:
        text = os.environ.get(name, "")
        return int(text) if text.isdecimal() else 0

    for megabytes in number("SLURM_MEM_PER_NODE"), number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE"):
        if megabytes:
            yield megabytes * 2**20
