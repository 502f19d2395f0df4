"""Neo4j Community and its Browser as jars: fetched once per user, checked before every start.

Neo4j is GPL-3, so it is fetched and run as a process of its own, never bundled.
"""

import hashlib
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from geneloom import downloads
from geneloom.errors import DatabaseError
from geneloom.progress import say, track

NEO4J_VERSION = "5.26.30"
BROWSER_VERSION = "5.24.0"
JAR_LIST = Path(__file__).with_name("jars.txt")
"""One jar a line: its path in a Maven repository, and its SHA-256. scripts/list_jars.py writes it."""


def jar_folder() -> Path:
    """Where this user's jars are kept."""
    return downloads.cache_folder() / f"neo4j-{NEO4J_VERSION}"


def fetch_neo4j() -> tuple[Path, Path]:
    """The folder of the server's jars, and the Browser's jar, all of them whole."""
    folder = jar_folder()
    hashes = dict(line.split() for line in JAR_LIST.read_text(encoding="utf-8").splitlines())
    # Browser stays off the class path: the server is given a copy that holds our style and guide.
    browser = folder / f"neo4j-browser-{BROWSER_VERSION}.jar"
    places = {path: folder / "lib" / Path(path).name for path in hashes}
    places[next(path for path in hashes if path.endswith(browser.name))] = browser
    fetch({places[path]: (path, sha256) for path, sha256 in hashes.items()}, folder)
    return folder / "lib", browser


def fetch(jars: Mapping[Path, tuple[str, str]], folder: Path) -> None:
    """Download each jar that is missing or damaged; `jars` maps its place to its Maven path and SHA-256."""
    with ThreadPoolExecutor(8) as pool:
        whole = pool.map(_is_whole, jars, [sha256 for _, sha256 in jars.values()])
        wanted = [place for place, is_whole in zip(jars, whole, strict=True) if not is_whole]
        if not wanted:
            return
        if damaged := [place.name for place in wanted if place.exists()]:
            say(f"Damaged in {folder}: {', '.join(damaged)}.")
        say(f"Fetching {len(wanted)} of Neo4j's {len(jars)} files into {folder}, where they are kept.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "fetch.lock"):
                # pooch makes a missing folder in a way that is not safe for threads.
                for place in wanted:
                    place.parent.mkdir(exist_ok=True)
                fetched = pool.map(lambda place: _download(place, *jars[place]), wanted)
                for _ in track(fetched, "Neo4j", len(wanted)):
                    pass
        except OSError as error:
            raise DatabaseError(
                f"Cannot keep Neo4j in {folder}: {error}. Set GENELOOM_CACHE to a folder with 200 MB free."
            ) from error


def _is_whole(place: Path, sha256: str) -> bool:
    try:
        with place.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False


def _download(place: Path, path: str, sha256: str) -> None:
    import requests
    from jgo.constants import MAVEN_CENTRAL_URL

    repository = (os.environ.get("GENELOOM_MAVEN_MIRROR") or MAVEN_CENTRAL_URL).rstrip("/")
    # The address may hold a login, which the errors of requests would repeat.
    origin = f"{place.name} from {repository.rpartition('@')[2]}"
    remedy = "Check the network, or set GENELOOM_MAVEN_MIRROR to the address of a mirror of Maven Central."
    try:
        downloads.download(f"{repository}/{path}", sha256, place)
    except requests.RequestException as error:
        if isinstance(error, requests.exceptions.SSLError):
            remedy = "If your network has a certificate of its own, name its file in REQUESTS_CA_BUNDLE."
        cause = type(error).__name__
        if error.response is not None:
            cause = f"HTTP {error.response.status_code}"
            error.response.close()
        raise DatabaseError(f"Cannot fetch {origin} ({cause}). {remedy}") from None
    except ValueError:
        raise DatabaseError(f"{origin} has the wrong checksum. {remedy}") from None
