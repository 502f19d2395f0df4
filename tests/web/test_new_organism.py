"""The app on an organism with no annotations. Each simulated family has one function."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from geneloom import Results, Study
from geneloom.web.app import create_app

FAMILIES, TERMS, COPIES = 24, 4, 3
AMINO_ACIDS = list("ARNDCQEGHILKMFPSTWYV")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("new_organism"), np.random.default_rng(0)
    founders = rng.choice(AMINO_ACIDS, (FAMILIES, 90))

    def proteins(genes, identity):
        rows = founders[[int(gene[3:5]) for gene in genes]]
        rows = np.where(rng.random(rows.shape) < identity, rows, rng.choice(AMINO_ACIDS, rows.shape))
        return {"kind": "proteins", "table": pd.DataFrame({"gene": genes, "sequence": map("".join, rows)})}

    old = [f"old{family:02}{copy}" for family in range(FAMILIES) for copy in range(COPIES)]
    new = [f"new{family:02}" for family in range(FAMILIES)]
    annotations = pd.DataFrame({"gene": old, "term": [f"GO:000000{int(gene[3:5]) % TERMS}" for gene in old]})
    stanzas = (f"[Term]\nid: GO:000000{n}\nname: process {n}\nis_a: GO:0008150\n" for n in range(TERMS))
    root = "format-version: 1.2\n\n[Term]\nid: GO:0008150\nname: biological_process\n"
    (folder / "go.obo").write_text("\n".join([root, *stanzas]))
    sources = {
        "proteins": proteins(new, 0.95) | {"embed": False},
        "links": {"kind": "network", "table": pd.DataFrame({"source": new[:-TERMS], "target": new[TERMS:]})},
        "go": {"kind": "ontology", "path": "go.obo"},
        "old_proteins": proteins(old, 0.66) | {"species": "old"},
        "old_go": {"kind": "annotations", "species": "old", "table": annotations},
    }
    content = {
        "name": "test",
        "target": "new",
        "species": {"old": {}, "new": {"taxon": 5691}},
        "sources": sources,
    }
    with (
        Results(Study(content, data=folder, out=folder / "out").run().parent) as results,
        TestClient(create_app(results), base_url="http://127.0.0.1") as client,
    ):
        yield client


def text_of(answer):
    assert answer.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", answer.text)).split())


def test_the_terms_of_a_references_genes_are_named_in_the_evidence(client):
    found = client.get("/api/evidence", params={"gene": "new05", "term": "GO:0000001"}).json()
    assert {path["nodes"][-1]["name"] for layer in found["layers"] for path in layer["paths"]} == {
        "process 1"
    }


def test_a_list_is_not_said_to_lack_enriched_terms_when_none_was_tested(client):
    page = text_of(client.post("/rank", data={"genes_text": "new01\nnew05\nnew09\nnew13\nnew17"}))
    assert "No term was tested" in page and "No term is enriched" not in page


def test_a_terms_figures_and_known_genes_are_said_to_be_the_references(client):
    page = text_of(client.get("/terms/GO:0000001"))
    assert f"{FAMILIES // TERMS * COPIES} genes of old are known to have it" in page
    assert "average precision on held-out genes of old" in page
    assert "old050" in page.partition("Known genes of old")[2]
    assert "For known genes" not in page
    assert "old050" in client.get("/terms/GO:0000001?download=genes").text


def test_annotated_genes_are_counted_in_the_reference_and_no_download_is_empty(client):
    start = client.get("/")
    assert "Annotated genes of old" in text_of(start)
    assert "Annotated genes" not in text_of(client.get("/search?q=process"))
    downloads = re.findall(r'href="(/annotations/[^"]*)"', start.text)
    assert len(downloads) == 4 and all(client.get(link).content for link in downloads)
