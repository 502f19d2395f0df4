"""What each earlier release documented and stored still works. See scripts/store_release.py."""

import json
import pkgutil
import re
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from geneloom import Results, Study
from geneloom.cli import main
from geneloom.config import read_config
from geneloom.cypher.named import named_questions
from geneloom.graph.server.local import Server

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as tar:
        # Debian 12's Python takes no `filter` argument, and newer ones warn without a filter.
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def manual(release):
    return "\n".join(page.read_text(encoding="utf-8") for page in release.rglob("*.md"))


def test_every_documented_import_and_method_exists(manual):
    dotted = set(re.findall(r"(?<![\w/.'\"])geneloom(?:\.\w+)+", manual))
    dotted |= {f"{module}.{name}" for module, name in re.findall(r"from (geneloom\S*) import (\w+)", manual)}
    dotted |= {f"geneloom.Study.{name}" for name in re.findall(r"\b(?:[Ss]tudy|[Rr]esults)\.(\w+)\(", manual)}
    assert len(dotted) > 20
    for name in dotted:
        pkgutil.resolve_name(name)


def test_every_documented_command_and_option_exists(manual):
    sections = re.findall(r"^## geneloom ?(.*)\n\n```text\n((?s:.*?))```", manual, re.MULTILINE)
    assert len(sections) > 20
    for words, text in sections:
        command = main
        for word in words.split():
            command = command.commands[word]
        offered = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)) <= offered, words


def test_every_documented_question_and_example_study_is_accepted(release, manual):
    asked = set(re.findall(r"geneloom query ([a-z][a-z-]+)", manual))
    assert asked and asked <= set(named_questions())
    assert all(read_config(path).sources or read_config(path).expression for path in release.rglob("*.toml"))


def test_its_output_folder_opens_whole_and_runs_on(release):
    out, server = release / "out", Server(release / "out")
    stored = pd.read_csv(out / "predictions.tsv", sep="\t", dtype={"term": str})
    gene, term, score = stored.loc[0, ["gene", "term", "score"]]
    server.start()
    try:
        results = Results(out)
        assert results.predictions()["gene"].equals(stored["gene"])
        assert results.scores().loc[gene, term] == pytest.approx(score, rel=1e-4)
        [name] = results.runs().index
        assert results.compare()[name].between(0, 1).all()
        assert "calibration" in results.plots()
        np.testing.assert_array_equal(
            results.embeddings()["literature_1"], np.load(out / "embeddings/literature.npy")[:, 0]
        )
        assert results.network().matrix.nnz
        why = results.explain(gene, term)
        assert why.asked.rank == stored.loc[0, "rank"]
        assert why.layers[0].added > 0
        assert gene in results.query("candidates", {"term": term}).to_numpy()
        assert (
            term in results.rank(results.query("term-genes", {"term": term}).iloc[:, 0]).enrichment.to_numpy()
        )
        assert results.gene(gene) and results.term(term) and results.shortlist(term)

        before = (out / "predictions.tsv").read_bytes()
        Study(release / "data" / "study.toml", out=out).predict(terms=[term])
        assert (out / "runs" / name / "predictions.tsv").read_bytes() == before
        assert json.loads((out / "run.json").read_bytes())["run"] != name
        assert results.query("MATCH (g:Gene {note: 'mine'}) RETURN g.id").size == 1
    finally:
        server.stop()
