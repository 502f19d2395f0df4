"""Gene lists that users paste or upload. Each gets a key, so that its results have an address."""

from __future__ import annotations

import base64
import hashlib
import tempfile
import threading
import zlib
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geneloom.errors import InputError

MAX_BYTES = 16 * 2**20
"""Of a request. DESeq2's table for a plant genome has about 4 MB."""

SUFFIXES = (".txt", ".tsv", ".csv", ".xlsx")
# About 1,000 genes. Two such keys fit in the 8 kB that proxies allow a request's first line.
_MAX_KEY = 3800
_KEPT_BYTES = 128 * 2**20
_KEPT = "kept"


class Uploads:
    """A short list is its own key, compressed, so its address works for good. Longer ones stay in memory."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, content: bytes, suffix: str = ".txt") -> str:
        """The key of a file's content."""
        packed = zlib.compress(content)
        key = base64.urlsafe_b64encode(packed).decode().rstrip("=")
        if len(key) > _MAX_KEY:
            key = _KEPT + hashlib.sha256(packed).hexdigest()[:32]
            with self._lock:
                self._kept[key] = packed
                self._kept.move_to_end(key)
                while sum(map(len, self._kept.values())) > _KEPT_BYTES:
                    self._kept.popitem(last=False)
        return key + (suffix if suffix in SUFFIXES else ".txt")

    def content(self, key: str) -> bytes:
        """What was added."""
        stem = key.partition(".")[0]
        if not is_lasting(key) and stem not in self._kept:
            raise InputError(
                "This list was too long for its address, and the server no longer has it. Give it again."
            )
        try:
            unpacker = zlib.decompressobj()
            content = unpacker.decompress(
                self._kept.get(stem) or base64.urlsafe_b64decode(stem + "=="), MAX_BYTES
            )
        except (ValueError, zlib.error):
            content = b""
        if not unpacker.eof:
            raise InputError("The list in this address is damaged, or was cut short. Give it again.")
        return content

    @contextmanager
    def file(self, key: str | None, name: str) -> Iterator[Path | None]:
        """The content as a temporary file, so that it is read just as the command line would read it."""
        if not key:
            yield None
            return
        suffix = next((suffix for suffix in SUFFIXES if key.endswith(suffix)), ".txt")
        with tempfile.TemporaryDirectory(prefix="geneloom-") as folder:
            path = Path(folder, name + suffix)
            path.write_bytes(self.content(key))
            try:
                yield path
            except InputError as error:
                raise InputError(str(error).replace(str(path), f"The {name}")) from error


def is_lasting(key: str) -> bool:
    """Whether a key still works once the server is started again."""
    return not key.startswith(_KEPT)
