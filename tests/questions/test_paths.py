import pytest

from geneloom.explain.paths import PathFinder, Search, both_ways
from geneloom.explain.wording import Wording, article_url
from geneloom.graph.metapath import Metapath

LITERATURE = (
    "(:Gene)-[:HOMOLOG_OF]->(:Gene)-[:CITED_IN]->(:Article)<-[:CITED_IN]-(:Gene)<-[:HOMOLOG_OF]-(:Gene)"
)


@pytest.fixture
def walks(database):
    """Builds a graph, and gives the sentences for the walks from the gene g to some ends."""

    def walks(edges, pattern, ends):
        for start, relationship, end in edges:
            label = "Article" if end[0].isdigit() else "Gene"
            database.write(
                f"MERGE (a:Gene {{id: $a}}) MERGE (b:{label} {{id: $b}}) CREATE (a)-[r:{relationship}]->(b) "
                "SET a.species = 'x', b.species = 'x', r.source = coalesce(r.source, 's')",
                {"a": start, "b": end},
            )
        paths = both_ways(Metapath.parse(pattern, "x"))
        found = PathFinder(database, ["s"]).find(paths, {"T": Search(["g"], ends)}, 5)["g", "T"]
        wording = Wording(database, found)
        return {wording.sentence(walk, "T"): walk for walk in found}

    return walks


def test_a_focused_article_comes_before_a_hub_with_more_annotated_genes(walks):
    edges = [(gene, "HOMOLOG_OF", gene.upper()) for gene in "gabc"]
    edges += [(gene, "CITED_IN", "1") for gene in "GBCDEFHIJK"] + [(gene, "CITED_IN", "2") for gene in "GA"]
    found = walks(edges, LITERATURE, ["a", "b", "c"])
    assert list(found) == [
        "Its homolog G is cited in article 2 (on 2 genes), which also cites A, a homolog of a, "
        "annotated with T.",
        "Its homolog G is cited in article 1 (on 10 genes), which also cites B, a homolog of b, "
        "annotated with T, like 1 more gene this way.",
    ]
    assert article_url(next(iter(found.values()))) == "https://pubmed.ncbi.nlm.nih.gov/2/"


def test_a_walk_back_through_the_same_homolog_is_told_once_without_its_detour(walks):
    edges = [
        ("g", "HOMOLOG_OF", "G"),
        ("a", "HOMOLOG_OF", "G"),
        ("G", "CITED_IN", "1"),
        ("G", "CITED_IN", "2"),
    ]
    assert list(walks(edges, LITERATURE, ["a"])) == ["It shares the homolog G with a, annotated with T."]


@pytest.mark.parametrize("arrow", ["->", "-"])
def test_regulation_keeps_its_direction_and_hub_genes_come_last(walks, arrow):
    acts = "INTERACTS_WITH {type: 'act_TF', directed: true}"
    edges = [("hub", acts, gene) for gene in "gpqr"] + [("g", acts, "target")]
    assert list(walks(edges, f"(:Gene)-[:INTERACTS_WITH]{arrow}(:Gene)", ["hub", "target"])) == [
        "It activates (act_TF) target, annotated with T.",
        "It is activated (act_TF) by hub, annotated with T.",
    ]


def test_edges_of_other_sources_are_no_evidence(walks):
    edges = [("g", "NEAR {steps: 2, source: 'mine'}", "a"), ("b", "NEAR {steps: 3}", "g")]
    assert list(walks(edges, "(:Gene)-[:NEAR]-(:Gene)", ["a", "b"])) == [
        "It lies 3 genes from b, annotated with T."
    ]
