"""Sending joblib's work to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from geneloom.errors import StudyError

CONNECT_SECONDS = 10


@contextmanager
def scheduled(address: str | None) -> Iterator[None]:
    """Within the block, folds and grids run on the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError as error:
        raise StudyError("--scheduler needs Dask. Install geneloom with its `dask` extra.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise StudyError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
