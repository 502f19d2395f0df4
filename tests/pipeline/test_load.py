import json
import shutil

import pandas as pd
import pytest

from geneloom import Study
from geneloom.errors import DatabaseError, InputError, StudyError
from geneloom.graph.database import connect, own_server


def edge_ids(database, source):
    return database.read("MATCH ()-[r {source: $s}]->() RETURN collect(elementId(r))", {"s": source})[0][0]


def test_every_edge_names_its_source_and_each_load_gives_an_account(small, shared_server):
    study = small()
    account = study.load()
    found = shared_server.read("MATCH ()-[r]->() RETURN type(r), r.source, count(*)")
    counts = {(type_, source): count for type_, source, count in found}
    assert set(counts) == {
        ("ANNOTATED_WITH", "mapman"),
        ("CHILD_OF", "mapman"),
        ("IN_GROUP", "homolog_groups"),
        ("HOMOLOG_OF", "homolog_groups"),
        ("CITED_IN", "literature"),
        ("INTERACTS_WITH", "network"),
        ("SIMILAR_TO", "course"),
        ("HAS_DOMAIN", "domains"),
        ("NEAR", "geneloom.locus_order"),
    }
    citations = pd.read_csv(study.data / "citations.tsv", sep="\t")
    literature = account["sources"]["literature"]
    assert literature["read"] == len(citations) == literature["kept"] + sum(literature["dropped"].values())
    assert counts["CITED_IN", "literature"] == literature["kept"] == len(citations.drop_duplicates())
    assert counts["SIMILAR_TO", "course"] == 2 * 4 * account["genes"]["reference"]
    assert account["genes"]["crop"] == 240


def test_loading_twice_changes_nothing(small, shared_server, dump):
    small().load()
    before = dump(shared_server)
    small(out="again").load()
    assert dump(shared_server) == before


def test_a_changed_source_alone_is_reloaded_to_what_a_fresh_load_gives(small, shared_server, dump, capsys):
    study = small()
    study.load()
    untouched = edge_ids(shared_server, "network")
    path = study.data / "citations.tsv"
    pd.read_csv(path, sep="\t")[100:].to_csv(path, sep="\t", index=False)
    capsys.readouterr()
    study.load()
    assert [line for line in capsys.readouterr().err.splitlines() if line.startswith("Loading")] == [
        "Loading literature"
    ]
    assert edge_ids(shared_server, "network") == untouched
    reloaded = dump(shared_server)
    shared_server.write("MATCH (n) DETACH DELETE n")
    study.load()
    assert dump(shared_server) == reloaded


def test_a_source_that_leaves_the_study_leaves_the_graph(small, shared_server):
    small().load()
    small(replace=('[sources.domains]\nkind = "domains"\npath = "domains.tsv"\n', "")).load()
    assert shared_server.read("MATCH (n:Domain) RETURN count(n)")[0][0] == 0


def test_two_studies_never_share_a_server(small, shared_server, dump):
    small().load()
    before = dump(shared_server)
    with pytest.raises(DatabaseError, match="two studies cannot share"):
        small(replace=("neighbours = 4", "neighbours = 3"), out="other").load()
    assert dump(shared_server) == before


@pytest.mark.parametrize(
    ("edit", "error", "cause"),
    [
        (("citations.tsv", "citatons.tsv"), InputError, "citatons.tsv"),
        (("REF\\d{7}", "XYZ\\d{7}"), InputError, "XYZ|REF0"),
        (("(?P<position>\\d{6})", "(?P<place>\\d{6})"), StudyError, "position"),
        (("level = 2", "without = ['litterature']"), StudyError, "Did you mean literature"),
    ],
)
def test_a_bad_study_stops_before_it_writes_to_the_graph(small, shared_server, edit, error, cause):
    with pytest.raises(error, match=cause):
        small(replace=edit).load()
    assert shared_server.read("MATCH (n) RETURN count(n)")[0][0] == 0


def test_a_folder_that_is_not_ours_is_left_alone(small, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "run.json").write_text("my thesis")
    with pytest.raises(StudyError, match="not empty"):
        small().load()
    assert [(path.name, path.read_text()) for path in (tmp_path / "out").iterdir()] == [
        ("run.json", "my thesis")
    ]


def test_a_folder_of_another_study_or_a_newer_format_is_refused(small):
    study = small()
    study.load()
    with pytest.raises(StudyError, match="holds the study 'simulated demo'"):
        small(replace=("simulated demo", "other")).load()
    record = study.out / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    with pytest.raises(StudyError, match="format version 99"):
        small().load()


def test_what_was_changed_in_the_graph_is_restored(small, shared_server, dump, capsys):
    study = small()
    study.load()
    whole = dump(shared_server)
    for change in (
        "MATCH ()-[r:ANNOTATED_WITH]->() WITH r LIMIT 5 DELETE r",
        "MATCH ()-[r:SIMILAR_TO]->() WITH r LIMIT 1 SET r.weight = r.weight + 0.5",
        "MATCH (a)-[r:CITED_IN]->(b) WITH a, r, b LIMIT 1 CREATE (a)-[:CITED_IN {source: r.source}]->(b)",
        "MATCH (n:Domain) WITH n LIMIT 1 DETACH DELETE n",
    ):
        shared_server.write(change)
    study.load()
    assert dump(shared_server) == whole
    shared_server.write("MATCH (g:Gene) WITH g LIMIT 1 CREATE (g)-[:ON {source: 'network'}]->(:Plate)")
    capsys.readouterr()
    study.load()
    assert capsys.readouterr().err == "load: up to date\n"


def test_a_server_with_other_data_is_written_only_with_consent(small, shared_server, tmp_path):
    shared_server.write("CREATE (:Customer)")
    with pytest.raises(DatabaseError, match="allow-shared-server"):
        small().load()
    assert shared_server.read("MATCH (n) RETURN count(n)")[0][0] == 1
    Study(tmp_path / "data" / "study.toml", out=tmp_path / "out", allow_shared_server=True).load()
    small(replace=("neighbours = 4", "neighbours = 3")).load()
    assert shared_server.read("MATCH (n:Customer) RETURN count(n)")[0][0] == 1


def test_a_folder_stays_with_its_database(small, shared_server, finished, tmp_path, monkeypatch):
    assert finished.query("MATCH (g:Gene) RETURN count(g) AS genes")["genes"][0] > 0
    with connect(finished.out) as own:
        own_uri, password = own.uri, own.server.password_file.read_text().strip()
    assert own_server(Study.demo(tmp_path / "demo").out)
    study = small()
    study.load()
    monkeypatch.setenv("NEO4J_URI", own_uri)
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    with pytest.raises(DatabaseError, match="Set it as it was"):
        study.load()
    monkeypatch.delenv("NEO4J_URI")
    with pytest.raises(DatabaseError, match=f"is on the server {shared_server.uri.removeprefix('bolt://')}"):
        study.load()


def test_the_importer_makes_the_writers_graph_and_a_lost_one_is_made_again(
    small, shared_server, dump, tmp_path, monkeypatch, capsys
):
    study = small()
    aliases = pd.read_csv(study.data / "aliases.tsv", sep="\t")
    aliases.iloc[:3, 1] = ['say "β", a;b \\', "two\nlines", "1e5"]
    aliases.to_csv(study.data / "aliases.tsv", sep="\t", index=False)
    study.load()
    monkeypatch.delenv("NEO4J_URI")
    own = small(out="öwn: #1")
    with own:
        own.load()
        own.query("MATCH ()-[r:ANNOTATED_WITH]->() WITH r LIMIT 5 DELETE r", write=True)
        own.load()
        with connect(own.out) as database:
            assert dump(database) == dump(shared_server)
    shutil.rmtree(own.out / "neo4j" / "data")
    capsys.readouterr()
    own.load()
    said = capsys.readouterr().err
    assert "The database is gone" in said and "up to date" not in said
    with connect(own.out, brief=True) as database:
        assert dump(database) == dump(shared_server)


def test_an_interrupted_embed_resumes_at_its_layer(small, monkeypatch):
    from geneloom.ml import embedding

    study, embed, seen = small("[embedding]\ndimensions = 2\n"), embedding.embed, []

    def interrupted_once(layer, *arguments, **options):
        seen.append(layer.name)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return embed(layer, *arguments, **options)

    monkeypatch.setattr(embedding, "embed", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        study.embed()
    embeddings = study.embed()
    assert seen[:2] + seen[3:] == list(embeddings)
    genes = pd.read_csv(study.out / "embeddings" / "genes.tsv")["gene"]
    assert genes.tolist() == embeddings["literature"].index.tolist()
