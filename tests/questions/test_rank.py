import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from geneloom.errors import InputError
from geneloom.questions.enrichment import enrichment


def test_a_list_finds_the_rest_of_its_function(command, truth, tmp_path):
    function = truth[truth["term"] == "1.1"]
    listed = list(function.index[~function["unknown"]][:40])
    (tmp_path / "list.txt").write_text(
        "\n".join(["gene", *(f"{g.lower()}.1" for g in listed), "NOPE", "2-Sep"])
    )
    files = ["--matches", tmp_path / "matches.tsv", "--enrichment", tmp_path / "terms.tsv"]
    done = command("rank", tmp_path / "list.txt", *files)
    ranking = pd.read_csv(io.StringIO(done.stdout), sep="\t")
    assert set(ranking["gene"]) == set(truth.index) - set(listed)
    assert ranking["score"].is_monotonic_decreasing
    right = ranking["gene"].isin(function.index)
    assert right[:50].mean() > 3 * right.mean()
    assert "40 of 42 names matched" in done.stderr and "spreadsheet" in done.stderr and "AUC" in done.stderr
    assert list(pd.read_csv(tmp_path / "matches.tsv", sep="\t")["gene"].dropna()) == listed
    terms = pd.read_csv(tmp_path / "terms.tsv", sep="\t", dtype={"term": str})
    assert terms["term"][0] == "1.1" and terms["fdr"][0] < 1e-10


def test_a_random_list_is_not_flattered(results):
    genes = pd.read_parquet(results.out / "genes.parquet").drop_duplicates("group").sample(80, random_state=0)
    found = results.rank(genes["gene"])
    assert found.auc < 0.65
    assert not (found.enrichment["fdr"] < 0.05).any()


def test_reference_genes_stand_for_all_their_homologs(results):
    pairs = pd.read_parquet(results.out / "homologs.parquet")
    names = list(pairs["homolog"].unique()[:12])
    found = results.rank(f"SIM{int(name[3:])}" for name in names)
    assert set(found.matches["gene"]) == set(pairs["gene"][pairs["homolog"].isin(names)])


def test_a_list_of_another_species_is_refused_with_an_example(results):
    with pytest.raises(InputError, match=r"TP53.*look like Crop"):
        results.rank(["TP53", "BRCA1"])


def test_enrichment_agrees_with_scipy():
    random = np.random.default_rng(0)
    labels = random.random((400, 30)) < random.uniform(0.02, 0.2, 30)
    members = (labels[:, 0] & (random.random(400) < 0.5)) | (random.random(400) < 0.03)
    known = labels.any(axis=1)
    hits = labels[members].sum(axis=0)
    p = stats.hypergeom.sf(hits - 1, known.sum(), labels.sum(axis=0), (members & known).sum())
    table = enrichment(sparse.csc_array(labels), members)
    assert set(table.index) == set(np.flatnonzero(hits))
    np.testing.assert_allclose(table["p"], p[table.index], rtol=1e-8)
    np.testing.assert_allclose(table["fdr"], stats.false_discovery_control(p)[table.index], rtol=1e-8)
