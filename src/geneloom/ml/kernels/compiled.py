"""How CPU kernels are compiled, and how they share the cores.

Kernels release the GIL and run on plain threads. Numba's own parallel loops would abort when two
threads enter them at once or after a fork, and joblib and Dask workers do both.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

Item = TypeVar("Item")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result beside the source or else in the user's cache folder."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither folder is writable.
        return numba.njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile into each kernel that calls it, with no reference counting of its arrays."""
    return numba.njit(forceinline=True, _nrt=False)(function)  # type: ignore[call-overload]


def on_all_cores(work: Callable[[Item], None], items: Sequence[Item], most: int | None = None) -> None:
    """Call `work` on each item, on NUMBA_NUM_THREADS threads or `most`; joblib lowers the former."""
    threads = min(numba.config.NUMBA_NUM_THREADS, most or len(items), len(items))  # type: ignore[attr-defined]
    waiting = deque(items)

    def drain() -> None:
        try:
            while True:
                try:
                    item = waiting.popleft()
                except IndexError:
                    return
                work(item)
        finally:
            waiting.clear()  # So that an error or Ctrl-C in one thread stops the others.

    # This thread works too, as waking a new one can take as long as a small job.
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:
        others = [pool.submit(drain) for _ in range(threads - 1)]
        drain()
    for other in others:
        other.result()


def spans(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into slices of at most `size`.

    >>> spans(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
