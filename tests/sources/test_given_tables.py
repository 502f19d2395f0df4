"""A study as a dict, with DataFrames and AnnData for files."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from geneloom import Results, Study
from geneloom.errors import GeneloomError
from geneloom.pipeline.load import read
from geneloom.store.records import read_record

GENES = ["AT1G01010", "AT1G01020", "AT1G01030"]
EDGES = pd.DataFrame({"source": GENES[:2], "target": GENES[1:], "weight": [0.1 + 0.2, 1 / 3]})
VALUES = pd.DataFrame([[1, 2, 3.5], [2, 4, 7.25], [9, 3, 1]], GENES, ["leaf", "root", "stem"])


def study(out="unused", **sources):
    return Study({"species": {"cress": {}}, "sources": sources}, out=out)


def table(kind, content, **settings):
    made = study(own={"kind": kind, "table": content, **settings})
    return read(made.config, made.data)[0].tables["own"]


def test_numbers_keep_every_digit_and_codes_stay_text():
    assert table("network", EDGES).rows["weight"].tolist() == EDGES["weight"].tolist()
    terms = pd.DataFrame({"term": [["26.2", "26.20"], ["1.1"]]}, GENES[:2])
    assert table("annotations", terms).rows[["gene", "term"]].to_numpy().tolist() == [
        [GENES[0], "26.2"],
        [GENES[0], "26.20"],
        [GENES[1], "1.1"],
    ]


@pytest.mark.parametrize("form", ["genes in rows", "samples in rows", "sparse AnnData"])
def test_expression_is_the_same_in_any_form(form):
    cells = anndata.AnnData(VALUES.T)
    cells.X, cells.obs["site"] = sparse.csr_matrix(cells.X), "a"
    given = {"genes in rows": VALUES, "samples in rows": VALUES.T, "sparse AnnData": cells}[form]
    pd.testing.assert_frame_equal(
        table("expression", given).rows.set_index("gene"), VALUES, check_names=False, check_dtype=False
    )
    assert cells.obs["site"].dtype == object


def test_proteins_may_be_a_table():
    proteins = pd.DataFrame(
        {"Sequence": ["MKVLLAEEFGW", "MSTQPPLRW*"], "description": ["a kinase", None]}, GENES[:2]
    )
    rows = table("proteins", proteins, embed=False).rows[["gene", "sequence", "description"]]
    assert rows.to_numpy().tolist() == [[GENES[0], "MKVLLAEEFGW", "a kinase"], [GENES[1], "MSTQPPLRW", ""]]


def test_a_sample_sheet_may_be_a_table():
    sheet = pd.DataFrame({"condition": "wet", "time": [3, 1, 2]}, VALUES.columns)
    np.testing.assert_array_equal(table("expression", VALUES, samples=sheet).samples["time"], [3, 1, 2])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"table": EDGES, "path": "x.tsv"}, "both `table` and `path`"),
        ({"table": [1, 2]}, "DataFrame or an AnnData, not list"),
        ({"table": EDGES, "chanel": "x"}, "Did you mean channel"),
        ({"table": EDGES, "channel": "x"}, r"^The table \(source net\)"),
    ],
)
def test_a_fault_names_the_source(source, message):
    with pytest.raises(GeneloomError, match=message):
        study(net={"kind": "network", **source}).check()


def test_the_cache_key_is_the_content(tmp_path, shared_server):
    def load(edges):
        sources = {"net": {"kind": "network", "table": edges}}
        sources["levels"] = {"kind": "expression", "table": anndata.AnnData(VALUES.T), "similarity": "none"}
        study(tmp_path, **sources).load()
        return read_record(tmp_path)["stages"]["load"]["key"]

    assert load(EDGES) == load(EDGES.copy()) != load(EDGES.assign(weight=2.0))
    found = Results(tmp_path).query("MATCH ()-[r:INTERACTS_WITH]->() RETURN r.weight AS weight")
    assert found["weight"].tolist() == [2, 2]
