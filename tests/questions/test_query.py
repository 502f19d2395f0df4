import html
import json
import re

import pandas as pd
import pytest

from geneloom.cypher.named import named_questions
from geneloom.graph.database import connect


@pytest.mark.parametrize("name", named_questions())
def test_each_named_question_answers_its_example_as_browser_does(results, name):
    question = named_questions()[name]
    examples = {key: value.strip("'") for key, value in question.examples.items()}
    answer = results.query(name, examples)
    assert len(answer)
    assert answer.shape == results.query(question.with_examples()).shape


def test_named_questions_agree_with_the_files(results, predictions, truth):
    candidates = results.query("candidates", {"term": "biotic"})
    assert list(candidates["gene"]) == list(
        predictions[predictions["term"] == "3.1"].sort_values("rank")["gene"]
    )
    known = truth.index[truth["term"].str.startswith("3.") & ~truth["unknown"]]
    assert list(results.query("term-genes", {"term": "3"})["gene"]) == sorted(known)
    citations = pd.read_csv(results.out / "simulated" / "citations.tsv", sep="\t", dtype=str)
    gene = citations["gene"][0]
    cited = results.query("articles", {"gene": gene.lower()})["article"]
    assert set(cited) == set(citations["pubmed_id"][citations["gene"] == gene])


def test_questions_are_listed_and_a_mistake_gets_a_remedy(command):
    assert [line.split()[0] for line in command("query").stdout.splitlines()] == list(named_questions())
    assert "Did you mean candidates?" in command("query", "candidate").stderr
    assert "--param term=" in command("query", "candidates").stderr
    assert "NAME=TEXT" in command("query", "RETURN $a", "--param", "a").stderr


def test_a_write_is_refused_unless_asked_for(command):
    refused = command("query", "CREATE (:Note)")
    assert refused.exit_code == 1 and "--write" in refused.stderr
    allowed = command("query", "CREATE (n:Note) DELETE n", "--write")
    assert allowed.exit_code == 0 and "1 nodes created" in allowed.stderr


def test_parameters_stay_text_unless_given_as_json(command):
    values = ["--param", "a=26.20", "--param", "b:=[1, 2]", "--param", "c==1+'<b>\"' RETURN 1 //"]
    cypher = "RETURN $a AS a, $b AS b, $c AS c"
    [row] = json.loads(command("query", cypher, *values, "--format", "json").stdout)
    assert row == {"a": "26.20", "b": [1, 2], "c": "=1+'<b>\"' RETURN 1 //"}
    assert command("query", cypher, *values).stdout == 'a\tb\tc\n26.20\t1; 2\t"\'=1+\'<b>""\' RETURN 1 //"\n'


def test_nulls_dates_paths_and_empty_answers_keep_their_shape(command):
    cypher = "UNWIND [1, null] AS n RETURN n, date('2020-01-02') AS day, 0.0 / 0.0 AS nan"
    rows = json.loads(command("query", cypher, "--format", "json").stdout)
    assert rows == [{"n": n, "day": "2020-01-02", "nan": None} for n in (1, None)]
    assert command("query", cypher).stdout.splitlines()[1].startswith("1\t")
    assert command("query", "UNWIND [] AS n RETURN n").stdout == "n\n"
    path = "MATCH p = (:Term {id: '3.1'})-[:CHILD_OF]->() RETURN p"
    [row] = json.loads(command("query", path, "--format", "json").stdout)
    assert [part.get("id", part.get("relationship")) for part in row["p"]] == ["3.1", "CHILD_OF", "3"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_py2neo_notebooks_can_query_the_database(results, truth):
    from py2neo import Graph

    with connect(results.out) as database:
        graph = Graph(database.uri, auth=(database.user, database.server.password_file.read_text().strip()))
        try:
            genes = graph.run("MATCH (g:Gene {species: $s}) RETURN g.id AS gene", s="crop").to_data_frame()
            assert set(genes["gene"]) == set(truth.index)
            assert graph.nodes.match("Term", id="3.1").first()["name"] == "stress.biotic"
        finally:
            graph.service.connector.close()


def test_a_misspelt_label_gets_the_real_ones(command):
    assert "Gene" in command("query", "MATCH (g:gene) RETURN g.id").stderr
    assert "No rows" not in command("query", "MATCH (g:Gene) RETURN g.id LIMIT 1").stderr


def test_a_table_shows_a_path_as_its_ids(command):
    cypher = "MATCH p = (:Gene {id: 'Crop01g000010'})-[:IN_GROUP]->()<-[:IN_GROUP]-() RETURN p LIMIT 1"
    words = command("query", cypher, "--format", "table").stdout.splitlines()[-1].split()
    assert words[0] == "Crop01g000010"
    assert words[1::2] == ["-IN_GROUP->", "<-IN_GROUP-"]


def test_the_guides_examples_are_of_the_study_and_have_answers(results, command):
    assert command("db", "start").exit_code == 0
    [guide] = results.out.glob("neo4j/run-*/web/browser/geneloom/guide.html")
    queries = [html.unescape(query) for query in re.findall(r'data-populate="([^"]*)"', guide.read_text())]
    assert len(queries) == len(named_questions()) + 1 and "no such data" not in guide.read_text()
    assert not any("Crop02g000010" in query for query in queries)
    assert [query for query in queries if results.query(query).empty] == []
