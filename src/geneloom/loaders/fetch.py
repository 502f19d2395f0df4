"""Finding a source's files: in the data folder, else in the download cache, else at their address."""

from __future__ import annotations

import glob
import gzip
import hashlib
import zlib
from collections import Counter
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from geneloom.downloads import cache_folder, download
from geneloom.errors import InputError, suggest
from geneloom.loaders.spec import BaseSource, Download
from geneloom.progress import say


def files_of(source: BaseSource, data: Path) -> list[Path]:
    """Every file that a source reads, fetched if need be."""
    return locate(source, data) + sheets_of(source, data)


def locate(source: BaseSource, data: Path) -> list[Path]:
    """The files that a source's `path` names."""
    if source.unpinned:
        return [_any_version(str(source.path), str(source.url), data)]
    downloads = dict(source.downloads)
    if source.url and source.sha256:
        downloads[str(source.path)] = Download(url=source.url, sha256=source.sha256)
    patterns = [*_listed(source.path), *_listed(source.side_paths or [])]
    for name in downloads:
        if not any(_matches(name, pattern) for pattern in patterns):
            raise InputError(f"downloads has {name}, which the source's path does not name. Correct either.")
    return source.given_files(source.path) or _expand(source.path, data, downloads)


def sheets_of(source: BaseSource, data: Path) -> list[Path]:
    """A source's sample sheets, if it has any."""
    patterns = _listed(source.side_paths or [])
    given = [file for pattern in patterns for file in source.given_files(pattern)]
    named = [pattern for pattern in patterns if not source.given_files(pattern)]
    return given + (_expand(named, data, source.downloads) if named else [])


def _listed(patterns: str | list[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else patterns


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatch(name, pattern)


def _expand(patterns: str | list[str], data: Path, downloads: dict[str, Download]) -> list[Path]:
    found: dict[str, Path] = {}
    namesakes = Counter(Path(name).name for name in downloads)
    for pattern in _listed(patterns):
        files = _local(pattern, data)
        for name, wanted in downloads.items():
            if _matches(name, pattern):
                with_folder = namesakes[Path(name).name] > 1
                files[Path(name).as_posix()] = _checked(data, name, wanted, with_folder)
        if not files:
            raise _missing(data / pattern)
        found |= sorted(files.items())
    if not found:
        raise InputError("A source has an empty list of paths. Name at least one file.")
    return list(found.values())


def _local(pattern: str, data: Path) -> dict[str, Path]:
    # A name may hold brackets, so it is tried as it stands before it is tried as a pattern.
    literal = (data / pattern).is_file()
    names = [pattern] if literal else glob.glob(pattern, root_dir=data, recursive=True)  # noqa: PTH207
    return {Path(name).as_posix(): data / name for name in names if (data / name).is_file()}


def _any_version(pattern: str, url: str, data: Path) -> Path:
    """The user's own copy or else the maker's, which is fetched once and then kept."""
    if local := _local(pattern, data):
        return max(sorted(local.values()), key=lambda file: file.stat().st_size)
    cached = cache_folder() / "downloads" / hashlib.sha256(url.encode()).hexdigest() / Path(url).name
    if not cached.is_file():
        say(f"Fetching {url}")
        try:
            download(url, None, cached)
        except OSError as error:
            raise InputError(
                f"No file matches {data / pattern}, and {url} could not be fetched ({error}). "
                "Save a copy under such a name, or check the address and the connection."
            ) from error
    return cached


def _missing(path: Path) -> InputError:
    if path.is_dir():
        return InputError(f"{path} is a folder. Name a file, or its files with a pattern: {path.name}/*.tsv")
    neighbours = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    return InputError(
        f"{path} does not exist.{suggest(path.name, neighbours)} Correct the source's path, "
        "or give --data the folder that the study's paths start from."
    )


def _checked(data: Path, name: str, wanted: Download, with_folder: bool) -> Path:
    """The file with the study's hash. `with_folder` keeps the folder that names a sample: leaf/quant.sf."""
    local, sha256 = data / name, wanted.sha256.lower()
    if local.is_file():
        if not _has_hash(local, sha256):
            raise InputError(
                f"{local} does not have the SHA-256 that the study gives for it, so it is truncated or "
                "another version. Move it away to have it fetched, or correct the study's url and sha256."
            )
        return local

    folder = cache_folder() / "downloads" / sha256 / (Path(name).parent.name if with_folder else "")
    cached = folder / local.name
    if cached.is_file() and _has_hash(cached, sha256):
        return cached
    say(f"Fetching {wanted.url}")
    try:
        download(wanted.url, sha256, cached)
    except OSError as error:
        raise InputError(
            f"{name} is not in the data folder, and {wanted.url} could not be fetched ({error}). "
            "Give --data the folder that holds it, or check the address and the connection."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{wanted.url} does not have the SHA-256 that the study gives for {name}: the file has "
            "changed, or the server sent an error page. Put the file in the data folder, or correct sha256."
        ) from error
    return cached


def _has_hash(path: Path, sha256: str) -> bool:
    """Whether a file has this hash, as it is or, since users compress what they fetch, once gunzipped."""
    status = path.stat()
    return _fits(path, sha256, status.st_size, status.st_mtime_ns)


@cache
def _fits(path: Path, sha256: str, *_version: int) -> bool:
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
            return True
    try:
        with gzip.open(path) as unpacked:
            return hashlib.file_digest(unpacked, "sha256").hexdigest() == sha256
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
