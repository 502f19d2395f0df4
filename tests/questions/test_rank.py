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


def test_a_list_that_is_only_well_connected_has_no_signal(results):
    cited = results.query(
        "MATCH (g:Gene)-[:HOMOLOG_OF]->()-[:CITED_IN]->() RETURN g.id AS gene, count(*) AS n"
    )
    tested = cited.sort_values(["n", "gene"])["gene"][-len(cited) // 3 :]
    listed = tested.sample(len(tested) // 4, random_state=0)
    alone, within = results.rank(listed), results.rank(listed, background=tested)
    assert alone.auc > 0.6 and alone.chance_auc > 0.6 and "no signal" in alone.verdict
    assert within.auc == pytest.approx(0.5, abs=0.1) and within.signal == "none"
    assert within.background == len(tested)


def test_the_background_decides_what_is_enriched(results):
    tested = [row.gene for term in ("1.1", "3.1") for row in results.term(term).genes]
    listed = tested[::3]
    assert results.rank(listed).enrichment["fdr"].min() < 1e-10
    assert results.rank(listed, tested).enrichment["fdr"].min() > 0.05
    with pytest.raises(InputError, match="only the list's own genes"):
        results.rank(listed, listed[:5])


def test_a_name_counts_once_however_many_homologs_it_has(results):
    pairs = pd.read_parquet(results.out / "homologs.parquet")
    known = pairs[pairs["gene"].isin([row.gene for row in results.term("1.1").genes])]
    found = results.rank([known["homolog"].mode()[0]])
    assert len(found.matches) > 1 and found.signal == "untested"
    assert found.enrichment["in_list"].max() == 1 and found.enrichment["fdr"].min() > 0.01


def test_a_table_of_results_gives_its_significant_rows(command, results, truth, tmp_path):
    significant = (truth["term"] == "1.1") & (np.arange(len(truth)) % 2 == 0)
    table = pd.DataFrame(
        {"log2FoldChange": 1.5, "pvalue": 0.001, "padj": np.where(significant, 1e-3, 0.7)}, truth.index
    )
    table.loc[truth.index[~significant][:100], "padj"] = np.nan
    # As R's write.table, with no heading for the genes.
    table.to_csv(tmp_path / "de.tsv", sep="\t", index_label=False, na_rep="NA")
    done = command("rank", tmp_path / "de.tsv", "--without", "literature")
    assert f"the {significant.sum()} of the table's {len(truth) - 100:,} tested rows with padj" in done.stderr
    assert (
        f"background has {len(truth) - 100:,} genes" in done.stderr and "Left out: literature" in done.stderr
    )
    wanted = list(truth.index[significant])
    for given in (table, table.reset_index(), table["padj"], significant, pd.Series(wanted)):
        assert list(results.rank(given).matches["gene"]) == wanted
    assert "filtered already" in results.rank(table[significant]).notes[0]
    with pytest.raises(InputError, match="several columns of p-values: padj, FDR_salt"):
        results.rank(table.assign(FDR_salt=0.5))
    assert "Did you mean literature" in command("rank", tmp_path / "de.tsv", "--without", "literatur").stderr


def test_a_list_may_be_copied_from_python(results, truth, tmp_path):
    listed = list(truth.index[:3])
    (tmp_path / "list.txt").write_text(repr(listed))
    assert list(results.rank(tmp_path / "list.txt").matches["gene"]) == listed
