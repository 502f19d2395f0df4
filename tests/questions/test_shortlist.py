import io

import numpy as np
import pandas as pd
import pytest

from geneloom.config import Config
from geneloom.errors import InputError
from geneloom.questions.predictions import read_predictions
from geneloom.questions.regions import GenePositions
from geneloom.questions.shortlist import _clusters
from geneloom.store.run_record import RunRecord


@pytest.fixture(scope="module")
def genes(finished):
    return pd.read_parquet(finished.out / "genes.parquet").set_index("gene")


def test_a_family_is_one_row_and_no_candidate_is_lost(results, predictions, genes):
    wanted = predictions[predictions["term"] == "3.1"]
    assert list(results.shortlist("3.1", merge=False).candidates["gene"]) == list(wanted["gene"])
    rows = results.shortlist("stress.biotic").candidates
    assert sorted([*rows["gene"], *" ".join(rows["merged"]).replace(";", "").split()]) == sorted(
        wanted["gene"]
    )
    groups = genes["group"][rows["gene"]]
    assert groups.is_unique and len(rows) < len(wanted) and rows["precision"].is_monotonic_decreasing
    assert list(rows["paralogs"] + 1) == list(genes["group"].value_counts()[groups])


def test_a_term_has_the_candidates_of_the_terms_below_it(results, predictions):
    below = predictions[predictions["term"].str.fullmatch(r"3(\..*)?")].drop_duplicates("gene")
    rows = results.shortlist("3", merge=False).candidates
    assert below["term"].nunique() > 1
    assert rows[["gene", "term"]].to_numpy().tolist() == below[["gene", "term"]].to_numpy().tolist()
    assert set(results.query("candidates", {"term": "3"})["gene"]) == set(below["gene"])


def test_a_region_has_every_unknown_gene_and_names_the_known(command, results, genes, truth):
    inside = genes.index[genes.index.str.startswith("Crop02")][10:90]
    done = command("shortlist", "3.1", "--region", f"{inside[-1]}..{inside[0].lower()}.1", "--no-merge")
    rows = pd.read_csv(io.StringIO(done.stdout), sep="\t").set_index("gene")
    assert set(rows.index) == set(inside[truth["unknown"][inside]])
    assert rows["score"].to_numpy() == pytest.approx(results.scores()["3.1"][rows.index], rel=1e-4)
    known = inside.intersection([row.gene for row in results.term("3.1").genes])
    assert f"{len(known)} have this term already: {known[0]}" in done.stderr


def test_a_list_and_a_basis_narrow_it(results):
    every = results.shortlist("3.1", merge=False).candidates
    listed = every[::2]
    basis = listed["basis"].mode()[0]
    found = results.shortlist("3.1", genes=listed, basis=basis.split()[0], min_precision=0.2, merge=False)
    assert list(found.candidates["gene"]) == list(
        listed.query("basis == @basis and precision >= 0.2")["gene"]
    )
    assert results.shortlist("3.1", min_precision=1).candidates.empty
    with pytest.raises(InputError, match="family or tandem or network"):
        results.shortlist("3.1", basis="luck")


def test_predictions_of_the_first_release_get_a_basis(finished, predictions, genes, tmp_path):
    predictions.drop(columns="basis", errors="ignore").to_csv(
        tmp_path / "predictions.tsv", sep="\t", index=False
    )
    (tmp_path / "layers.json").write_bytes((finished.out / "layers.json").read_bytes())
    annotation_index = RunRecord(finished.out).annotation_index
    rows = read_predictions(tmp_path, annotation_index).query("term == '3.1'")
    families = genes["group"][list(annotation_index.members("3.1", "crop"))]
    assert list(rows["basis"] == "family transfer") == list(genes["group"][rows["gene"]].isin(families))
    assert rows["evidence"][rows["basis"] == "tandem neighbour"].str.startswith("chromosome").all()


def positions(pattern=None, **columns):
    config = Config(name="s", target="s", species={"s": {"position": pattern}})
    table = pd.DataFrame(
        {"chromosome": None, "start": None, "end": None} | columns, ["g1_10", "g1_20", "g1_30", "g2_10"]
    )
    return GenePositions(table, config)


@pytest.mark.parametrize("region", ["Chr01:1,900,000-2,600,000", "1:1.9-2.6Mb", "chr1: 1900kb..2,6 Mb"])
def test_an_interval_is_read_as_people_write_it(region):
    starts = [1_000_000, 1_899_000, 2_600_000, 2_000_000]
    found = positions(
        chromosome=["Chr01"] * 3 + ["Chr02"], start=starts, end=[start + 1000 for start in starts]
    )
    assert list(found.genes_in(region, str)) == ["g1_20", "g1_30"]


def test_locus_numbers_are_not_taken_for_bases():
    found = positions(r"g(?P<chromosome>\d)_(?P<position>\d+)")
    assert list(found.genes_in("1:15-30", str)) == ["g1_20", "g1_30"]
    with pytest.raises(InputError, match="seems to be in bases"):
        found.genes_in("1:1-500000", str)
    with pytest.raises(InputError, match="one chromosome"):
        found.genes_in("g1_10..g2_10", str)
    with pytest.raises(InputError, match="no gene positions"):
        positions().genes_in("1", str)


def test_families_and_clusters_do_not_chain():
    rows = pd.DataFrame({"gene": list("abcde"), "basis": ["family transfer"] * 4 + ["network evidence"]})
    places = pd.DataFrame({"chromosome": "1", "order": [0, 100, 102, 3, 4]}, rows["gene"])
    # b is of a's family, c lies beside b, d beside a, and e has evidence of its own.
    assert list(_clusters(rows, np.array([7, 7, 8, 9, 10]), places)) == [0, 0, 2, 0, 4]
