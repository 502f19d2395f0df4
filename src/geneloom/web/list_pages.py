"""The pages that take a gene list: a term with its shortlist, and the ranking."""

from pathlib import PurePath
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from starlette.datastructures import UploadFile
from starlette.responses import RedirectResponse, Response

from geneloom.errors import InputError
from geneloom.loaders.gene_selection import FDR
from geneloom.questions.indexes import records
from geneloom.web.addresses import term_address
from geneloom.web.api import Text
from geneloom.web.drawings import list_network
from geneloom.web.site import Site, TheSite, or_not_found
from geneloom.web.uploads import MAX_BYTES, is_lasting

_CANDIDATES_SHOWN, _RANKED_SHOWN = 500, 200
_LISTS = ("genes", "background")
# A text box shows a list again only if a person could edit it there.
_EDITABLE_BYTES = 100_000

Several = Annotated[list[Text], Query(default_factory=list)]

router = APIRouter()


@router.get("/terms/{text:path}")
def term(
    request: Request,
    site: TheSite,
    text: Text,
    basis: Several,
    genes: str = "",
    region: Text = "",
    min_precision: float = 0,
    each_gene: bool = False,
) -> Response:
    """A term, with the shortlist that the address asks for."""
    with or_not_found():
        term = site.results.term(text)
    shortlist, fault = None, None
    try:
        with site.uploads.file(genes, "list") as file:
            if term.has_candidates:
                choices: dict[str, Any] = {
                    "region": region,
                    "basis": basis,
                    "min_precision": min_precision,
                    "merge": not each_gene,
                }
                shortlist = site.results.shortlist(term.term, genes=file, **choices)
    except InputError as error:
        fault = str(error)
    known = site.known_genes(term)
    tables = {"genes": lambda: known, "accuracy": lambda: term.accuracy, "layers": lambda: term.layers}
    return site.page(
        request,
        "term.html",
        tables | ({"candidates": lambda: shortlist.candidates} if shortlist else {}),
        status=400 if fault else 200,
        term=term,
        known=known,
        held_out=site.overview()["held_out"],
        shortlist=shortlist,
        candidates=records(shortlist.candidates[:_CANDIDATES_SHOWN]) if shortlist else [],
        fault=fault,
        lists=_shown_lists(request, site),
    )


@router.get("/rank")
def rank(
    request: Request, site: TheSite, without: Several, genes: str = "", background: str = "", fdr: float = FDR
) -> Response:
    """The form for a gene list and, if the address holds one, what it gave."""
    form = {"layers": site.overview()["layers"], "lists": _shown_lists(request, site), "fdr": fdr}
    try:
        with site.uploads.file(genes, "list") as file, site.uploads.file(background, "background") as tested:
            if not file:
                return site.page(request, "rank.html", **form, found=None, fault=None)
            with site.slow_work:
                found = site.results.rank(file, tested, without=without, fdr=fdr)
    except InputError as error:
        return site.page(request, "rank.html", status=400, **form, found=None, fault=str(error))
    best = found.ranking[:_RANKED_SHOWN]
    about = site.results.describe([*best["gene"], *found.network["source"], *found.network["target"]])
    tables = {
        name: lambda name=name: getattr(found, name)
        for name in ("ranking", "enrichment", "network", "matches")
    }
    return site.page(
        request,
        "rank.html",
        tables,
        **form,
        found=found,
        fault=None,
        ranking=records(best),
        about=about,
        enriched=records(found.enrichment[found.enrichment["fdr"] <= FDR]),
        network=list_network(found, about),
    )


@router.post("/rank")
async def ask_for_ranking(request: Request, site: TheSite) -> Response:
    """Send the form's lists on to an address of their own."""
    return RedirectResponse(f"/rank?{await _as_query(request, site)}", 303)


@router.post("/terms/{text:path}")
async def ask_for_shortlist(request: Request, site: TheSite, text: Text) -> Response:
    """Likewise for a shortlist."""
    return RedirectResponse(f"{term_address(text)}?{await _as_query(request, site)}#candidates", 303)


async def _as_query(request: Request, site: Site) -> str:
    """A form's filled fields, with each list as its key. A file wins over text, and text over a key."""
    async with request.form(max_files=len(_LISTS), max_part_size=MAX_BYTES) as form:
        fields = [
            (name, value)
            for name, value in form.multi_items()
            if value and isinstance(value, str) and not name.startswith(_LISTS)
        ]
        for name in _LISTS:
            file, text = form.get(f"{name}_file"), str(form.get(f"{name}_text", "")).strip()
            if isinstance(file, UploadFile) and file.filename:
                fields.append(
                    (name, site.uploads.add(await file.read(), PurePath(file.filename).suffix.lower()))
                )
            elif text:
                fields.append((name, site.uploads.add(text.replace("\r\n", "\n").encode())))
            elif key := form.get(name):
                fields.append((name, str(key)))
    return urlencode(fields)


def _shown_lists(request: Request, site: Site) -> dict[str, dict[str, object]]:
    """For the form: each list's text if it can be edited or else its key, and whether its address lasts."""
    shown: dict[str, dict[str, object]] = {}
    for name in _LISTS:
        key, text = request.query_params.get(name, ""), ""
        try:
            content = site.uploads.content(key) if key else b""
            text = content.decode() if key.endswith(".txt") and len(content) <= _EDITABLE_BYTES else ""
        except InputError:
            key = ""
        except UnicodeDecodeError:
            pass
        shown[name] = {"text": text, "key": "" if text else key, "lasting": is_lasting(key)}
    return shown
