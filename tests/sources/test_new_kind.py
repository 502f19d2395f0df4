"""A kind of source is one new file and one registering line."""

import json
import subprocess
import sys

OPERONS = """
from typing import Literal

from geneloom.sources.elements import GENE, Edge, Node, verbs
from geneloom.sources.kind import DefaultLayer, Kind, ends, shared_node

OPERON = Node("Operon", ("name",), noun="operon", caption="name")
IN_OPERON = Edge("IN_OPERON", GENE, OPERON, verb=verbs("is transcribed in", "goes on to"))


class OperonsSource(Kind):
    edge_types = (IN_OPERON,)

    kind: Literal["operons"]
    separator: str = " "

    def read_file(self, path):
        from geneloom.loaders.table import Table

        lines = [line.split(self.separator) for line in path.read_text().splitlines()]
        genes, operons = zip(*[(gene, operon) for operon, *genes in lines for gene in genes])
        return Table.of(gene=genes, operon=operons)

    def nodes(self, name, study):
        operons = study.tables[name].rows["operon"]
        return {OPERON: operons.to_frame("id").assign(name="the " + operons + " genes")}

    def edges(self, name, study):
        return {IN_OPERON: ends(study.tables[name].rows, "gene", "operon")}

    def layers(self, name, study):
        yield DefaultLayer(shared_node(IN_OPERON, name))
"""
STUDY = """
[species.coli]
[sources.units]
kind = "operons"
path = "operons.txt"
separator = "-"
"""
SESSION = """
import json
from geneloom.sources import KINDS

KINDS["operons"] = "operons:OperonsSource"  # The registering line.

from geneloom import Study
from geneloom.explain.paths import PathFinder, Search
from geneloom.explain.wording import Wording
from geneloom.graph.database import connect
from geneloom.graph.metapath import Metapath

study = Study("study.toml", out="out")
path = Metapath.parse(study.load()["layers"]["units"]["path"], "coli")
layer = study.layers()["units"]
with connect(study.out) as database:
    [walk] = PathFinder(database, ["units"]).find([path], {"T": Search(["lacY"], ["lacZ"])}, 3)["lacY", "T"]
    print(json.dumps([layer.genes[layer.linked].tolist(), Wording(database, [walk]).sentence(walk, "T")]))
"""


def test_a_new_kind_loads_and_gives_a_layer_and_a_sentence(tmp_path, shared_server):
    (tmp_path / "operons.py").write_text(OPERONS)
    (tmp_path / "operons.txt").write_text("lac-lacZ-lacY\nrec-recA\n")
    (tmp_path / "study.toml").write_text(STUDY)
    # The schema is gathered once, on import, so the new kind needs a process of its own.
    done = subprocess.run([sys.executable, "-c", SESSION], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    linked, sentence = json.loads(done.stdout)
    assert linked == ["lacY", "lacZ"]
    assert (
        sentence
        == "It is transcribed in operon lac (the lac genes), which goes on to lacZ, annotated with T."
    )


def test_declaring_the_kinds_imports_no_table_library():
    code = "import sys, geneloom.graph.schema; print(sorted({'pandas', 'numpy'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
