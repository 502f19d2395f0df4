import io
import re

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def best(results):
    return results.predictions().iloc[0]


def test_a_gene_is_found_by_each_of_its_names(client, results, best):
    gene = client.get(f"/api/genes/{best.gene}").json()
    homolog = results.gene(gene["homologs"][0]["gene"])
    for text in (best.gene, f"{best.gene.lower()}.1.1", homolog.id, homolog.symbol.lower()):
        found = client.get("/api/search", params={"q": text}).json()["genes"]
        assert best.gene in [row["gene"] for row in found[: len(homolog.homologs)]], text
    assert client.get("/api/search", params={"q": "no such thing"}).json()["genes"] == []
    assert client.get("/api/search", params={"q": "crop", "limit": 3}).json()["more"]


def test_biotic_is_not_abiotic(client):
    terms = client.get("/api/search", params={"q": "biotic stress"}).json()["terms"]
    assert [term["name"] for term in terms] == ["stress.biotic"]


def test_a_gene_holds_what_the_files_and_the_graph_do(client, results, best):
    gene = client.get(f"/api/genes/{best.gene.upper()}.1").json()
    predictions = results.predictions().query("gene == @best.gene")
    assert [(row["term"], row["precision"]) for row in gene["predictions"]] == list(
        zip(predictions["term"], predictions["precision"], strict=True)
    )
    articles = results.query("articles", {"gene": best.gene})
    assert [row["article"] for row in gene["articles"]] == list(articles["article"][:50])
    relatives = results.query("homologs", {"gene": best.gene})["homolog"]
    assert set(relatives) <= {row["gene"] for row in gene["homologs"] + gene["paralogs"]}
    profile = gene["expression"][0]
    with np.load(results.out / "profiles" / f"{profile['source']}.npz") as stored:
        values = stored["values"][list(stored["genes"]).index(profile["gene"])]
    np.testing.assert_allclose(profile["values"], values, rtol=1e-5)


def test_a_term_has_its_genes_accuracy_and_layers(client, results):
    term = client.get("/api/terms/stress.biotic").json()
    members = results.query("term-genes", {"term": term["term"]}).query("species == 'crop'")
    assert [row["gene"] for row in term["genes"]] == list(members["gene"])
    own = results.metrics().query("split == 'group' and model == 'loom'").set_index("term")
    assert term["accuracy"][0]["ap"] == own.loc[term["term"], "ap"]
    assert sum(layer["known"] for layer in term["layers"]) == pytest.approx(1)
    assert [other["name"] for other in term["ancestors"]] == ["stress"]


def test_evidence_is_that_of_explain(client, results, best):
    found = client.get("/api/evidence", params={"gene": best.gene, "term": best.term}).json()
    paths = [path for layer in found["layers"] for path in layer["paths"]]
    explained = [path for layer in results.explain(best.gene, best.term).layers for path in layer.paths]
    assert [[node["id"] for node in path["nodes"]] for path in paths] == [path.nodes for path in explained]
    assert {"Gene", "Article", "Term"} <= {node["label"] for path in paths for node in path["nodes"]}


def test_a_list_is_ranked_as_in_python(client, results):
    genes = [row.gene for row in results.term("1.1").genes[:30]]
    answer = client.post(
        "/api/rank", json={"genes": [*genes, "nope"], "without": ["literature"], "limit": 5}
    ).json()
    found = results.rank(genes, without=["literature"])
    assert [row["gene"] for row in answer["ranking"]] == list(found.ranking["gene"][:5])
    assert answer["signal"] == "clear" and answer["enrichment"][0]["term"] == "1.1"
    assert answer["matches"][-1]["gene"] is None and "literature" not in answer["layers"]
    shortlist = client.post("/api/shortlist", json={"term": "1.1", "region": "1"}).json()
    assert [row["gene"] for row in shortlist["candidates"]] == list(
        results.shortlist("1.1", region="1").candidates["gene"]
    )


def test_an_uploaded_table_gets_an_address_and_downloads(client, results):
    genes = results.scores().index
    listed = genes.isin([row.gene for row in results.term("1.1").genes[:30]])
    p = np.where(listed, 1e-4, np.random.default_rng(0).uniform(0.2, 1, len(genes)))
    table = pd.DataFrame({"padj": p}, index=genes).to_csv()
    page = client.post("/rank", files={"genes_file": ("de.csv", table)}, data={"genes_text": "ignored"})
    assert "The list is the 30 of" in page.text and "only until the server stops" in page.text
    ranking = pd.read_csv(io.StringIO(client.get(f"{page.url}&download=ranking").text), sep="\t")
    assert list(ranking["gene"]) == list(results.rank(genes[listed], genes).ranking["gene"])


def test_every_link_of_a_page_leads_somewhere(client, best):
    for page in ("/", f"/genes/{best.gene}", f"/terms/{best.term}", "/terms/stress", "/search?q=stress"):
        links = {
            link.replace("&amp;", "&") for link in re.findall(r'href="([/?][^"]*)"', client.get(page).text)
        }
        # One gene and one term stand for the others.
        for link in {re.sub(r"^/(genes|terms)/.*", r"\1", link): link for link in sorted(links)}.values():
            answer = client.get(link if link[0] == "/" else page.partition("?")[0] + link)
            assert answer.status_code == 200 and len(answer.content) > 20, link


@pytest.mark.parametrize(
    ("method", "address", "body", "status", "words"),
    [
        ("GET", "/api/genes/Crop01g00001", None, 404, "Did you mean"),
        ("GET", "/api/genes/x'}) DETACH DELETE n", None, 404, "has no gene"),
        ("GET", "/api/search", None, 422, "q: Field required"),
        ("GET", "/api/search?q=" + "a" * 301, None, 422, "at most 300"),
        ("POST", "/api/rank", {"genes": []}, 400, "no genes"),
        ("POST", "/api/rank", {"genes": ["TP53"]}, 400, "look like Crop"),
        ("POST", "/api/rank", {"genes": ["a"], "backgrund": []}, 422, "backgrund"),
        ("POST", "/api/shortlist", {"term": 1.1}, 422, "valid string"),
        ("DELETE", "/api/genes/x", None, 405, "Not Allowed"),
        ("GET", "/rank?genes=eJwrSS0u.txt", None, 400, "cut short"),
        ("GET", "/rank?genes=kept0.txt", None, 400, "no longer has it"),
        ("GET", "/terms/1.1?region=chr99", None, 400, "no chromosome"),
        ("GET", "/annotations/gaf", None, 400, "only GO terms"),
        ("GET", "/genes/<img src=x>", None, 404, "&lt;img src=x&gt;"),
    ],
)
def test_a_mistake_gets_its_cause(client, method, address, body, status, words):
    answer = client.request(method, address, json=body)
    assert answer.status_code == status and words in answer.text and "<img" not in answer.text


def test_the_api_describes_itself(client):
    description = client.get("/openapi.json").json()
    assert {"/api/search", "/api/genes/{name}", "/api/rank"} <= description["paths"].keys()
    assert "predictions" in description["components"]["schemas"]["GeneProfile"]["properties"]


def test_a_further_term_links_to_its_evidence(client, results):
    row = results.extensions().iloc[0]
    assert f'href="/genes/{row.gene}?term={row.term}' in client.get(f"/genes/{row.gene}").text


def test_a_genes_page_sets_weak_leads_apart(client, results, best):
    weak = results.predictions().drop_duplicates("gene").query("precision < 0.1")["gene"].iloc[0]
    page = client.get(f"/genes/{weak}").text
    assert "Weak leads" in page and "Predicted functions" not in page
    assert "Predicted functions" in client.get(f"/genes/{best.gene}").text


def test_the_evidence_states_the_score_as_explain_does(client, results, best):
    score = results.explain(best.gene, best.term).asked.score
    assert f"score {score:.3f}," in client.get(f"/evidence?gene={best.gene}&term={best.term}").text
