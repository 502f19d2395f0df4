"""The expression report, in Chromium."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import geneloom

GENES = [f"ENSG{number:011}" for number in range(30)]


def report_of(out, *, counts=False, sources=None):
    random = np.random.default_rng(0)
    values = random.normal(size=(30, 3)) @ random.normal(size=(3, 80)) / 2 + random.uniform(5, 10, (30, 1))
    matrix = pd.DataFrame(values, pd.Index(GENES, name="gene"), [f"sample{n}" for n in range(80)])
    section = {"matrix": (2**matrix).round() if counts else matrix, "landmarks": GENES[:10]}
    content = {
        "species": {"human": {}},
        "sources": sources or {},
        "expression": section | {"model": "linear", "epochs": 2},
    }
    return geneloom.Study(content, out=out).train_expression()["report"].as_uri()


@pytest.mark.parametrize("width", [390, 1280])
def test_a_gene_is_found_by_its_symbol(page, tmp_path, width):
    names = pd.DataFrame({"gene_id": GENES[:-1], "symbol": [f"SYM{n}" for n in range(29)]})
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(report_of(tmp_path, sources={"names": {"kind": "aliases", "table": names}}))
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.get_by_label("Find genes").fill("sym17")
    expect(page.locator("#table tbody tr")).to_contain_text([GENES[17]])
    expect(page.locator("#table tbody tr")).to_have_count(1)
    errors = pd.read_table(tmp_path / "gene_errors.tsv", index_col="symbol")
    assert errors.at["SYM17", "gene"] == GENES[17]


def test_the_errors_of_counts_are_not_said_to_be_in_counts(page, tmp_path):
    page.goto(report_of(tmp_path, counts=True))
    expect(page.locator("#table th")).to_contain_text(["Gene", "z-scores", "log2 CPM", "Correlation"])


def test_the_models_have_no_empty_columns(page, tmp_path):
    page.goto(report_of(tmp_path))
    headings = page.locator("#models th").all_text_contents()
    assert headings == ["Model", "Parameters", "Epochs", "Seconds", "Validation MAE", "Test MAE"]
