"""One parallel map for folds, terms and grids, whose results do not depend on where they are computed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from geneloom.memory import usable_bytes
from geneloom.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each task holds its own working arrays, so memory grows with the number of workers.
MAX_WORKERS, _WORKING_BYTES = 6, 8 * 2**30


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], description: str, *, task_bytes: int = 1
) -> Iterator[Result]:
    """Yield `work(item)` for each item in order, from threads or from the joblib backend in force.

    Each task gets one BLAS and OpenMP thread, as the order of a sum depends on their number.
    Fewer tasks run at once if `task_bytes`, the memory that one needs, is large.

    >>> list(parallel_map(abs, [-1, 2], "signs"))
    [1, 2]
    """
    count = min(cpu_count(), MAX_WORKERS, max(min(_WORKING_BYTES, usable_bytes() // 2) // task_bytes, 1))
    workers = Parallel(count, prefer="threads", return_as="generator", batch_size=1)
    with threadpool_limits(1):
        yield from track(workers(delayed(_alone)(work, item) for item in items), description, len(items))


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Do `work` on a thread of its own while the block runs. Both get one BLAS thread, as in `parallel_map`.

    >>> with meanwhile(lambda: 1 + 1) as other:
    ...     pass
    >>> other.result()
    2
    """
    with threadpool_limits(1), ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        yield future
        future.result()


def _alone(work: Callable[[Item], Result], item: Item) -> Result:
    with threadpool_limits(1):
        return work(item)
