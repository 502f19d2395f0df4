import pytest

from geneloom import Study
from geneloom.simulation import simulate


@pytest.fixture
def small(tmp_path, shared_server):
    """A function from edits of a tiny simulated study file to its `Study`, on the shared server."""
    path = simulate(tmp_path / "data", genes=240, terms=4)
    text = path.read_text().replace("[sources.symbols]", "neighbours = 4\n\n[sources.symbols]")

    def study(add="", replace=("", ""), out="out"):
        path.write_text(text.replace(*replace) + add)
        return Study(path, out=tmp_path / out)

    return study


@pytest.fixture
def dump():
    """Everything in a graph, in a form that does not depend on the order of writing."""

    def dump(database):
        nodes = database.read("MATCH (n) WHERE NOT n:GeneloomStudy RETURN labels(n), properties(n)")
        edges = database.read("MATCH (a)-[r]->(b) RETURN [a.id, type(r), b.id], properties(r)")
        return sorted(repr((names, sorted(properties.items()))) for names, properties in nodes + edges)

    return dump
