import numpy as np
import pandas as pd
import pytest

from geneloom.errors import StudyError
from geneloom.files import read_json
from geneloom.labels.ontology import Ontology
from geneloom.labels.task import read_task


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
    task = read_task(study.config, study.out)
    truth = (
        pd.read_csv(study.data / "truth.tsv", sep="\t", dtype={"term": str})
        .set_index("gene")
        .loc[task.evidence.genes]
    )
    assert task.evidence.terms.tolist() == ["1.1", "1.2", "1.3", "2.1"]
    assert task.labels.known.tolist() == (~truth["unknown"]).tolist()
    expected = (truth["term"].to_numpy(str)[:, None] == task.evidence.terms) & task.labels.known[:, None]
    np.testing.assert_array_equal(task.labels.matrix.toarray(), expected)

    family = read_task(study.config, study.out, ["1.2", "1"]).evidence
    assert family.parents.toarray().tolist() == [[False, True], [False, False]]
    with pytest.raises(StudyError, match=r"no term 1\.30\. Did you mean 1\.3"):
        read_task(study.config, study.out, ["1.30"])
    with pytest.raises(StudyError, match="no genes of known function"):
        read_task(study.config, study.out, ["35.2"])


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
    task = read_task(study.config, study.out)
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
    task = read_task(study.config, study.out)
    assert task.labels.known.all()
    assert task.holdout.labels.known.tolist() == (~truth["unknown"]).tolist()
    holdout = read_json(study.out / "evaluation.json")["holdout"]
    assert holdout["annotations"] == truth["unknown"].sum()
    assert holdout["mean_percentile"] > 70
    assert (study.out / "scores.parquet").read_bytes() == whole


def test_linked_only_ignores_the_annotations_of_genes_that_no_layer_links(small):
    study = small("linked_only = true", ("position = ", "# position = "))
    with (study.data / "mapman.gmt").open("a") as file:
        file.write("9.9 lonely\tCrop99g000010\tCrop01g000010\n")
    layers = study.layers()
    task = read_task(study.config, study.out, ["9.9"])
    assert any(layer.linked[0] for layer in layers.values())
    assert task.evidence.genes[task.labels.matrix.nonzero()[0]].tolist() == ["Crop01g000010"]
