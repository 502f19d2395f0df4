"""The function report, driven in Chromium, on the demo's results with awkward text put into them."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from geneloom.files import read_json, read_tsv, write_json, write_tsv
from geneloom.report.function import write_report

AWKWARD = "=1+1 \"a\" 'b' </script><img src=x onerror=alert(1)> & $x$ {{ 7*7 }}"


@pytest.fixture
def out(finished, tmp_path):
    for suffix in ("json", "tsv", "parquet"):
        for file in finished.out.glob(f"*.{suffix}"):
            shutil.copy(file, tmp_path)
    return tmp_path


def predictions_of(out):
    return read_tsv(out / "predictions.tsv", text=("gene", "term", "term_name", "evidence"))


def show(page, report):
    """Open a report, and give the rows of its table of predictions."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report.as_uri())
    expect(page.locator("#waiting")).to_have_count(0)
    assert not errors
    return page.locator("#prediction-table .row")


def column(rows, place):
    return [text.split()[0] for text in rows.locator(f"td:nth-child({place})").all_inner_texts()]


def test_the_report_states_what_the_files_hold(finished, page):
    show(page, finished.out / "report.html")
    evaluation, found = (read_json(finished.out / name) for name in ("evaluation.json", "predictions.json"))
    ap = evaluation["splits"][evaluation["split"]][evaluation["model"]]["ap"]["mean"]
    cards = page.locator(".card strong").all_inner_texts()
    assert cards[:2] == [f"{found['confident']:,}", f"{found['confident_genes']:,}"]
    assert cards[3] == f"{ap:.2f}"
    expect(page.locator("header")).to_contain_text("This study is simulated")
    expect(page.locator("#accuracy table")).to_have_count(2)
    expect(page.locator("figure svg")).to_have_count(5)
    for source in read_json(finished.out / "sources.json")["sources"]:
        expect(page.locator("#sources")).to_contain_text(source)


def test_predictions_are_searched_filtered_paged_and_sorted(finished, page):
    predictions = predictions_of(finished.out)
    rows = show(page, finished.out / "report.html")
    assert column(rows, 1) == list(predictions["gene"][:20])
    assert rows.locator("td:last-child").all_inner_texts() == list(predictions["domains"][:20])
    page.locator("#predictions").get_by_text("Next").click()
    assert column(rows, 1) == list(predictions["gene"][20:40])

    page.locator("#predictions").get_by_role("button", name="Rank").click()
    assert column(rows, 1) == list(predictions.sort_values("rank", kind="stable")["gene"][:20])

    gene = predictions["gene"].iloc[-1]
    page.fill("#prediction-search", gene.swapcase())
    assert set(column(rows, 2)) == set(predictions["term"][predictions["gene"] == gene])
    page.fill("#prediction-search", "no such gene at all")
    expect(page.locator("#predictions .pager")).to_contain_text("No rows match")

    terms = page.locator("#term-table .row")
    term = column(terms, 1)[1]
    terms.nth(1).click()
    page.select_option("#prediction-least", "0.5")
    kept = predictions[(predictions["term"] == term) & (predictions["precision"] >= 0.5)]
    expect(page.locator("#predictions .pager")).to_contain_text(f"of {len(kept)}")
    assert set(column(rows, 2)) == {term}


def test_users_text_stays_text(out, page):
    predictions = predictions_of(out)
    gene, term = predictions.loc[0, ["gene", "term"]]
    write_tsv(out / "predictions.tsv", predictions.replace({"gene": {gene: AWKWARD}}))
    genes = pd.read_parquet(out / "genes.parquet").replace({"gene": {gene: AWKWARD}})
    genes.assign(description=AWKWARD).to_parquet(out / "genes.parquet")
    pd.read_parquet(out / "terms.parquet").assign(name=AWKWARD).to_parquet(out / "terms.parquet")
    write_json(out / "run.json", read_json(out / "run.json") | {"name": AWKWARD, "simulated": False})
    evaluation = read_json(out / "evaluation.json")
    evaluation["layers"][0]["layer"] = AWKWARD
    write_json(out / "evaluation.json", evaluation)
    urls = ["https://pubmed.ncbi.nlm.nih.gov/1/", "javascript:alert(1)", None]
    paths = pd.DataFrame({"gene": AWKWARD, "term": term, "layer": "literature", "text": AWKWARD, "url": urls})
    paths.to_parquet(out / "evidence.parquet")

    first = show(page, write_report(out)).first
    first.click()
    evidence = page.locator(".evidence")
    assert evidence.locator("dd").all_inner_texts() == [f"{AWKWARD} source", AWKWARD, AWKWARD]
    assert evidence.locator("a").get_attribute("href") == urls[0]
    assert shlex.split(evidence.locator("code").inner_text())[:4] == ["geneloom", "explain", AWKWARD, term]
    assert first.inner_text().count(AWKWARD) == 3
    assert page.title().endswith(AWKWARD)
    assert AWKWARD in page.locator("#layers svg text").all_text_contents()
    expect(page.locator("img, header .notice")).to_have_count(0)
    first.click()
    expect(evidence).to_have_count(0)


def test_a_model_that_loses_and_finds_nothing_says_so(out, page):
    write_tsv(out / "predictions.tsv", predictions_of(out)[:0])
    evaluation = read_json(out / "evaluation.json")
    evaluation["splits"][evaluation["split"]][evaluation["model"]]["ap"]["mean"] = 0.0
    write_json(out / "evaluation.json", evaluation | {"calibration": []})
    expect(show(page, write_report(out))).to_have_count(0)
    expect(page.locator("#summary")).to_contain_text("no better than the baseline")
    expect(page.locator("#summary")).to_contain_text("There are no predictions")


def test_the_longest_list_fits_in_15_mb(out, page):
    rng, count = np.random.default_rng(0), 200_000
    ids = np.char.add("Gene", np.arange(100_000).astype(str))
    descriptions = [rng.bytes(20).hex() for _ in ids]
    genes = pd.DataFrame({"gene": ids, "symbol": None, "description": descriptions, "group": range(len(ids))})
    genes.to_parquet(out / "genes.parquet")
    predictions = predictions_of(out).sample(count, replace=True, random_state=0)
    predictions = predictions.assign(gene=rng.choice(ids, count), score=rng.random(count))
    predictions.to_csv(out / "predictions.tsv", sep="\t", index=False)
    report = write_report(out)
    assert report.stat().st_size < 15e6
    show(page, report)
    expect(page.locator("#predictions .pager")).to_contain_text("of 200,000")


def test_a_row_leaves_other_keys_alone(finished, page):
    rows = show(page, finished.out / "report.html")
    rows.first.focus()
    page.keyboard.press("Tab")
    expect(rows.nth(1)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".evidence")).to_have_count(1)
    top = page.evaluate("scrollY")
    page.keyboard.press("PageDown")
    page.wait_for_function(f"() => scrollY > {top}")


def test_the_summary_opens_the_rows_it_counts_which_last_and_download(finished, page):
    show(page, finished.out / "report.html")
    link = page.locator("#summary [data-term]").first
    term = link.get_attribute("data-term")
    wanted = predictions_of(finished.out).query(f"term == {term!r} and precision >= 0.8")
    expect(link.locator("..")).to_contain_text(f": {len(wanted)},")
    link.click()
    page.reload()
    expect(page.locator("#predictions .pager")).to_contain_text(f"of {len(wanted)}")
    with page.expect_download() as download:
        page.locator("#predictions").get_by_text("Download these rows").click()
    columns = ["gene", "term", "term_name", "rank", "precision", "evidence"]
    saved = read_tsv(download.value.path(), text=("gene", "term"))
    assert saved[columns].to_numpy().tolist() == wanted[columns].to_numpy().tolist()


def test_the_search_knows_isoforms_homologs_and_known_genes(finished, page):
    rows = show(page, finished.out / "report.html")
    predictions = predictions_of(finished.out)
    pair = pd.read_parquet(finished.out / "homologs.parquet").merge(predictions[["gene"]]).iloc[-1]
    for text in (f"{pair.gene}.1.1", pair.homolog, pair.symbol):
        page.fill("#prediction-search", text)
        assert pair.gene in column(rows, 1)
    known = finished.term("stress.biotic").genes[0].gene
    page.fill("#prediction-search", known)
    expect(page.locator("#unlisted li")).to_contain_text([f"{known}"])
    expect(page.locator("#unlisted")).to_contain_text("It is annotated with 3.1 stress.biotic")
    page.fill("#prediction-search", "biotic stress")
    assert set(column(rows, 2)) == {"3.1"}


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 700)])
def test_nothing_is_cut_off_on_a_phone_or_on_paper(finished, page, media, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    show(page, finished.out / "report.html").first.click()
    rights = page.locator("td, dd").evaluate_all("all => all.map(cell => cell.getBoundingClientRect().right)")
    assert max(rights) <= width
    assert max(page.locator("#layers tr").evaluate_all("rows => rows.map(row => row.offsetHeight)")) < 120


def test_rows_without_support_are_marked(out, page):
    predictions = predictions_of(out)[:3].assign(precision=[0.9, 0.3, 0.0], evidence=["a 100%", "", "a 100%"])
    write_tsv(out / "predictions.tsv", predictions)
    rows = show(page, write_report(out))
    assert rows.locator("td:nth-child(6)").all_inner_texts() == ["a 100%", "weak lead", "weak lead"]
    expect(page.locator("#summary")).to_contain_text("2 of the candidates are marked as weak leads")


def test_the_doubts_come_with_the_planted_test(finished, page):
    show(page, finished.out / "report.html")
    test = read_json(finished.out / "evaluation.json")["doubts"]
    for text in (
        "all correct also yields some",
        f"When {test['planted']} wrong annotations were planted",
        f"{test['found']} of the {test['inspected']} most doubted",
    ):
        expect(page.locator("#summary")).to_contain_text(text)
