import shutil
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import yaml

from geneloom.errors import DatabaseError
from geneloom.graph.database import connect
from geneloom.graph.server.browser_files import content_policy
from geneloom.graph.server.distribution import NEO4J_VERSION
from geneloom.graph.server.launch import HOST, SETTINGS


def test_parameters_stay_text(database):
    text = "x'}) DETACH DELETE n // \"<b>\\"
    database.write("CREATE (:Note {text: $text})", {"text": text})
    assert database.read("MATCH (n:Note) RETURN n.text")[0][0] == text


@pytest.mark.parametrize("cypher", ["CREATE (:Note)", "CREATE USER other SET PASSWORD 'a long one'"])
def test_a_read_changes_nothing(database, cypher):
    with pytest.raises(DatabaseError, match="read-only"):
        database.read(cypher)
    assert not database.read("MATCH (n) RETURN n")


def test_a_failed_write_leaves_nothing(database):
    with pytest.raises(DatabaseError, match="by zero"):
        database.write("UNWIND [2, 1, 0] AS n CREATE (:Note {value: 1 / n})")
    assert not database.read("MATCH (n) RETURN n")


def test_an_empty_answer_has_its_columns_and_no_notification(database, capfd, caplog):
    answer = database.query("MATCH (n:Absent) RETURN n.id AS id, 1 AS one")
    assert (answer.keys, answer.records) == (["id", "one"], [])
    assert capfd.readouterr().err == caplog.text == ""


def test_threads_share_a_database(database):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: database.write("CREATE (:Note {n: $n})", {"n": n}), range(40)))
    assert database.read("MATCH (note:Note) RETURN sum(note.n)")[0][0] == sum(range(40))


def test_a_query_cannot_read_the_users_files(database, tmp_path):
    (tmp_path / "private.csv").write_text("private\n")
    with pytest.raises(DatabaseError, match="allow_csv_import_from_file_urls"):
        database.read("LOAD CSV FROM $url AS row RETURN row", {"url": (tmp_path / "private.csv").as_uri()})


def test_the_server_listens_on_loopback_only(database):
    sockets = psutil.Process(database.server.running().pid).net_connections()
    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) == 2
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} == {"127.0.0.1"}


def test_the_password_is_in_one_private_file(database):
    server = database.server
    password = server.password_file.read_bytes().strip()
    assert stat.S_IMODE(server.password_file.stat().st_mode) == 0o600
    files = [file for file in server.home.rglob("*") if file.is_file()]
    assert [file for file in files if password in file.read_bytes()] == [server.password_file]
    for pid in (server.running().pid, server.running().keeper_pid):
        assert password.decode() not in str(psutil.Process(pid).as_dict(["cmdline", "environ"]))


def test_a_named_server_is_used_instead(shared_server, tmp_path):
    with connect(tmp_path) as named:
        named.write("CREATE (:Note)")
    assert len(shared_server.read("MATCH (n:Note) RETURN n")) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("NEO4J_PASSWORD", "secret", "Check NEO4J_USERNAME and NEO4J_PASSWORD"),
        ("NEO4J_PASSWORD", "", "Check NEO4J_USERNAME and NEO4J_PASSWORD"),
        ("NEO4J_URI", "bolt://neo4j:secret@127.0.0.1:{port}", "holds a login"),
        ("NEO4J_URI", "127.0.0.1:{port}", "an address like"),
        ("NEO4J_URI", "bolt://127.0.0.1:{port}", "Cannot reach"),
        ("NEO4J_DATABASE", "absent", "absent"),
    ],
)
def test_a_wrongly_named_server_gets_a_remedy(shared_server, tmp_path, monkeypatch, name, value, remedy):
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        monkeypatch.setenv(name, value.format(port=closed.getsockname()[1]))
        with pytest.raises(DatabaseError, match=remedy) as raised, connect(tmp_path) as named:
            named.read("RETURN 1")
    assert "secret" not in str(raised.value)


def test_the_compose_file_agrees_with_the_local_server(database):
    compose = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
    service = compose["services"]["neo4j"]
    assert service["image"] == f"neo4j:{NEO4J_VERSION}-community"
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    assert service["environment"].pop("NEO4J_AUTH").startswith("neo4j/${NEO4J_PASSWORD:?")
    settings = {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in service["environment"].items()
    }
    assert settings.items() >= (SETTINGS | content_policy(HOST, 7687)).items()
    known = {record[0] for record in database.read("SHOW SETTINGS YIELD name")}
    assert settings.keys() - SETTINGS.keys() <= known


def test_tls_to_a_server_without_it_is_called_so(shared_server, tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", shared_server.uri.replace("bolt:", "bolt+ssc:"))
    with pytest.raises(DatabaseError, match="does not answer in TLS"), connect(tmp_path) as named:
        named.read("RETURN 1")


def test_a_server_that_hangs_up_on_plain_text_may_need_tls(tmp_path, monkeypatch):
    def hang_up(listener):
        with listener.accept()[0] as caller:
            caller.recv(1024)

    with socket.create_server((HOST, 0)) as listener, ThreadPoolExecutor() as pool:
        pool.submit(hang_up, listener)
        monkeypatch.setenv("NEO4J_URI", f"bolt://{HOST}:{listener.getsockname()[1]}")
        with pytest.raises(DatabaseError, match=r"If it needs TLS.*bolt\+s://"), connect(tmp_path) as named:
            named.read("RETURN 1")


def test_a_running_server_answers_from_a_read_only_folder(database):
    out = database.server.home.parent
    # In a mount namespace of its own, since permissions do not bind root.
    script = (
        "import sys, pathlib, geneloom.graph.database as d\nwith d.connect(pathlib.Path(sys.argv[1])) as g:"
    )
    shell = 'mount --bind -o ro "$2" "$2" && exec "$0" -c "$1" "$2"'
    command = ["sh", "-c", shell, sys.executable, script + ' print(g.read("RETURN 7")[0][0])', out]
    if not shutil.which("unshare") or subprocess.run(["unshare", "-m", "true"], check=False).returncode:
        pytest.skip("this user cannot mount a folder read-only")
    done = subprocess.run(["unshare", "-m", *command], capture_output=True, text=True, check=False)
    assert done.stdout == "7\n", done.stderr
