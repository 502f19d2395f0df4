import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from geneloom import Study
from geneloom.errors import InputError, StudyError
from geneloom.files import read_json, write_json


@pytest.mark.parametrize("layer", ["network_binding", "network_act_TF"])
def test_a_whole_layer_equals_its_cypher(command, results, tmp_path, layer):
    expected = results.query(read_json(results.out / "layers.json")["layers"][layer]["cypher"])
    for name in ("edges.csv", "edges.npz"):
        assert (
            command("export", "network", tmp_path / name, "--layer", layer, "--neighbours", 0).exit_code == 0
        )
    matrix, genes = sparse.load_npz(tmp_path / "edges.npz").tocoo(), np.load(tmp_path / "edges.npz")["genes"]
    stored = zip(genes[matrix.row], genes[matrix.col], matrix.data, strict=True)
    assert set(stored) == set(expected.itertuples(index=False))
    if layer == "network_binding":
        expected = expected[expected["source"] < expected["target"]]
    listed = pd.read_csv(tmp_path / "edges.csv")
    assert sorted(listed.itertuples(index=False)) == sorted(expected.itertuples(index=False))


def test_each_gene_keeps_its_strongest(results):
    whole, few = (results.network("literature", neighbours=k).matrix.toarray() for k in (None, 5))
    np.testing.assert_array_equal(np.sort(few)[:, -5:], np.sort(whole)[:, -5:])
    assert (few == few.T).all() and np.count_nonzero(few) <= 10 * len(few)


def test_the_fused_network_is_the_weighted_mean_of_the_scaled_layers(results):
    shares = {
        entry["layer"]: entry["share"] for entry in read_json(results.out / "evaluation.json")["layers"]
    }
    expected = 0
    for name, share in shares.items():
        layer = results.network(name, neighbours=None).matrix.toarray()
        scaled = layer / np.sqrt(np.outer(layer.sum(axis=1), layer.sum(axis=0)) + 1e-30)
        expected += share / sum(shares.values()) * (scaled + scaled.T) / 2
    np.testing.assert_allclose(results.network(neighbours=None).matrix.toarray(), expected, atol=1e-5)


def test_a_neighbourhood_is_graphml_with_an_edge_for_each_layer(command, results, predictions, tmp_path):
    gene = predictions["gene"][0]
    command("export", "neighbourhood", gene.upper(), tmp_path / "around.graphml", "--neighbours", 10)
    graph = nx.read_graphml(tmp_path / "around.graphml", force_multigraph=True)
    assert len(graph) == 11 and graph.nodes[gene]["centre"]
    assert set(nx.all_neighbors(graph, gene)) == set(graph) - {gene}
    literature = results.network("literature", neighbours=None)
    place = {gene: i for i, gene in enumerate(literature.genes)}
    edges = [edge for edge in graph.edges(data=True) if edge[2]["interaction"] == "literature"]
    assert edges and all(literature.matrix[place[a], place[b]] == about["weight"] for a, b, about in edges)


def test_the_graph_loads_as_hetero_data_without_running_code(command, results, tmp_path):
    import torch
    from torch_geometric.data import HeteroData

    command("export", "graph", tmp_path / "graph.pt")
    data = HeteroData.from_dict(torch.load(tmp_path / "graph.pt", weights_only=True))
    assert data.validate() and "PREDICTED" not in {relation for _, relation, _ in data.edge_types}
    edges, ids = data["Gene", "INTERACTS_WITH", "Gene"], data["Gene"].ids
    rows = zip(*edges.edge_index.tolist(), edges.edge_kind.tolist(), strict=True)
    expected = results.query("MATCH (a)-[r:INTERACTS_WITH]->(b) RETURN a.id, b.id, 'network/' + r.type")
    assert sorted((ids[a], ids[b], edges.kinds[k]) for a, b, k in rows) == sorted(
        map(tuple, expected.to_numpy())
    )


def test_mistakes_write_nothing_and_replace_nothing(command, tmp_path):
    mine = tmp_path / "mine.tsv"
    mine.write_text("mine")
    assert "--force" in command("export", "network", mine).stderr
    assert (
        "Did you mean literature"
        in command("export", "network", mine, "--force", "--layer", "literatur").stderr
    )
    assert "must end in" in command("export", "network", tmp_path / "edges.xlsx").stderr
    assert "geneloom embed" in command("export", "embeddings", tmp_path / "e.parquet").stderr
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"
    assert command("export", "network", mine, "--force", "--layer", "chromosome").exit_code == 0
    assert mine.read_text().startswith("source\ttarget\tweight\n")


def test_python_refuses_what_the_commands_refuse(results, predictions, tmp_path):
    network = results.network("chromosome")
    network.save(str(tmp_path / "edges.csv"))
    with pytest.raises(InputError, match="must end in"):
        network.save(tmp_path / "edges.xlsx")
    with pytest.raises(InputError, match="neighbours"):
        results.neighbourhood(predictions["gene"][0], neighbours=-3)
    assert [file.name for file in tmp_path.iterdir()] == ["edges.csv"]


@pytest.fixture
def copy(finished, tmp_path):
    """The demo study in a folder of its own, embedded."""
    out = shutil.copytree(finished.out, tmp_path / "out", ignore=shutil.ignore_patterns("run-*", "*.lock"))
    path = out / "simulated" / "study.toml"
    path.write_text(path.read_text() + '\n[embedding]\nlayers = ["chromosome"]\ndimensions = 2\n')
    study = Study(path, out=out)
    study.embed()
    return study


@pytest.mark.parametrize("file", ["layers/literature.npz", "genes.parquet", "embeddings/chromosome.npy"])
def test_a_damaged_file_is_named(copy, file):
    content = bytearray((copy.out / file).read_bytes())
    content[len(content) // 2] ^= 1
    (copy.out / file).write_bytes(content)
    with pytest.raises(StudyError, match=f"{file} is missing or damaged. Run: geneloom"):
        copy.network() if "layers" in file else copy.embeddings()


def test_embeddings_of_other_settings_are_not_exported(copy):
    assert copy.embeddings().shape[1] == 3
    record = read_json(copy.out / "run.json")
    record["study"]["embedding"]["dimensions"] = 3
    write_json(copy.out / "run.json", record)
    with pytest.raises(StudyError, match="older than the layers or the settings"):
        copy.embeddings()
