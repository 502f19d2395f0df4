"""A study that passes for real, on a shared server, with later and reference annotations and awkward text."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from geneloom import Study
from geneloom.cli import main
from geneloom.errors import DatabaseError, GeneloomWarning, InputError
from geneloom.files import read_tsv
from geneloom.simulation import simulate

AWKWARD = "=HYPERLINK('<b>5' & end</b>')"
SOURCES = """
[sources.later]
kind = "annotations"
path = "later.tsv"
later = true

[sources.reference_mapman]
kind = "annotations"
species = "reference"
path = "reference.tsv"

[sources.names]
kind = "aliases"
path = "names.tsv"

[embedding]
layers = ["literature", "chromosome"]
dimensions = 4
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory, _running_database):
    folder, database = tmp_path_factory.mktemp("own"), _running_database
    path = simulate(folder / "data", genes=240, terms=4)
    path.write_text(path.read_text().replace("simulated = true", "") + SOURCES)
    truth = read_tsv(path.with_name("truth.tsv"), text=("term",))
    truth[truth["unknown"]][["gene", "term"]].to_csv(path.with_name("later.tsv"), sep="\t", index=False)
    path.with_name("reference.tsv").write_text(
        "gene\tterm\n" + "".join(f"REF{n:07}\t1.1\n" for n in range(1, 60))
    )
    names = {"gene": truth["gene"], "symbol": ["TWIN", "TWIN", *(f"O'K{n}" for n in range(238))]}
    pd.DataFrame(names).assign(description=AWKWARD).to_csv(path.with_name("names.tsv"), sep="\t", index=False)
    database.write("MATCH (n) DETACH DELETE n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_URI", database.uri)
        patch.setenv("NEO4J_PASSWORD", database.server.password_file.read_text().strip())
        with Study(path, out=folder / "out") as study:
            study.run()
            yield study


def test_later_annotations_are_never_evidence_and_reference_ones_are(study):
    later = set(read_tsv(study.data / "later.tsv", text=("term",))["gene"])
    pairs = pd.read_parquet(study.out / "homologs.parquet")[["gene", "homolog"]]
    gene, homolog = pairs[pairs["gene"].isin(later) & (pairs["homolog"] < "REF0000060")].iloc[0]
    found = study.explain(gene, "1.1", paths=100)
    paths = {layer.layer: layer.paths for layer in found.layers}
    assert not {path.nodes[-2] for each in paths.values() for path in each} & later
    assert {annotation.term for annotation in found.annotations} == {"35", "35.2"}
    assert f"Its homolog {homolog} (SIM{int(homolog[3:])}) is annotated with 1.1." in str(found)


def test_real_articles_link_to_pubmed(study):
    paths = pd.read_parquet(study.out / "evidence.parquet")
    cited = paths[paths["text"].str.contains("cited in")]
    articles = cited["text"].str.extract(r"article (\d+)")[0]
    assert len(cited) and list(cited["url"]) == [f"https://pubmed.ncbi.nlm.nih.gov/{n}/" for n in articles]


def test_an_alias_of_two_genes_is_never_guessed(study):
    with pytest.raises(InputError, match="several genes: Crop01g000010, Crop01g000020"):
        study.explain("twin")
    assert (
        study.rank(["twin", "o'k1", "o'k2", "o'k3"]).matches["gene"].isna().tolist() == [True] + [False] * 3
    )


def test_awkward_text_stays_text(study, tmp_path):
    assert study.explain("o'k0").gene.description == AWKWARD
    (tmp_path / "list.txt").write_text("\n".join(f"O'K{n}" for n in range(10)))
    where = ["--out", str(study.out)]
    assert f"\t'{AWKWARD}\t" in CliRunner().invoke(main, ["rank", str(tmp_path / "list.txt"), *where]).stdout
    CliRunner().invoke(main, ["export", "neighbourhood", "O'K0", str(tmp_path / "n.graphml"), *where])
    assert nx.read_graphml(tmp_path / "n.graphml").nodes["Crop01g000030"]["description"] == AWKWARD


def test_embeddings_come_with_their_genes(study, tmp_path):
    made = study.embed()["literature"]
    CliRunner().invoke(main, ["export", "embeddings", str(tmp_path / "e.parquet"), "--out", str(study.out)])
    table = pd.read_parquet(tmp_path / "e.parquet").set_index("gene")
    np.testing.assert_array_equal(table.loc[made.index].filter(like="literature_"), made)


@pytest.mark.parametrize(
    ("change", "fault"),
    [({"key": None}, "half loaded"), ({"key": "other", "owner": "other"}, "another output folder")],
)
def test_a_graph_that_is_not_the_studys_whole_one_is_refused_but_can_be_mended(study, change, fault):
    [stored] = study.query("MATCH (s:GeneloomStudy) RETURN properties(s) AS s")["s"]
    update = "MATCH (s:GeneloomStudy) SET s += $new"
    study.query(update, {"new": change}, write=True)
    try:
        for ask in (
            lambda: study.explain("o'k0"),
            lambda: study.rank(["o'k0"]),
            lambda: study.query("overview"),
        ):
            with pytest.raises(DatabaseError, match=fault):
                ask()
    finally:
        with pytest.warns(GeneloomWarning, match=fault):
            study.query(update, {"new": stored}, write=True)
    assert len(study.query("overview"))


def test_predictions_of_an_earlier_evaluation_are_not_shown_beside_new_scores(study):
    gene, term = read_tsv(study.out / "predictions.tsv", text=("term",))[["gene", "term"]].iloc[0]
    assert study.explain(gene, term).asked.precision
    study.evaluate(terms=[term])
    found = study.explain(gene, term)
    assert found.asked.precision is None and "geneloom run" in str(found)


def test_a_list_is_ranked_in_a_study_with_no_annotations(study, tmp_path):
    """This comes last, as it takes the server from `study`."""
    text = (study.data / "study.toml").read_text()
    path = tmp_path / "study.toml"
    path.write_text(
        text[: text.index("[sources.mapman]")]
        + '[sources.groups]\nkind = "homologs"\npath = "homolog_groups.tsv"'
    )
    study.query("MATCH (n) DETACH DELETE n", write=True)
    bare = Study(path, study.data, tmp_path / "out")
    bare.layers()
    found = bare.rank([f"Crop01g{n:05}0" for n in range(1, 11)])
    assert found.enrichment.empty and found.layers["chromosome"] > 0.5
    assert "No annotations" in str(bare.explain("Crop01g000010"))
