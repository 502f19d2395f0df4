"""Downloads, from a server of the test's own, and local files that a study gives a hash for."""

import functools
import gzip
import hashlib
import http.server
import subprocess
import sys
import threading

import pytest

from geneloom.errors import InputError
from geneloom.loaders.fetch import files_of
from geneloom.sources.network import NetworkSource

CONTENT = b"a b"


@pytest.fixture
def failures():
    """The server answers with each of these codes before it serves a file."""
    return []


@pytest.fixture
def download(write, tmp_path, monkeypatch, failures):
    """The address and hash of a small file, which is cached under ~/cache."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_error(failures.pop()) if failures else super().do_GET()

    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GENELOOM_CACHE", "~/cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
    handler = functools.partial(Handler, directory=write("served/edges.txt", CONTENT).parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/edges.txt"
        yield {"url": url, "sha256": hashlib.sha256(CONTENT).hexdigest()}
        server.shutdown()


def network(path="edges.txt", **settings):
    return NetworkSource(kind="network", path=path, **settings)


def test_a_download_is_tried_again_and_kept(tmp_path, download, failures):
    failures += [503, 503]
    [fetched] = files_of(network(**download), tmp_path)
    assert fetched.read_bytes() == CONTENT
    assert fetched.is_relative_to(tmp_path / "home/cache")
    (tmp_path / "served/edges.txt").unlink()
    assert files_of(network("*.txt", downloads={"edges.txt": download}), tmp_path) == [fetched]


def test_a_truncated_copy_in_the_cache_is_fetched_again(tmp_path, download):
    [fetched] = files_of(network(**download), tmp_path)
    fetched.write_bytes(CONTENT[:1])
    assert files_of(network(**download), tmp_path)[0].read_bytes() == CONTENT


def test_a_failed_download_names_its_cause(tmp_path, download):
    with pytest.raises(InputError, match="SHA-256"):
        files_of(network(**download | {"sha256": "0" * 64}), tmp_path)
    (tmp_path / "served/edges.txt").unlink()
    with pytest.raises(InputError, match=r"could not be fetched.*404"):
        files_of(network(**download), tmp_path)


def test_fetched_files_of_one_name_keep_the_folders_that_name_their_samples(tmp_path, download):
    source = network("*/quant.sf", downloads={"leaf/quant.sf": download, "root/quant.sf": download})
    assert [file.parent.name for file in files_of(source, tmp_path)] == ["leaf", "root"]


def test_a_local_file_must_have_the_hash_and_may_be_gzipped(write, tmp_path, download):
    for content in (CONTENT, gzip.compress(CONTENT)):
        local = write("edges.txt", content)
        assert files_of(network(**download), tmp_path) == [local]
    write("edges.txt", b"a")
    with pytest.raises(InputError, match=r"edges\.txt does not have the SHA-256"):
        files_of(network(**download), tmp_path)


def test_finding_files_does_not_import_pandas():
    code = "import sys, geneloom.loaders.fetch; print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_an_unpinned_source_takes_the_largest_local_version_or_else_fetches_one(tmp_path, write, download):
    with pytest.raises(ValueError, match="https://"):
        network("edges*.txt", url=download["url"], unpinned=True)
    secure = network("edges*.txt", url="https://example.org/edges.txt", unpinned=True)
    source = secure.model_copy(update={"url": download["url"]})
    [fetched] = files_of(source, tmp_path)
    assert fetched.read_bytes() == CONTENT
    newer = write("edges.2022.txt", b"a b\nb c")
    write("edges.2020.txt", CONTENT)
    assert files_of(source, tmp_path) == [newer]
