import os
from pathlib import Path

import pytest

# Tests must never reach a server that the user has named for real work.
for _name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
    os.environ.pop(_name, None)


@pytest.fixture(scope="session")
def data():
    """The folder of real data files."""
    folder = os.environ.get("GENELOOM_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GENELOOM_DATA does not name the folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def _running_database(tmp_path_factory):
    from geneloom.graph.database import connect

    with connect(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def database(_running_database):
    """An empty graph on a real Neo4j that all tests share."""
    _running_database.write("MATCH (n) DETACH DELETE n")
    return _running_database


@pytest.fixture
def shared_server(database, monkeypatch):
    """`database`, which studies also take for the user's own server."""
    monkeypatch.setenv("NEO4J_URI", database.uri)
    monkeypatch.setenv("NEO4J_USERNAME", database.user)
    monkeypatch.setenv("NEO4J_PASSWORD", database.server.password_file.read_text().strip())
    return database


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The demo study, run to its report, with its own database left running. Do not change it."""
    from geneloom import Study
    from geneloom.graph.server.local import Server

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("NEO4J_URI", raising=False)
        study = Study.demo(tmp_path_factory.mktemp("finished"))
        server = Server(study.out)
        server.start()
        try:
            study.run()
        except BaseException:
            server.stop()
            raise
    yield study
    server.stop()
