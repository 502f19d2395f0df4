from playwright.sync_api import expect

from geneloom.cypher.named import named_questions
from geneloom.graph.browser import browser_link, mark_candidates
from geneloom.graph.schema import PREDICTIONS_SOURCE


def test_a_link_opens_its_query_with_our_captions_and_guide(database, page):
    database.write(
        "CREATE (:Gene {id: 'Sotub02g017600'})-[:PREDICTED {rank: 1, source: $source}]->"
        "(:Term {id: '20.1', name: '<i>\"=1'})<-[:ANNOTATED_WITH]-(:Gene:GeneloomCandidate {id: 'Known'})",
        {"source": PREDICTIONS_SOURCE},
    )
    mark_candidates(database)
    page.goto(browser_link(database, "MATCH path = ()-->() WHERE size('&#%') = 1 + 2 RETURN path"))
    page.get_by_test_id("password").fill(database.server.password_file.read_text().strip())
    page.get_by_test_id("connect").click()

    guide = page.locator("article.guide")
    expect(guide).to_contain_text("(:Gene)-[:PREDICTED]->(:Term)")
    for question in named_questions().values():
        link = guide.get_by_text(question.title, exact=True)
        assert link.get_attribute("data-populate").endswith(f"\n{question.with_examples()}")

    page.get_by_test_id("editor-Run").click()
    expect(page.locator("g.node")).to_have_count(3)
    captions = {text.strip() for text in page.locator("g.node").all_text_contents()}
    assert captions == {"Sotub02g017600", "Known", '20.1 <i>"=1'}
    dark = page.locator("g.node", has=page.locator("circle[fill='#0b3c5d']"))
    expect(dark).to_have_text(["Sotub02g017600"])

    guide.get_by_text("Draw some of the best predictions").click()
    expect(page.get_by_test_id("activeEditor")).to_contain_text("PREDICTED")
