import json
import re
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from geneloom import Results
from geneloom.errors import InputError, StudyError
from geneloom.explain import low_score
from geneloom.store import run_record
from geneloom.store.tables import read_layers, read_scores


@pytest.fixture(scope="module")
def best(results, predictions):
    return results.explain(predictions["gene"][0], predictions["term"][0])


def test_it_agrees_with_the_table_of_predictions(best, predictions):
    row = predictions.iloc[0]
    assert (best.asked.rank, best.domains.verdict) == (row["rank"], row["domains"])
    assert [best.asked.score, best.asked.precision] == pytest.approx(
        [row["score"], row["precision"]], abs=1e-4
    )
    assert best.layers[0].added > 0
    assert row["evidence"].startswith(best.layers[0].layer)


def test_a_layer_has_paths_just_where_its_matrix_reaches_an_annotated_gene(results, predictions, truth):
    for gene, term in predictions[["gene", "term"]].to_numpy()[[0, 100, 200]]:
        members = truth.index[(truth["term"] == term) & ~truth["unknown"]]
        for evidence in results.explain(gene, term).layers:
            [layer] = read_layers(results.out, [evidence.layer]).values()
            own = (layer.genes == gene).astype(np.float64)
            reached = set(layer.genes[(layer @ own > 0) | (layer.T @ own > 0)]) & set(members)
            assert bool(evidence.paths) == bool(reached)
            assert {path.nodes[-2] for path in evidence.paths} <= reached


def test_the_link_draws_every_edge_of_the_paths_and_only_the_asked_prediction(results, best):
    [query] = parse_qs(urlsplit(best.link).query)["arg"]
    edges = results.query(query)["r"]
    drawn = {frozenset((edge["start"], edge["end"])) for edge in edges}
    assert all(frozenset(pair) in drawn for pair in pairwise(best.layers[0].paths[0].nodes))
    predicted = [(edge["start"], edge["end"]) for edge in edges if edge["relationship"] == "PREDICTED"]
    assert predicted == [(best.gene.id, best.asked.term)]
    marked = {node["id"] for node in results.query(query)["a"] if "GeneloomCandidate" in node["labels"]}
    assert marked == {best.gene.id}
    assert str(best).endswith(best.link) and best.start_first is None
    assert "pubmed" not in str(best)


def test_a_known_gene_is_not_explained_by_itself_or_its_held_out_group(results, truth):
    groups = pd.read_parquet(results.out / "genes.parquet").set_index("gene")["group"]
    known = truth[~truth["unknown"]].join(groups)
    gene = known.index[known.duplicated("group")][0]
    found = results.explain(gene, known["term"][gene], paths=50)
    ends = [path.nodes[-2] for layer in found.layers for path in layer.paths]
    assert ends and groups[gene] not in set(groups[ends])
    assert found.asked.precision is None and "cross-validation" in str(found)
    scores = pd.read_parquet(results.out / "scores.parquet").set_index("gene")
    assert found.asked.score == scores.loc[gene, known["term"][gene]]


def test_a_term_that_was_not_scored_still_has_paths(results, best):
    parent = results.explain(best.gene.id, best.asked.term.split(".")[0])
    assert parent.asked.score is None and "did not score" in str(parent)
    assert any(layer.paths for layer in parent.layers)


def test_a_gene_alone_gives_its_predictions(command, predictions):
    gene = predictions["gene"][0]
    found = json.loads(command("explain", f"{gene.lower()}.1", "--format", "json").stdout)
    assert {p["term"] for p in found["predictions"]} == set(predictions["term"][predictions["gene"] == gene])
    assert predictions["term_name"][0] in command("explain", gene).stdout


def test_a_reference_symbol_leads_to_its_homolog_only_if_it_has_one(results):
    homologs = pd.read_parquet(results.out / "homologs.parquet").groupby("homolog")["gene"].agg(list)
    one, several = (homologs.index[homologs.str.len() == count][0] for count in (1, 2))
    assert results.explain(f"sim{int(one[3:])}").gene.id == homologs[one][0]
    with pytest.raises(InputError, match=", ".join(sorted(homologs[several]))):
        results.explain(several)


@pytest.mark.parametrize("name", ["3.1", "Stress.Biotic", "biotic", "3.1 stress.biotic"])
def test_terms_are_found_by_code_or_name(results, name):
    assert results.explain("Crop01g000010", name).asked.term == "3.1"


@pytest.mark.parametrize(
    ("gene", "term", "hint"),
    [
        ("Corp03g000450", "3.1", "Did you mean Crop03g000450"),
        ("Crop01g000010", "stres.biotc", "Did you mean stress.biotic"),
        ("Crop01g000010", "calvin", r"1\.2 \(photosynthesis.Calvin cycle\)"),
        ("x'}) DETACH DELETE gene //", "3.1", "has no gene"),
        ("Crop01g000010", "", "has no term"),
    ],
)
def test_a_miss_gets_suggestions(results, gene, term, hint):
    with pytest.raises(InputError, match=hint):
        results.explain(gene, term)


def test_the_report_tells_the_same_paths(results, best):
    stored = pd.read_parquet(results.out / "evidence.parquet")
    stored = stored[(stored["gene"] == best.gene.id) & (stored["term"] == best.asked.term)]
    texts = stored.groupby("layer", sort=False)["text"].agg(list)
    assert texts.iloc[0] == [path.text for path in best.layers[0].paths[:2]]
    assert texts["domains"] == [best.domains.text]


def test_domains_agree_far_more_often_with_true_predictions(predictions, truth):
    right = truth["term"][predictions["gene"]].to_numpy() == predictions["term"]
    agree = predictions["domains"] == "agree"
    assert agree[right].mean() > 0.65 and agree[~right].mean() < 0.25


def test_a_folder_without_a_study_is_refused_and_left_empty(tmp_path):
    with pytest.raises(StudyError, match="holds no geneloom study"):
        Results(tmp_path).explain("gene")
    assert not list(tmp_path.iterdir())


def test_it_tells_of_a_further_term_and_of_a_doubt(results, command):
    further, doubt = results.extensions().iloc[0], results.doubts().iloc[0]
    for term in (None, further.term, further.term.split(".")[0]):
        [note] = [note for note in results.explain(further.gene, term).notes if "extensions.tsv" in note]
        assert all(part in note for part in (further.term_name, f"{further.score:.3f}"))
    for term in ([], [doubt.term], [doubt.rival]):
        text = command("explain", doubt.gene, *term).stdout
        assert f"doubts.tsv doubts its annotation {doubt.term}" in text
        assert f"{doubt.rival_name} ({doubt.rival_score:.3f})" in text
    other = next(term for term in results.scores() if term not in (doubt.term, doubt.rival))
    assert "doubts.tsv" not in str(results.explain(doubt.gene, other))


def test_a_low_score_adds_up(results, truth):
    scores = results.scores()
    for gene in (truth.index[truth["unknown"]][0], truth.index[~truth["unknown"]][0]):
        term = scores.loc[gene].idxmin()
        found = results.explain(gene, term)
        [line] = [line for line in str(found).splitlines() if "In log-odds" in line]
        base, layers, remainder, total = map(float, re.findall(r"[+-]\d+\.\d", line))
        assert base + layers + remainder == pytest.approx(total)
        known = truth["term"][~truth["unknown"]]
        assert [base, total] == pytest.approx(
            logit([(known == term).mean(), scores.at[gene, term]]), abs=0.051
        )
        assert layers == pytest.approx(sum(layer.added for layer in found.layers))
        assert "competing terms" in str(found) and "lack of evidence" in str(found)


def test_a_low_score_says_where_family_transfer_is_counted(results, truth, monkeypatch):
    genes = truth.join(pd.read_parquet(results.out / "genes.parquet").set_index("gene")["group"])
    gene = genes.index[~genes["unknown"] & genes.duplicated("group")][0]
    # As in a study that splits by gene, where the gene's group-mates are evidence.
    monkeypatch.setattr("geneloom.explain.gene.read_evaluation", lambda out: {"split": "gene"})
    text = str(results.explain(gene, results.scores().loc[gene].idxmin()))
    assert "family transfer from its homolog group is part of the figure for homolog_groups." in text


def test_a_low_score_reads_few_terms_and_hashes_the_scores_once(results, best, monkeypatch):
    gene, term = best.gene.id, results.scores().loc[best.gene.id].idxmin()
    results.explain(gene, term)
    read = []
    monkeypatch.setattr(low_score, "_COMPETITORS_READ", 2)
    monkeypatch.setattr(
        low_score, "read_scores", lambda out, terms: read.extend(terms) or read_scores(out, terms)
    )
    monkeypatch.setattr(run_record, "file_hash", lambda file: pytest.fail(f"{file} was hashed again"))
    assert results.explain(gene, term).low_score.competitors[0].term == best.asked.term
    assert len(read) == 2


def test_a_row_without_support_is_no_best_prediction(results, predictions, best):
    gene, term = predictions.drop_duplicates("gene").query("precision < 0.1")[["gene", "term"]].iloc[0]
    text = str(results.explain(gene))
    assert "Weak leads" in text and "Best predictions" not in text
    assert "weak lead" in str(results.explain(gene, term)) and "weak lead" not in str(best)
    assert results.describe([gene])[gene].status == "unknown"
