import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from geneloom.errors import DatabaseError
from geneloom.graph.server import distribution

CONTENT = b"the bytes of a jar"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The folder behind a local Maven mirror, which has one jar."""
    monkeypatch.setattr("geneloom.downloads.RETRIES", 0)
    folder = tmp_path / "mirror"
    (folder / "org").mkdir(parents=True)
    (folder / "org" / "a.jar").write_bytes(CONTENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GENELOOM_MAVEN_MIRROR", f"http://me:secret@127.0.0.1:{server.server_port}/")
        yield folder
        server.shutdown()


def fetch(cache):
    distribution.fetch({cache / "a.jar": ("org/a.jar", hashlib.sha256(CONTENT).hexdigest())}, cache)
    return cache / "a.jar"


def test_a_cached_jar_needs_no_mirror(mirror, tmp_path):
    fetch(tmp_path / "cache")
    (mirror / "org" / "a.jar").unlink()
    assert fetch(tmp_path / "cache").read_bytes() == CONTENT


def test_a_damaged_jar_is_fetched_again(mirror, tmp_path, capsys):
    fetch(tmp_path / "cache").write_bytes(CONTENT.upper())
    assert fetch(tmp_path / "cache").read_bytes() == CONTENT
    said = capsys.readouterr().err
    assert "Damaged" in said
    assert "secret" not in said


def test_a_wrong_download_is_not_kept(mirror, tmp_path):
    (mirror / "org" / "a.jar").write_bytes(b"something else")
    with pytest.raises(DatabaseError, match=r"a\.jar .* wrong checksum"):
        fetch(tmp_path / "cache")
    assert not (tmp_path / "cache" / "a.jar").exists()


def test_a_failed_download_names_the_remedy_and_not_the_login(mirror, tmp_path):
    (mirror / "org" / "a.jar").unlink()
    with pytest.raises(DatabaseError, match=r"HTTP 404.*GENELOOM_MAVEN_MIRROR") as raised:
        fetch(tmp_path / "cache")
    assert "secret" not in str(raised.value)


def test_an_unusable_cache_names_the_remedy(mirror, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DatabaseError, match="GENELOOM_CACHE"):
        fetch(tmp_path / "file" / "cache")


def test_the_jar_list_is_of_the_stated_versions():
    listed = distribution.JAR_LIST.read_text()
    assert f"/neo4j-{distribution.NEO4J_VERSION}.jar " in listed
    assert f"/neo4j-browser-{distribution.BROWSER_VERSION}.jar " in listed
