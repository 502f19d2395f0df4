"""Studies with proteins, from FASTA files to explanations. Each simulated family has one function."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from geneloom import Results, Study
from geneloom.cli import main
from geneloom.config import read_config
from geneloom.errors import StudyError
from geneloom.ml.function.transfer.distance import matched_sample
from geneloom.pipeline.new_organism import distance_warning

FAMILIES, TERMS, COPIES = 24, 4, 3


def fasta(path, proteins):
    path.write_text("".join(f">{gene}.t1 protein {gene}\n{protein}\n" for gene, protein in proteins.items()))
    return {"kind": "proteins", "path": path.name}


def term_of(gene):
    return f"T{int(gene[3:5]) % TERMS}"


@pytest.fixture
def study_of(tmp_path, evolver, esm_folder, shared_server, monkeypatch):
    """Makes a study in which the species "old" is annotated, and "new" has one protein of each family."""
    monkeypatch.setenv("GENELOOM_CACHE", str(tmp_path / "cache"))
    founders = [evolver.protein(90) for _ in range(FAMILIES)]
    old = {
        f"old{i:02}{copy}": evolver.copy(p, 0.66) for i, p in enumerate(founders) for copy in range(COPIES)
    }
    new = {f"new{i:02}": evolver.copy(founder, 0.95) for i, founder in enumerate(founders)}
    annotations = pd.DataFrame({"gene": list(old), "term": map(term_of, old), "evidence": "IDA"})
    sources = {
        "old_proteins": fasta(tmp_path / "old.faa", old) | {"species": "old"},
        "old_go": {"kind": "annotations", "species": "old", "table": annotations},
    }

    def make(target):
        if target == "old":
            sources["old_proteins"]["weights"] = str(esm_folder)
            sources["old_go"]["table"] = annotations[3:]
            sources["groups"] = {
                "kind": "homologs",
                "table": pd.DataFrame({"group": "G", "gene": ["old000", "old010"]}),
            }
        else:
            partners = pd.DataFrame(
                {"source": list(old)[: -COPIES * TERMS], "target": list(old)[COPIES * TERMS :]}
            )
            own = pd.DataFrame({"source": list(new)[:-TERMS], "target": list(new)[TERMS:]})
            sources["proteins"] = fasta(tmp_path / "new.faa", new)
            sources["old_network"] = {"kind": "network", "species": "old", "table": partners}
            sources["own_network"] = {"kind": "network", "table": own}
        content = {"name": "test", "target": target, "species": {"old": {}, target: {}}, "sources": sources}
        return Study(content, data=tmp_path, out=tmp_path / "out")

    return make


def test_an_annotated_species_learns_from_its_proteins(study_of, shared_server):
    results = Results(study_of("old").run().parent)
    genes = pd.read_parquet(results.out / "genes.parquet").set_index("gene")
    assert genes.index[genes["mixed_group"]].tolist() == ["old000", "old010"]
    assert genes.loc["old051", "description"] == "protein old051"
    found = shared_server.read(
        "MATCH (a)-[r:HOMOLOG_OF]->(b) RETURN a.id, b.id, r.identity, r.coverage, r.evalue, r.length"
    )
    assert len(found) > 0.8 * FAMILIES * COPIES
    for gene, homolog, identity, coverage, evalue, length in found:
        assert gene[:5] == homolog[:5]
        assert 0.3 < identity < 0.8 and 0 < coverage <= 1 and evalue <= 1e-3
        if identity >= 0.5 and length >= 80:
            assert genes.at[gene, "group"] == genes.at[homolog, "group"]
    evaluation = json.loads((results.out / "evaluation.json").read_text())
    assert evaluation["splits"]["gene"]["loom"]["ap"]["mean"] > 0.8


def test_a_new_organism_gets_the_functions_of_its_reference(study_of):
    study = study_of("new")
    results = Results(study.run().parent)
    scores = results.scores()
    assert scores.idxmax(axis=1).tolist() == [term_of(gene) for gene in scores.index]
    best = results.predictions().drop_duplicates("gene")
    assert best["term"].tolist() == best["gene"].map(term_of).tolist()
    assert best["precision"].between(0.5, best["held_out_precision"]).all()

    explained = str(results.explain("new05", "T1"))
    assert "% identical over" in explained and "annotated by experiment with T1" in " ".join(
        explained.split()
    )
    layers = {layer.layer: layer for layer in results.explain("new05", "T1").layers}
    assert all(layers[name].added > 0 and layers[name].paths for name in ("old_network", "own_network"))
    assert "add up to" in str(results.explain("new05", scores.loc["new05"].idxmin()))
    report = (results.out / "report.html").read_text(encoding="utf-8")
    assert "No gene of new is annotated" in report and "probably too low" in report
    with pytest.raises(StudyError, match="learns from annotations of new"):
        study.run(model="svm")


def test_stand_ins_are_as_far_from_the_references_as_the_organism_is():
    rng = np.random.default_rng(0)
    identities = np.where(rng.random(6000) < 0.4, 0, rng.uniform(0.2, 0.9, 6000))
    wanted = np.where(rng.random(5000) < 0.7, 0, rng.uniform(0.2, 0.4, 5000))
    sample = identities[matched_sample(identities, wanted, rng)]
    assert len(sample) >= 1500
    assert (sample == 0).mean() == pytest.approx(0.7, abs=0.02)
    assert np.median(sample[sample > 0]) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    ("with_homolog", "median_identity", "ending"),
    [(0.27, 0.97, "too high."), (0.05, 0.44, "too low."), (0, 0, "too low."), (0.35, 0.40, "")],
)
def test_stand_ins_at_another_distance_are_warned_of(with_homolog, median_identity, ending):
    own = {"with_homolog": 0.3, "median_identity": 0.44}
    said = distance_warning(own, {"with_homolog": with_homolog, "median_identity": median_identity})
    assert said.endswith(ending) and bool(said) == bool(ending)


def init(*arguments):
    return CliRunner().invoke(main, ["init", *map(str, arguments)])


def test_init_writes_a_study_from_one_fasta_and_adds_to_it(tmp_path):
    study, proteins = tmp_path / "study.toml", tmp_path / "my mould.faa"
    fasta(proteins, {"g1": "MKV"})
    assert init(study, "--proteins", proteins, "--reference", "yeast").exit_code == 0
    assert init(study, "--reference", "ecoli", "--reference", "Arabidopsis").exit_code == 0
    config = read_config(study)
    assert (config.target, config.sources["proteins"].path) == ("my_mould", "my mould.faa")
    assert list(config.species) == ["my_mould", "yeast", "ecoli", "arabidopsis"]
    assert len(config.sources_of("ontology")) == 1

    before = study.read_text(encoding="utf-8")
    assert "has a species yeast already" in init(study, "--reference", "yeast").output
    assert "Did you mean yeast?" in init(study, "--reference", "yeest").output
    assert tomllib.loads(study.read_text(encoding="utf-8")) == tomllib.loads(before)
