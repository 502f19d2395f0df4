"""Progress goes to the logger "geneloom", and doubts about a result are raised as warnings."""

import logging
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from geneloom.errors import GeneloomWarning

Item = TypeVar("Item")

LOG_SECONDS = 10
"""How often a slow loop writes a line where it cannot draw a bar."""


class _StderrHandler(logging.Handler):
    """Writes to stderr, above any bar, unless the program's own logging already writes to the console."""

    def emit(self, record: logging.LogRecord) -> None:
        consoles = (sys.stderr, sys.stdout)
        if logger.propagate and any(getattr(h, "stream", None) in consoles for h in logging.root.handlers):
            return
        if sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.write(self.format(record), sys.stderr)
        else:
            print(self.format(record), file=sys.stderr, flush=True)


logger = logging.getLogger("geneloom")
logger.addHandler(_StderrHandler())
if logger.level == logging.NOTSET:
    logger.setLevel(logging.INFO)


def say(message: str) -> None:
    """Tell the user what is happening."""
    logger.info(message)


def warn(message: str) -> None:
    """Tell the user that a result may not be what they take it for."""
    warnings.warn(message, GeneloomWarning, stacklevel=2)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar for a loop once it proves slow; a log or a notebook gets a line now and then."""
    if not sys.stderr.isatty() or not logger.isEnabledFor(logging.INFO):
        return _logged(items, description, len(items) if isinstance(items, Sized) else total)
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=2.0)


def _logged(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    due = time.monotonic() + LOG_SECONDS
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() >= due:
            say(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))
            due = time.monotonic() + LOG_SECONDS
