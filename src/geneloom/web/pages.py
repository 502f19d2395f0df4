"""The pages of the study, a search, a gene and its evidence."""

from functools import cache
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import FileResponse, RedirectResponse, Response

from geneloom.errors import InputError
from geneloom.export.annotation_formats import FORMATS
from geneloom.questions.expression_profiles import ExpressionProfile
from geneloom.report.page import environment
from geneloom.store import names
from geneloom.web.addresses import gene_address
from geneloom.web.api import Text
from geneloom.web.drawings import evidence_graph
from geneloom.web.expression_plot import expression_plot
from geneloom.web.site import TheSite, attachment

_ASSETS = {"app.css": "text/css", "app.js": "text/javascript"}
_SUFFIXES = {"mapman": "mapman.txt", "gene2go": "map"}
_ARTICLES_SHOWN = 50

router = APIRouter()


@router.get("/")
def home(request: Request, site: TheSite) -> Response:
    """The run's summary and its terms."""
    overview = site.overview()
    has_report = (site.results.out / names.REPORT).is_file()
    return site.page(
        request, "home.html", {"terms": lambda: overview["terms"]}, **overview, has_report=has_report
    )


@router.get("/search")
def search(request: Request, site: TheSite, q: Text = "") -> Response:
    """Matching genes and terms; the ID of a gene or an isoform leads straight to its page."""
    found = site.results.search(q)
    if (
        len(found.genes) == 1
        and not found.terms
        and found.query.lower().startswith(found.genes[0].gene.lower())
    ):
        return RedirectResponse(gene_address(found.genes[0].gene), 303)
    tables = {
        "genes": lambda: site.results.search(q, limit=None).genes,
        "terms": lambda: site.results.search(q, limit=None).terms,
    }
    return site.page(request, "search.html", tables, found=found)


@router.get("/genes/{name:path}")
def gene(request: Request, site: TheSite, name: Text, term: Text = "") -> Response:
    """A gene. Its evidence takes ten times as long as the rest, so the page fetches that afterwards."""
    try:
        gene = site.results.gene(name, articles=_ARTICLES_SHOWN)
    except InputError as error:
        return site.page(
            request, "search.html", status=404, found=site.results.search(name), message=str(error)
        )
    tables = {
        "annotations": lambda: gene.annotations,
        "predictions": lambda: gene.predictions,
        "extensions": lambda: gene.extensions,
        "doubts": lambda: gene.doubts,
        "homologs": lambda: gene.homologs,
        "paralogs": lambda: gene.paralogs,
        "articles": lambda: site.results.gene(name, articles=None).articles,
        "expression": lambda: [row for profile in gene.expression for row in _samples(profile)],
    }
    return site.page(
        request,
        "gene.html",
        tables,
        gene=gene,
        term=term or next((row.term for row in gene.predictions or gene.annotations), ""),
        plots=[(profile, expression_plot(profile)) for profile in gene.expression],
        allows_for_unknown=site.overview()["allows_for_unknown"],
        more_articles=len(gene.articles) == _ARTICLES_SHOWN,
    )


@router.get("/evidence")
def evidence(request: Request, site: TheSite, gene: Text, term: Text) -> Response:
    """A gene's evidence for a term, as a page of its own, from which the gene's page takes its part."""
    found = site.evidence(gene, term)
    paths = [
        {"layer": layer.layer, "log_odds": layer.added, "text": path.text, "url": path.url}
        for layer in found.layers
        for path in layer.paths
    ]
    return site.page(
        request, "evidence.html", {"evidence": lambda: paths}, found=found, graph=evidence_graph(found)
    )


@router.get("/annotations/{format}")
def annotations(site: TheSite, format: Text, only: Text | None = None) -> Response:
    """What `geneloom export annotations` writes."""
    if format not in FORMATS:
        raise HTTPException(404, f"There is no format {format}.")
    with site.slow_work:
        found = site.results.annotations(only=only)
        return attachment(
            FORMATS[format](found.table, found.facts),
            f"{only or 'annotations'}.{_SUFFIXES.get(format, format)}",
        )


@router.get("/report.html")
def report(site: TheSite) -> Response:
    """The report, as a file to keep or mail. Its scripts are inline, which the app's own pages forbid."""
    if not (site.results.out / names.REPORT).is_file():
        raise HTTPException(404, "This run has no report.")
    return FileResponse(
        site.results.out / names.REPORT, headers={"Content-Security-Policy": "frame-ancestors 'none'"}
    )


@router.get("/static/{name}")
def asset(name: str) -> Response:
    """The style and the script, which start with the report's."""
    if name not in _ASSETS:
        raise HTTPException(404, "There is no such file.")
    return Response(
        _asset(name), media_type=_ASSETS[name], headers={"Cache-Control": "private, max-age=3600"}
    )


@cache
def _asset(name: str) -> str:
    return environment(__package__).get_template(name).render()


def _samples(profile: ExpressionProfile) -> list[dict[str, Any]]:
    rows = zip(profile.samples, profile.conditions, profile.times, profile.values, strict=True)
    columns = ("source", "gene", "sample", "condition", "time", "value")
    return [dict(zip(columns, (profile.source, profile.gene, *row), strict=True)) for row in rows]
