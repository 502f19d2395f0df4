import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from geneloom.errors import StudyError
from geneloom.files import read_json
from geneloom.labels.ontology import GO_ROOTS, Ontology
from geneloom.labels.transfers import were_copied
from geneloom.pipeline.function import read_task
from geneloom.store.tables import Tables

GO = "[sources.go]\nkind = 'ontology'\npath = 'go.obo'\n"


def branch_of(study, terms=None):
    [branch] = read_task(study.config, Tables(study.out), terms).branches
    return branch


def ontology(names, parents, unknown=None):
    table = pd.DataFrame({"term": list(names), "name": list(names.values())})
    return Ontology(table.assign(parents=[parents.get(term, []) for term in names]), unknown)


def test_annotations_reach_every_ancestor_and_unknown_terms_count_for_nothing():
    names = {"1": "PS", "1.1": None, "1.1.1": "unknown protein kinase", "35": "not assigned", "35.2": None}
    terms = ontology(names, {"1.1": ["1"], "1.1.1": ["1.1"], "35.2": ["35"]})
    annotations = pd.DataFrame({"gene": ["a", "b"], "term": ["1.1.1", "35.2"]})
    matrix = terms.annotated(annotations, pd.Index(["a", "b"]))
    assert matrix.toarray().astype(int).tolist() == [[1, 1, 1, 0, 0], [0] * 5]
    assert terms.positions(["PS", "1.1"]).tolist() == [0, 1]
    assert terms.levels().tolist() == [1, 2, 3, 1, 2]


def test_bin_35_is_unknown_even_without_names():
    assert ontology(dict.fromkeys(["3", "35", "35.2"]), {"35.2": ["35"]}).unknown.tolist() == [
        False,
        True,
        True,
    ]
    assert ontology(dict.fromkeys(["3", "35"]), {}, unknown=["3"]).unknown.tolist() == [True, False]


def test_labels_are_those_of_the_files(small):
    study = small()
    study.layers()
    task = branch_of(study)
    truth = (
        pd.read_csv(study.data / "truth.tsv", sep="\t", dtype={"term": str})
        .set_index("gene")
        .loc[task.evidence.genes]
    )
    assert task.evidence.terms.tolist() == ["1.1", "1.2", "1.3", "2.1"]
    assert task.labels.known.tolist() == (~truth["unknown"]).tolist()
    expected = (truth["term"].to_numpy(str)[:, None] == task.evidence.terms) & task.labels.known[:, None]
    np.testing.assert_array_equal(task.labels.matrix.toarray(), expected)

    family = branch_of(study, ["1.2", "1"])
    assert family.evidence.terms.tolist() == ["1", *task.evidence.terms]
    assert family.evidence.of_terms(family.named).parents.toarray().tolist() == [
        [False, True],
        [False, False],
    ]
    with pytest.raises(StudyError, match=r"no term 1\.30\. Did you mean 1\.3"):
        branch_of(study, ["1.30"])
    with pytest.raises(StudyError, match="no genes of known function"):
        branch_of(study, ["35.2"])


def test_later_and_reference_annotations_are_kept_apart_from_the_labels(small):
    sources = (
        "[sources.newer]\nkind = 'annotations'\npath = 'newer.tsv'\nlater = true\n"
        "[sources.theirs]\nkind = 'annotations'\npath = 'theirs.tsv'\nspecies = 'reference'\n"
    )
    study = small(sources)
    truth = pd.read_csv(study.data / "truth.tsv", sep="\t", dtype={"term": str})
    truth[truth["unknown"]][["gene", "term"]].to_csv(study.data / "newer.tsv", sep="\t", index=False)
    reference = pd.read_csv(study.data / "aliases.tsv", sep="\t")["name"]
    pd.DataFrame({"gene": reference, "term": "1.2"}).to_csv(study.data / "theirs.tsv", sep="\t", index=False)
    study.layers()
    task = branch_of(study)
    assert (task.holdout.later.sum(axis=1) > 0).tolist() == (~task.labels.known).tolist()
    has_homolog = np.isin(task.evidence.genes, pd.read_parquet(study.out / "homologs.parquet")["gene"])
    shares = task.evidence.transfers["reference_annotations"].toarray()
    np.testing.assert_allclose(shares, np.outer(has_homolog, [0, 1, 0, 0]), rtol=1e-6)


def test_a_holdout_by_date_tests_the_past_and_leaves_the_predictions_whole(small):
    study = small(replace=('path = "mapman.gmt"', 'path = "dated.tsv"'))
    truth = pd.read_csv(study.data / "truth.tsv", sep="\t", dtype={"term": str})
    dated = truth[["gene", "term"]].assign(date=np.where(truth["unknown"], "2020-01-02", "2020-01-01"))
    dated.to_csv(study.data / "dated.tsv", sep="\t", index=False)
    study.evaluate()
    whole = (study.out / "scores.parquet").read_bytes()

    study = small("holdout_after = 2020-01-01", ('path = "mapman.gmt"', 'path = "dated.tsv"'))
    study.evaluate()
    task = branch_of(study)
    assert task.labels.known.all()
    assert task.holdout.past.labels.known.tolist() == (~truth["unknown"]).tolist()
    holdout = read_json(study.out / "evaluation.json")["holdout"]
    assert holdout["annotations"] == truth["unknown"].sum()
    assert holdout["mean_percentile"] > 70
    assert (study.out / "scores.parquet").read_bytes() == whole


def test_a_gene_is_known_by_branch_of_go_and_never_by_a_root(small):
    study = small(replace=('path = "mapman.gmt"', 'path = "go.tsv"'), add=GO)
    truth = pd.read_csv(study.data / "truth.tsv", sep="\t", dtype={"term": str})
    codes = pd.factorize(truth["term"], sort=True)[0]
    known, (rooted, located, denied) = ~truth["unknown"], truth["gene"][truth["unknown"]][:3]
    denied_term = f"GO:000000{codes[truth['gene'] == denied][0] + 1}"
    rows = [
        f"{gene}\tGO:000000{code + 1}\t"
        for gene, code in zip(truth["gene"][known], codes[known], strict=True)
    ]
    rows += [
        f"{gene}\tGO:000010{code % 2}\t" for gene, code in zip(truth["gene"][::3], codes[::3], strict=True)
    ]
    rows += [f"{rooted}\tGO:0008150\t", f"{located}\tGO:0000100\t", f"{denied}\t{denied_term}\tNOT"]
    (study.data / "go.tsv").write_text("\n".join(["gene\tterm\tqualifier", *rows]))
    stanzas = [f"[Term]\nid: GO:000000{n}\nname: process {n}\nis_a: GO:0008150\n" for n in range(1, 5)]
    stanzas += [f"[Term]\nid: GO:000010{n}\nname: place {n}\nis_a: GO:0005575\n" for n in range(2)]
    stanzas += [f"[Term]\nid: {root}\nname: {name}\n" for root, name in GO_ROOTS.items()]
    (study.data / "go.obo").write_text("\n".join(["format-version: 1.2\n", *stanzas]))

    table = study.predict()
    processes = table[table["term"] < "GO:0000100"]
    assert {rooted, located} <= set(processes["gene"])
    assert not processes["gene"].isin(truth["gene"][known]).any()
    assert table["gene"][table["term"] >= "GO:0000100"].isin(truth["gene"][known]).any()
    assert denied_term not in set(table["term"][table["gene"] == denied])
    assert "A NOT annotation" in str(study.explain(denied, denied_term))
    branches = read_json(study.out / "evaluation.json")["branches"]
    assert [(each["branch"], each["terms"]) for each in branches] == [
        ("biological_process", 4),
        ("cellular_component", 2),
    ]
    assert branches[0]["known"] == known.sum()

    whole = study.scores()["GO:0000002"]
    study.evaluate(terms=["GO:0000002"])
    assert study.scores().equals(whole.to_frame())


def test_reference_annotations_that_the_labels_were_copied_from_are_no_evidence(small):
    study = small("[sources.theirs]\nkind = 'annotations'\npath = 'theirs.tsv'\nspecies = 'reference'\n")
    small().layers()
    truth = pd.read_csv(study.data / "truth.tsv", sep="\t", dtype={"term": str})
    pairs = Tables(study.out)["homologs"].merge(truth)
    theirs = pairs[~pairs["homolog"].isin(pairs["homolog"][pairs["unknown"]])]
    theirs[["homolog", "term"]].set_axis(["gene", "term"], axis=1).to_csv(
        study.data / "theirs.tsv", sep="\t", index=False
    )
    study.evaluate()
    evaluation = read_json(study.out / "evaluation.json")
    assert evaluation["left_out"] == ["reference_annotations"]
    assert "reference_annotations" not in [row["layer"] for row in evaluation["layers"]]


def test_a_reference_that_also_reaches_the_unknown_genes_is_not_taken_for_the_labels_source():
    truth, known = sparse.csr_array(np.eye(2, dtype=np.float32)[np.arange(40) % 2]), np.arange(40) < 30
    labels = sparse.csr_array(truth.multiply(known[:, None]))
    labels.eliminate_zeros()
    assert were_copied(labels, known, labels)
    assert not were_copied(labels, known, truth)
