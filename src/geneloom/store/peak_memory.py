"""Peak memory of a stage, with Neo4j and worker processes counted."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

SAMPLE_SECONDS = 0.2


def _resident_bytes() -> int:
    this = psutil.Process()
    total = 0
    for process in (this, *this.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


@contextmanager
def peak_memory() -> Iterator[Callable[[], int]]:
    """Sample this process and its descendants; the function given tells the most bytes seen."""
    samples = [_resident_bytes()]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(SAMPLE_SECONDS):
            samples.append(_resident_bytes())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield lambda: max(samples)
    finally:
        done.set()
        watcher.join()
        samples.append(_resident_bytes())
