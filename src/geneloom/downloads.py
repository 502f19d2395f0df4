"""The user's cache folder, and checked downloads into it."""

import os
from pathlib import Path

RETRIES = 2
"""Further attempts after a failed or damaged download; pooch waits a second longer before each."""


def cache_folder() -> Path:
    """Where downloads, and results that many studies share, are kept."""
    from platformdirs import user_cache_path

    root = os.environ.get("GENELOOM_CACHE") or user_cache_path("geneloom", appauthor=False)
    return Path(root).expanduser().resolve()


def download(url: str, sha256: str | None, path: Path) -> None:
    """Make `path` the file of that hash, or of any, by fetching it unless it is there and whole.

    Raises:
        OSError: If it cannot be fetched or stored.
        ValueError: If what the server sends has another hash.
    """
    import pooch

    # An address may hold a login, which pooch would log.
    pooch.get_logger().setLevel("WARNING")
    registry = {path.name: sha256 and f"sha256:{sha256.lower()}"}
    files = pooch.Pooch(path.parent, "", registry=registry, urls={path.name: url}, retry_if_failed=RETRIES)
    files.fetch(path.name)
    # pooch leaves a file to its owner alone, and a cache may serve all users of a machine.
    path.chmod(0o644)
