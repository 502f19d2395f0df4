from geneloom.web.drawings import evidence_graph
from geneloom.web.evidence import LayerPaths, NamedExplanation, NamedPath, PathNode


def test_an_edge_that_layers_share_is_the_strongest_layers():
    nodes = [PathNode("Gene", "new", ""), PathNode("Gene", "old", ""), PathNode("Term", "1", "")]
    paths = [NamedPath("", None, nodes)]
    layers = [LayerPaths("alignment", 4.3, paths), LayerPaths("embedding", 0.6, paths)]
    drawing = evidence_graph(NamedExplanation("new", None, layers, []))
    assert [title for *_, title in drawing.edges] == ["alignment", "annotated with"]
