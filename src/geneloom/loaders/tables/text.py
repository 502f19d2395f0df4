"""A file's bytes and text, whether it is plain or compressed."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import webencodings

from geneloom.errors import InputError

BLOCK = 1 << 23
MAX_LINE = 1 << 26
"""Characters in a line; a row of a million samples has a quarter as many."""
MAX_TEXT = 1 << 31
"""Characters in a file that is read whole. Networks and citations are read in blocks, without a limit."""

PARQUET, HDF5 = b"PAR1", b"\x89HDF"
ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_NO_DATA = re.compile(r"(?i)\s*<(!doctype|html|head|body|\?xml|!--|title|h1)|version https://git-lfs")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The content of a file, out of its archive if it is in one."""
    try:
        with ExitStack() as opened:
            stream: IO[bytes] = opened.enter_context(path.open("rb"))
            start = _peek(stream)
            for magic, decompressor in _DECOMPRESSORS.items():
                if start.startswith(magic):
                    stream = opened.enter_context(decompressor(stream))
            if start.startswith(ZIP):
                archive = opened.enter_context(zipfile.ZipFile(stream))
                if not {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
                    stream = opened.enter_context(archive.open(_only_member(path, archive)))
                stream.seek(0)
            yield stream
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Download or copy it again.") from error


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [item for item in archive.infolist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", item.filename)]
    if len(members) != 1:
        raise InputError(f"{path} holds {len(members)} files. Unpack it, and name the one to read.")
    if members[0].flag_bits & 1:
        raise InputError(f"{path} is encrypted. Unpack it with its password first.")
    return members[0]


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.read(32)
    stream.seek(0)
    return start


def signature(path: Path) -> bytes:
    """The first bytes of the content, which tell binary formats apart."""
    with open_bytes(path) as stream:
        return _peek(stream)


def is_named(path: Path, *suffixes: str) -> bool:
    """Whether a file, or the file in a zip, has one of these suffixes anywhere in its name."""
    with open_bytes(path) as stream:
        names = f"{path.name} {stream.name if isinstance(stream, zipfile.ZipExtFile) else ''}".lower()
    return any(re.search(rf"{re.escape(suffix)}\b", names) for suffix in suffixes)


def read_blocks(path: Path, size: int | None = None) -> Iterator[str]:
    """The text in blocks of whole lines, from about `size` bytes each."""
    with open_bytes(path) as stream:
        blocks = _decode(path, stream, size or BLOCK)
        first = next(blocks, "")
        if not first.strip():
            raise InputError(f"{path} is empty. Download or export it again.")
        if _NO_DATA.match(first):
            raise InputError(
                f"{path} is a web page (HTML), XML or a Git LFS pointer, probably saved in place of the "
                "data. Download the raw file again."
            )
        if "\0" in first:
            raise InputError(f"{path} holds binary data, not only text. Export it as TSV, CSV or xlsx.")
        yield first
        yield from blocks


def read_text(path: Path) -> str:
    """The whole text."""
    blocks, size = [], 0
    for block in read_blocks(path):
        blocks.append(block)
        size += len(block)
        if size >= MAX_TEXT:
            raise InputError(
                f"{path} holds over {MAX_TEXT >> 20} MB of text, the limit. Keep only the rows of the "
                "study's species, or save an expression matrix as Parquet."
            )
    return "".join(blocks)


def _decode(path: Path, stream: IO[bytes], size: int) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(webencodings.IncrementalDecoder("utf-8", "strict"), translate=True)
    rest = ""
    try:
        chunk = stream.read(size)
        while following := stream.read(size):
            whole, newline, rest = (rest + decoder.decode(chunk)).rpartition("\n")
            if len(rest) > MAX_LINE:
                raise InputError(f"{path} has a line of over {MAX_LINE >> 20} MB, the limit. Is it a table?")
            if newline:
                yield whole + newline
            chunk = following
        yield rest + decoder.decode(chunk, final=True)
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(
            f"{path} is not UTF-8 text (near {near!r}). Save it as UTF-8, or as xlsx."
        ) from error
