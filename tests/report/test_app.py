"""`geneloom serve` on the demo, on loopback, driven in Chromium."""

import signal
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def app(finished):
    """The address of the running app."""
    command = [sys.executable, "-m", "geneloom", "serve", "--out", finished.out, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().split()[-1]
            assert link.startswith("http://127.0.0.1:")
            yield link
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.fixture
def page(page):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    yield page
    assert not faults


@pytest.fixture(scope="module")
def best(finished):
    return finished.predictions().iloc[0]


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def test_the_keyboard_leads_from_a_search_through_the_evidence(app, page, best):
    page.goto(app)
    page.keyboard.press("/")
    page.keyboard.type(f"{best.gene.lower()}.1")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(best.gene)
    expect(page.locator("#evidence dd").first).to_contain_text("annotated with")
    expect(page.locator("#evidence .asked")).to_contain_text(best.gene)
    expect(page.locator("#expression svg").first).to_be_visible()

    picture = Image.open(saved(page, page.locator("#evidence").get_by_role("button", name="PNG")))
    assert picture.width == 2400 and len(picture.convert("L").getcolors()) > 100
    picture.close()
    assert best.gene in saved(page, page.locator("#evidence").get_by_role("button", name="SVG")).read_text()

    nodes = page.locator("#evidence svg a[href]")
    following = nodes.nth(1).locator("text").first.text_content()
    nodes.first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(following)


def test_a_shortlist_keeps_its_filters_and_downloads_its_rows(app, page, finished):
    page.goto(f"{app}terms/stress.biotic")
    page.get_by_label("Within a region").fill("chr1")
    page.get_by_label("network evidence").check()
    page.get_by_role("button", name="Show candidates").click()
    page.wait_for_url("**region=chr1**")
    page.reload()
    expect(page.get_by_label("network evidence")).to_be_checked()
    wanted = finished.shortlist("stress.biotic", region="1", basis="network").candidates
    table = pd.read_csv(saved(page, page.locator("#candidates").get_by_text("Download as TSV")), sep="\t")
    assert list(table["gene"]) == list(wanted["gene"]) != []
    page.locator("#candidates").get_by_role("button", name="Gene", exact=False).last.click()
    expect(page.locator("#candidates tbody tr").first).to_contain_text(wanted["gene"].min())


def test_a_pasted_list_fits_a_phone_as_every_page_does(app, page, finished, best):
    genes = [row.gene for row in finished.term("1.1").genes[:30]]
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{app}rank")
    page.get_by_label("Your genes", exact=True).fill(", ".join(genes))
    page.get_by_role("button", name="Rank", exact=True).click()
    expect(page.locator("#verdict")).to_contain_text("The list has signal")
    expect(page.locator("#enrichment tbody tr").first).to_contain_text("1.1")
    assert page.locator("#network svg a").count() > len(genes)
    for address in (page.url, app, f"{app}genes/{best.gene}", f"{app}terms/1.1", f"{app}search?q=crop"):
        page.goto(address, wait_until="networkidle")
        widest = "Math.max(...[...document.querySelectorAll('html, table')].map(part => part.scrollWidth))"
        assert page.evaluate(widest) <= 390, address
