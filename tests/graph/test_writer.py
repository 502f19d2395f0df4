import numpy as np
import pandas as pd
import pytest

from geneloom.errors import DatabaseError, StudyError
from geneloom.graph import state
from geneloom.graph.schema import GENE, INTERACTS_WITH, NEAR
from geneloom.graph.writer import Writer

EDGES = "MATCH (a)-[r]->(b) RETURN a.id, b.id, properties(r), elementId(r) ORDER BY a.id, b.id, r.type"


def genes(*ids):
    return pd.DataFrame({"id": ids, "species": "yeast"})


def links(*rows):
    return {INTERACTS_WITH: pd.DataFrame(rows, columns=["start", "end", "type", "weight"])}


def rows(database, query):
    return [tuple(record) for record in database.read(query)]


@pytest.fixture
def writer(database):
    state.claim(database, "test", None, "key")
    writer = Writer(database)
    writer.match_nodes(GENE, genes("a", "b", "c", "d"))
    writer.match_source("net", "1", links(("a", "b", "x", 1.0), ("a", "b", "y", 2.0), ("c", "d", "x", 3.0)))
    return writer


def test_writing_again_changes_nothing(database, writer):
    before = rows(database, EDGES)
    writer.match_nodes(GENE, genes("a", "b", "c", "d"))
    writer.match_source("net", "1", links(("a", "b", "x", 1.0), ("a", "b", "y", 2.0), ("c", "d", "x", 3.0)))
    assert rows(database, EDGES) == before
    assert [edge[2]["source"] for edge in before] == ["net"] * 3


def test_a_load_removes_only_properties_that_a_source_gave(database, writer):
    symbols = "MATCH (g:Gene) RETURN g.id, g.symbol ORDER BY g.id"
    writer.match_nodes(GENE, genes("a", "b", "c", "d", "e").assign(symbol=["A", None, None, None, "E"]))
    database.write("MATCH (g:Gene) WHERE g.id IN ['b', 'c'] SET g.symbol = 'mine'")
    writer.remove_source("net")
    writer.match_nodes(GENE, genes("a", "b"))
    writer.sweep()
    assert rows(database, symbols) == [("a", None), ("b", "mine"), ("c", "mine")]
    writer.match_nodes(GENE, genes("a", "b", "c").assign(symbol=[None, "B", None]))
    assert rows(database, symbols) == [("a", None), ("b", "B"), ("c", "mine")]


def test_nodes_stored_without_given_are_kept_whole_and_still_swept(database, writer):
    database.write("MATCH (g:Gene) REMOVE g.given SET g.symbol = toUpper(g.id)")
    writer.remove_source("net")
    writer.match_nodes(GENE, genes("a", "b").assign(symbol=["A", None]))
    writer.sweep()
    assert rows(database, "MATCH (g:Gene) RETURN g.id, g.symbol, g.given ORDER BY g.id") == [
        ("a", "A", "species symbol"),
        ("b", "B", "species"),
    ]


def test_a_changed_source_keeps_what_users_added(database, writer):
    database.write("MATCH ()-[r {type: 'y'}]->() SET r.note = 'checked'")
    database.write("MATCH (d {id: 'd'}) SET d.note = 'mine' CREATE (:Plate {id: 'p'})-[:HOLDS]->(d)")
    writer.match_nodes(GENE, genes("a", "b", "e"))
    writer.match_source("net", "2", links(("a", "b", "y", 5.0), ("b", "e", "x", 1.0)))
    writer.sweep()
    assert [edge[:3] for edge in rows(database, EDGES)] == [
        ("a", "b", {"source": "net", "type": "y", "weight": 5.0, "note": "checked"}),
        ("b", "e", {"source": "net", "type": "x", "weight": 1.0}),
        ("p", "d", {}),
    ]
    assert rows(database, "MATCH (g:Gene) RETURN g.id, g.loaded, g.note ORDER BY g.id") == [
        ("a", True, None),
        ("b", True, None),
        ("d", False, "mine"),
        ("e", True, None),
    ]


def test_a_source_touches_only_its_own_edges(database, writer):
    writer.match_source("other", "1", links(("a", "b", "x", 9.0)))
    writer.match_source("net", "2", {NEAR: pd.DataFrame({"start": ["a"], "end": ["c"]})})
    assert [(b, found["source"]) for _, b, found, _ in rows(database, EDGES)] == [
        ("b", "other"),
        ("c", "net"),
    ]
    writer.remove_source("net")
    assert list(state.sources(database)) == ["other"]
    assert len(rows(database, EDGES)) == 1


def test_ids_that_look_like_cypher_stay_text(database, writer):
    odd = "x'}) DETACH DELETE n //\\u0027"
    writer.match_nodes(GENE, genes("a", odd))
    writer.match_source("net", "2", links(("a", odd, odd, 1.0)))
    assert [(b, found["type"]) for _, b, found, _ in rows(database, EDGES)] == [(odd, odd)]


def test_a_server_with_someone_elses_genes_is_refused(database):
    database.write("CREATE (:Gene {id: 'theirs'})")
    with pytest.raises(DatabaseError, match="did not make"):
        state.claim(database, "test", "me", "key")
    assert rows(database, "MATCH (n) RETURN properties(n)") == [({"id": "theirs"},)]


def test_a_newer_database_is_refused(database, writer):
    database.write("MATCH (s:GeneloomStudy) SET s.format = 99")
    with pytest.raises(StudyError, match="format version 99"):
        state.study(database)


def test_many_edges_written_side_by_side_all_arrive_once(database, writer, monkeypatch):
    monkeypatch.setattr("geneloom.graph.writer.BATCH", 200)
    ids = np.array([f"g{i}" for i in range(1500)])
    pairs = pd.DataFrame(
        np.random.default_rng(0).choice(ids, (8000, 2)), columns=["start", "end"]
    ).drop_duplicates()
    writer.match_nodes(GENE, genes(*ids.tolist()))
    writer.match_source("net", "2", {NEAR: pairs})
    assert sorted(edge[:2] for edge in rows(database, EDGES)) == sorted(map(tuple, pairs.to_numpy()))


def test_a_node_deleted_during_a_load_is_noticed_and_no_edge_goes_astray(database, writer):
    database.write("MATCH (g:Gene {id: 'a'}) DETACH DELETE g CREATE (:Gene {id: 'mine'})")
    with pytest.raises(DatabaseError, match="changed the graph"):
        writer.match_source("other", "1", links(("a", "b", "x", 1.0), ("b", "c", "x", 1.0)))
    assert state.sources(database)["other"].key is None
    assert [edge[:2] for edge in rows(database, EDGES)] == [("c", "d")]
