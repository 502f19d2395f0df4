"""Finding a source's files: in the data folder, else in the download cache, else at their address."""

from __future__ import annotations

import glob
import os
from fnmatch import fnmatch
from pathlib import Path

from geneloom.errors import InputError, suggest
from geneloom.loaders.spec import BaseSource, Download
from geneloom.progress import say


def files_of(source: BaseSource, data: Path) -> list[Path]:
    """Every file that a source reads, fetched if need be."""
    return locate(source, data) + sheets_of(source, data)


def locate(source: BaseSource, data: Path) -> list[Path]:
    """The files that a source's `path` names."""
    downloads = dict(source.downloads)
    if source.url and source.sha256:
        downloads[str(source.path)] = Download(url=source.url, sha256=source.sha256)
    return _expand(source.path, data, downloads)


def sheets_of(source: BaseSource, data: Path) -> list[Path]:
    """A source's sample sheets, if it has any."""
    return _expand(source.side_paths, data, source.downloads) if source.side_paths else []


def _expand(patterns: str | list[str], data: Path, downloads: dict[str, Download]) -> list[Path]:
    found: dict[str, Path] = {}
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        # A name may hold brackets, so it is tried as it stands before it is tried as a pattern.
        literal = (data / pattern).is_file()
        local = [pattern] if literal else glob.glob(pattern, root_dir=data, recursive=True)  # noqa: PTH207
        files = {Path(name).as_posix(): data / name for name in local if (data / name).is_file()}
        for name, download in downloads.items():
            if name == pattern or fnmatch(name, pattern):
                files[Path(name).as_posix()] = (
                    data / name if (data / name).is_file() else _fetch(name, download)
                )
        if not files:
            raise _missing(data / pattern)
        found |= sorted(files.items())
    if not found:
        raise InputError("A source has an empty list of paths. Name at least one file.")
    return list(found.values())


def _missing(path: Path) -> InputError:
    if path.is_dir():
        return InputError(f"{path} is a folder. Name a file, or its files with a pattern: {path.name}/*.tsv")
    neighbours = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    return InputError(
        f"{path} does not exist.{suggest(path.name, neighbours)} Correct the source's path, "
        "or give --data the folder that the study's paths start from."
    )


def cache_folder() -> Path:
    """Where downloads, and results that many studies share, are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("GENELOOM_CACHE") or user_cache_path("geneloom", appauthor=False)).expanduser()


def _fetch(name: str, download: Download) -> Path:
    path = cache_folder() / "downloads" / download.sha256.lower() / Path(name).name
    if path.is_file():
        return path

    import pooch

    say(f"Fetching {download.url}")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(download.url, f"sha256:{download.sha256.lower()}", path.name, path.parent)
    except OSError as error:
        raise InputError(
            f"{name} is not in the data folder, and {download.url} could not be fetched ({error}). "
            "Give --data the folder that holds it, or check the address and the connection."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{download.url} does not have the SHA-256 that the study gives for {name}: the file has "
            "changed, or the server sent an error page. Put the file in the data folder, or correct sha256."
        ) from error
    return path
