import json

import numpy as np
import pandas as pd
import pytest

from geneloom.errors import StudyError
from geneloom.ml.layer import multiplied_out
from geneloom.store.tables import read_table

SHARED_REGULATOR = """
[layers.shared_regulator]
path = '''(:Gene)-[:HOMOLOG_OF]-(:Gene)<-[:INTERACTS_WITH {directed: true}]-(:Gene)
          -[:INTERACTS_WITH {directed: true}]->(:Gene)-[:HOMOLOG_OF]-(:Gene)'''
"""


def test_each_factored_layer_equals_a_full_cypher_path_count(small, shared_server):
    study = small(SHARED_REGULATOR)
    layers = study.layers()
    papers = {"literature", "course_Control", "course_Stress"}
    papers |= {f"network_{type_}" for type_ in ("binding", "act_TF", "inh_TF", "unk_TF")}
    assert set(layers) == papers | {"homolog_groups", "chromosome", "shared_regulator"}
    summary = json.loads((study.out / "layers.json").read_text())["layers"]
    for name, layer in layers.items():
        place = {gene: i for i, gene in enumerate(layer.genes)}
        counted = np.zeros((len(place), len(place)))
        for source, target, weight in shared_server.read(summary[name]["cypher"]):
            counted[place[source], place[target]] = weight
        assert counted.any()
        np.testing.assert_allclose(layer @ np.eye(len(place)), counted, rtol=1e-4, atol=1e-4, err_msg=name)
        np.testing.assert_allclose(multiplied_out([layer], layer.genes).toarray(), counted, rtol=1e-4)
        assert layer.symmetric == np.allclose(counted, counted.T) == ("_TF" not in name)


def test_a_walk_may_go_out_and_back_through_one_homolog(small, shared_server):
    layer = small().layers()["literature"]
    one_match = shared_server.read(
        "MATCH (a:Gene)-[:HOMOLOG_OF]->()-[:CITED_IN]->()<-[:CITED_IN]-()<-[:HOMOLOG_OF]-(b) "
        "WHERE a <> b RETURN count(*)"
    )[0][0]
    through_one = shared_server.read(
        "MATCH (a:Gene)-[:HOMOLOG_OF]->(h)<-[:HOMOLOG_OF]-(b) MATCH (h)-[:CITED_IN]->() RETURN count(*)"
    )[0][0]
    assert through_one > 0
    assert layer.degree.sum() == pytest.approx(one_match + through_one)


def test_edges_that_users_add_do_not_enter_a_layer(small, shared_server):
    study = small("[layers.near]\npath = '(:Gene)-[:NEAR]-(:Gene)'")
    study.load()
    shared_server.write("MATCH (a {id: 'Crop01g000010'}), (b {id: 'Crop09g000010'}) CREATE (a)-[:NEAR]->(b)")
    layers = study.layers()
    assert (layers["near"].factors[0] != layers["chromosome"].factors[0]).nnz == 0


def test_groups_are_the_homolog_groups(small):
    study = small()
    study.layers()
    group = read_table(study.out, "genes").set_index("gene")["group"]
    lines = pd.read_csv(study.data / "homolog_groups.tsv", sep="\t", header=None)[1]
    expected = {frozenset(g.removesuffix(".1") for g in line.split() if "Crop" in g) for line in lines}
    assert {frozenset(genes) for genes in group.groupby(group).groups.values()} == expected - {frozenset()}


def test_domains_are_a_check_or_a_layer_but_never_both(small):
    with pytest.raises(StudyError, match="never a layer"):
        small("[layers.d]\npath = '(:Gene)-[:HAS_DOMAIN]->(:Domain)<-[:HAS_DOMAIN]-(:Gene)'").layers()
    assert "domains" in small(replace=('"domains.tsv"', '"domains.tsv"\nuse = "layer"')).layers()


def test_a_damaged_layer_file_is_made_again(small, capsys):
    study = small()
    study.layers()
    file = study.out / "layers" / "literature.npz"
    whole = file.read_bytes()
    file.write_bytes(whole[:100])
    study.layers()
    assert "literature.npz is missing or damaged" in capsys.readouterr().err
    assert file.read_bytes() == whole


def test_the_complete_dtw_graph_can_stand_in_for_the_nearest(small):
    only = "[embedding]\nlayers = ['course_Stress']\ndimensions = 8"
    genes = small().check()[0]["genes"]["reference"]
    everyone = small(only, ("neighbours = 4", f"neighbours = {genes}")).embed()["course_Stress"]
    complete = small(only, ("neighbours = 4", "neighbours = 4\ncomplete = true")).embed()["course_Stress"]
    assert complete.shape == (240, 8)
    np.testing.assert_allclose(complete.var(), everyone.var(), rtol=0.02)
