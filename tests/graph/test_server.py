"""The life of a study's own server, with real processes. A boot is slow, so each serves several checks."""

import shutil
import socket
import stat
import subprocess
import sys

import psutil
import pytest
from click.testing import CliRunner

from geneloom.cli import main
from geneloom.errors import DatabaseError, StudyError
from geneloom.files import write_json
from geneloom.graph.database import connect
from geneloom.graph.server import launch
from geneloom.graph.server.keeper import ends_within, is_alive
from geneloom.graph.server.local import Server
from geneloom.store.workspace import take_folder

USER_OF_A_SERVER = """
import sys, pathlib
from geneloom.graph.server.local import Server
Server(pathlib.Path(sys.argv[1])).join()
print(flush=True)
sys.stdin.read()
"""


def another_user(out):
    """A process that uses the server of `out` until it is killed or its input is closed."""
    command = [sys.executable, "-c", USER_OF_A_SERVER, out]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def geneloom(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The folder of a stopped study whose graph holds one note."""
    out = tmp_path_factory.mktemp("stored") / "a stüdy: #1"
    take_folder(out, "stored")
    write_json(out / "run.json", {"name": "stored", "study": {"target": "moss"}})
    with connect(out) as database:
        database.write("CREATE (:Note {text: 'kept'})")
    return out


def notes(database):
    return [record[0] for record in database.read("MATCH (note:Note) RETURN note.text")]


def test_the_last_user_to_leave_stops_the_server(tmp_path, capsys):
    with connect(tmp_path) as first:
        run = first.server.running()
        with connect(tmp_path) as second:
            assert second.server.running() == run
        assert is_alive(run.pid)
    assert not is_alive(run.pid)
    assert not is_alive(run.keeper_pid)
    assert capsys.readouterr().err.count("Starting Neo4j") == 1


def test_killing_its_users_leaves_no_orphan(tmp_path):
    with another_user(tmp_path) as first, another_user(tmp_path) as second:
        run = Server(tmp_path).running()
        first.kill()
        assert not ends_within(run.pid, 1)
        second.kill()
        assert ends_within(run.pid, 60)
        assert ends_within(run.keeper_pid, 60)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a process of its parent's death")
def test_killing_the_keeper_too_leaves_no_orphan(tmp_path):
    with another_user(tmp_path) as user:
        run = Server(tmp_path).running()
        psutil.Process(run.keeper_pid).kill()
        user.kill()
        assert ends_within(run.pid, 60)


def test_a_copy_has_no_server_and_a_moved_study_loses_its_own(tmp_path):
    (tmp_path / "study").mkdir()
    with connect(tmp_path / "study") as database:
        run = database.server.running()
        (tmp_path / "copy" / "neo4j").mkdir(parents=True)
        shutil.copy(database.server.home / "server.json", tmp_path / "copy" / "neo4j")
        assert not Server(tmp_path / "copy").stop()
        assert is_alive(run.pid)
        (tmp_path / "study").rename(tmp_path / "moved")
        assert ends_within(run.pid, 60)


def test_a_server_that_another_computer_runs_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("geneloom.graph.server.local.HANDOVER_SECONDS", 0.1)
    with connect(tmp_path) as database:
        run = database.server.running()
        with monkeypatch.context() as elsewhere:
            elsewhere.setattr(Server, "running", lambda _: None)
            with pytest.raises(DatabaseError, match="another computer"), connect(tmp_path):
                pass
        assert not ends_within(run.pid, 0.5)


def test_a_killed_server_is_explained_and_a_copy_without_its_password_opens(stored, tmp_path):
    out = shutil.copytree(stored, tmp_path / "copy", ignore=shutil.ignore_patterns("password"))
    with connect(out) as database:
        assert notes(database) == ["kept"]
        run = database.server.running()
        psutil.Process(run.pid).kill()
        assert ends_within(run.pid, 60)
        with pytest.raises(DatabaseError, match=r"stopped while it was in use.*run the command again"):
            notes(database)


def test_db_commands_and_a_port_taken_during_the_start(stored, monkeypatch):
    assert geneloom("db", "status", "--out", stored).stdout == "Neo4j is stopped.\n"
    server = Server(stored)
    server.password_file.chmod(0o644)
    with socket.create_server((launch.HOST, 0)) as taken:
        choices = iter([[taken.getsockname()[1], *launch.free_ports([0])], launch.free_ports([0, 0])])
        monkeypatch.setattr("geneloom.graph.server.local.free_ports", lambda _: next(choices))
        started = geneloom("db", "start", "--out", stored)
    try:
        with connect(stored) as database:
            assert notes(database) == ["kept"]
        assert started.stdout == geneloom("db", "status", "--out", stored).stdout
        assert database.uri in started.stdout
        assert str(server.password_file) in started.stdout
        assert server.password_file.read_text().strip() not in started.output
        assert stat.S_IMODE(server.password_file.stat().st_mode) == 0o600

        opened = []
        monkeypatch.setattr("webbrowser.open", opened.append)
        assert geneloom("browse", "--out", stored).exit_code == 0
        assert opened[0].startswith(database.browser_url)
    finally:
        stopped = geneloom("db", "stop", "--out", stored)
    assert stopped.stdout == "Neo4j has stopped.\n"
    assert server.running() is None


def test_ports_are_kept_unless_taken():
    with socket.create_server((launch.HOST, 0)) as taken:
        port, free = taken.getsockname()[1], launch.free_ports([0])[0]
        kept, replaced = launch.free_ports([free, port])
    assert kept == free
    assert replaced not in (port, free, 0)


def test_nothing_is_written_outside_a_study(tmp_path):
    with pytest.raises(StudyError, match="not a folder"), connect(tmp_path / "absent"):
        pass
    for command in (["db", "start"], ["browse"]):
        assert "holds no geneloom study" in geneloom(*command, "--out", tmp_path).stderr
    assert geneloom("db", "stop", "--out", tmp_path).stdout == "Neo4j was not running.\n"
    assert not list(tmp_path.iterdir())


def test_the_memory_limit_can_be_named(monkeypatch):
    monkeypatch.setenv("GENELOOM_NEO4J_MEMORY_GB", "8")
    assert launch.memory_limit() == 4096
    monkeypatch.setenv("GENELOOM_NEO4J_MEMORY_GB", "8g")
    with pytest.raises(DatabaseError, match="whole number"):
        launch.memory_limit()


def test_a_damaged_database_is_called_so(stored, tmp_path):
    out = shutil.copytree(stored, tmp_path / "copy")
    (out / "neo4j/data/databases/neo4j/neostore").write_bytes(b"x" * 8192)
    with connect(out) as database, pytest.raises(DatabaseError, match=r"damaged.*run the study again"):
        notes(database)
