import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import geneloom
from geneloom import Results, Study
from geneloom.errors import InputError, StudyError


def test_a_bare_import_offers_every_name():
    script = "import geneloom as g; print(g.__version__, 'Study' in dir(g), 'Loom' in dir(g.ml))"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert shown == f"{geneloom.__version__} True True\n"


def test_the_tables_of_a_run_agree(finished):
    results = Results(finished.out)
    best = results.predictions().iloc[0]
    scores = results.scores(terms=[best["term"]])
    assert scores.loc[best["gene"], best["term"]] == pytest.approx(best["score"], rel=1e-4)
    assert set(results.metrics()["term"]) == set(results.scores())
    assert results.scores(terms=best["term_name"]).equals(scores)
    with pytest.raises(InputError, match="did not score the term '3'"):
        results.scores(terms=["stress"])


def test_one_name_is_never_taken_for_its_letters(finished, monkeypatch):
    gene = finished.predictions()["gene"][0]
    assert list(finished.describe(gene)) == [gene]
    asked = []
    monkeypatch.setattr("geneloom.study.FunctionRun.report", lambda run: asked.append(run._terms))
    finished.run(terms="12")
    assert asked == [["12"]]


def test_a_models_name_means_its_only_run(finished):
    assert finished.predictions("loom").equals(finished.predictions("loom_level2"))
    assert finished.compare(["loom"]).shape == (12, 1)


def test_a_mistaken_argument_is_named_with_its_remedy(finished):
    table = pd.DataFrame({"source": ["a"], "target": ["b"]})
    with pytest.raises(InputError, match="text in quotes"):
        finished.explain("Crop07g000450", 3.1)
    with pytest.raises(StudyError, match="`table` of a source"):
        Study(table)
    with pytest.raises(StudyError, match="as `table` instead"):
        Study({"species": {"moss": {}}, "sources": {"net": {"kind": "network", "path": table}}})


def test_genes_terms_and_searches_display_as_tables(finished):
    gene = finished.predictions()["gene"][0]
    assert "<th>precision</th>" in finished.gene(gene)._repr_html_()
    assert "<b>genes</b> (10 of" in finished.term("3.1")._repr_html_()
    assert "&lt;i&gt;" in finished.search("<i>")._repr_html_()


def test_a_thread_keeps_its_database_when_the_first_one_leaves(finished):
    results, asked, left = Results(finished.out), threading.Event(), threading.Event()

    def second():
        with results:
            results.query("RETURN 1")
            asked.set()
            assert left.wait(60)
            return results.query("RETURN 2 AS n")["n"][0]

    with ThreadPoolExecutor(4) as pool:
        with results:
            results.query("RETURN 0")
            answer = pool.submit(second)
            assert asked.wait(60)
        left.set()
        assert answer.result() == 2
        numbers = pool.map(lambda n: results.query("RETURN $n AS n", {"n": n})["n"][0], range(40))
        assert list(numbers) == list(range(40))


def test_a_folder_with_no_study_still_displays(tmp_path):
    shown = Results(tmp_path / "<b>")._repr_html_()
    assert "Nothing has been run" in shown
    assert "<b>" not in shown


def test_the_example_notebook_runs(tmp_path, shared_server):
    notebook = nbformat.read(Path(__file__).parents[1] / "examples" / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert any("image/png" in data for data in shown)
    pages = [data["text/html"] for data in shown if "text/html" in data]
    assert any("Stages done" in page for page in pages)
    assert any("log-odds" in page for page in pages)
