"""A file's text, whether it is plain, compressed, a workbook or Parquet."""

from __future__ import annotations

import bz2
import csv
import datetime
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

from geneloom.errors import InputError, suggest
from geneloom.progress import say

BLOCK = 1 << 23
MAX_LINE = 1 << 26
"""Characters in a line; a row of a million samples has a quarter as many."""
MAX_TEXT = 1 << 31
"""Characters in a file that is read whole. Networks and citations are read in blocks, without a limit."""

PARQUET, HDF5 = b"PAR1", b"\x89HDF"
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_WEB_PAGE = re.compile(r"\s*<(!doctype|html|head|body|\?xml|!--|title|h1)", re.IGNORECASE)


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
            if start.startswith(_ZIP):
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


def read_blocks(path: Path, sheet: str | None = None) -> Iterator[str]:
    """The text in blocks of whole lines. A workbook or a Parquet table comes as tab-separated text."""
    with open_bytes(path) as stream:
        start = _peek(stream)
        if start.startswith((_ZIP, _XLS)):
            blocks = iter([_workbook_text(path, stream, sheet)])
        elif start.startswith(PARQUET):
            blocks = _parquet_text(path, stream)
        else:
            blocks = _decode(path, stream)
        first = next(blocks, "")
        if not first.strip():
            raise InputError(f"{path} is empty. Download or export it again.")
        if _WEB_PAGE.match(first):
            raise InputError(
                f"{path} is a web page (HTML), probably an error page saved in place of the data. "
                "Download the raw file again."
            )
        if "\0" in first[:4096]:
            raise InputError(f"{path} is a binary file, not a table. Export it as TSV, CSV or xlsx.")
        yield first
        yield from blocks


def read_text(path: Path, sheet: str | None = None) -> str:
    """The whole text."""
    blocks, size = [], 0
    for block in read_blocks(path, sheet):
        blocks.append(block)
        size += len(block)
        if size >= MAX_TEXT:
            raise InputError(
                f"{path} holds over {MAX_TEXT >> 20} MB of text, the limit. Keep only the rows of the "
                "study's species, or save an expression matrix as Parquet."
            )
    return "".join(blocks)


def is_json(path: Path) -> bool:
    """Whether a file is JSON, by its name or its first character."""
    return ".json" in path.suffixes or bool(re.match(rb'(\xef\xbb\xbf)?\s*(\{|\[\s*[{["])', signature(path)))


def _decode(path: Path, stream: IO[bytes]) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(webencodings.IncrementalDecoder("utf-8", "strict"), translate=True)
    rest = ""
    try:
        chunk = stream.read(BLOCK)
        while following := stream.read(BLOCK):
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


def _workbook_text(path: Path, stream: IO[bytes], sheet: str | None) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(
                f"{path} has no sheet {sheet}, only {', '.join(book.sheet_names)}."
                f"{suggest(sheet, book.sheet_names)}"
            )
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False)
            for name in ([sheet] if sheet else book.sheet_names)
        ]
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again as xlsx.") from error
    largest = max(sheets, key=lambda candidate: candidate.height * candidate.width)
    if sum(candidate.height > 0 for candidate in sheets) > 1:
        say(f"{path} has several sheets. Reading the largest, {largest.name}; `sheet` chooses another.")
    text = io.StringIO()
    rows = ([_cell_text(cell) for cell in row] for row in largest.to_python())
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cell_text(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell.isoformat() if isinstance(cell, datetime.date) else cell


def _parquet_text(path: Path, stream: IO[bytes]) -> Iterator[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        for number, batch in enumerate(pq.ParquetFile(stream).iter_batches()):
            frame = batch.to_pandas(integer_object_nulls=True)
            yield frame.to_csv(sep="\t", header=not number, index=any(frame.index.names), lineterminator="\n")
    except pa.ArrowException as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Download or copy it again.") from error
