"""The JSON API. FastAPI makes its OpenAPI description from these signatures and docstrings."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from geneloom.ml.function.list_signal import Verdict
from geneloom.questions.gene_profile import GeneProfile
from geneloom.questions.indexes import records
from geneloom.questions.search import SearchResult
from geneloom.questions.term_profile import TermProfile
from geneloom.web.evidence import NamedExplanation
from geneloom.web.site import TheSite, or_not_found

MAX_TEXT = 300
# More than the largest genomes have genes.
_MAX_NAMES = 500_000

Text = Annotated[str, StringConstraints(max_length=MAX_TEXT)]
Names = Annotated[list[Text], Field(max_length=_MAX_NAMES)]
Rows = list[dict[str, Any]]

router = APIRouter()


class _Request(BaseModel):
    # A misspelt "background" must not pass for none.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class RankRequest(_Request):
    """A gene list."""

    genes: Names = Field(description="IDs, symbols or aliases, of any species of the study.")
    background: Names | None = Field(None, description="The genes that could have been on the list.")
    without: Names = Field([], description="Layers to leave out.")
    limit: int | None = Field(1000, ge=0, description="The most rows of the ranking; null for all.")


class ShortlistRequest(_Request):
    """A term, and which of its candidates to give."""

    model_config = ConfigDict(coerce_numbers_to_str=False)

    term: Text
    genes: Names | None = None
    region: Text | None = Field(None, description="CHROMOSOME, CHROMOSOME:START-END or GENE..GENE.")
    basis: Names = Field([], description="Any of family, tandem and network.")
    min_precision: float = Field(0, ge=0, le=1)
    merge: bool = Field(True, description="One row for a gene family or a tandem cluster.")


@dataclass(frozen=True)
class RankAnswer:
    """The fields of `Results.rank`, with each table as a list of rows. `ranked` counts the whole ranking."""

    verdict: str
    signal: Verdict
    auc: float
    ap: float
    chance_auc: float
    chance_ap: float
    matched_on: str
    background: int | None
    layers: dict[str, float]
    notes: list[str]
    ranked: int
    ranking: Rows
    enrichment: Rows
    network: Rows
    matches: Rows


@dataclass(frozen=True)
class ShortlistAnswer:
    """The fields of `Results.shortlist`."""

    term: str
    name: str
    notes: list[str]
    known: list[str]
    candidates: Rows


@router.get("/search")
def search(site: TheSite, q: Text, limit: Annotated[int, Query(ge=1, le=10_000)] = 50) -> SearchResult:
    """Genes by ID, isoform, symbol, description or a homolog's names, and terms by code or name."""
    return site.results.search(q, limit=limit)


@router.get("/genes/{name:path}")
def gene(site: TheSite, name: Text, articles: Annotated[int, Query(ge=0, le=100_000)] = 50) -> GeneProfile:
    """A gene's annotations, predictions, homologs, articles and expression."""
    with or_not_found():
        return site.results.gene(name, articles=articles)


@router.get("/terms/{term:path}")
def term(site: TheSite, term: Text) -> TermProfile:
    """A term's known genes, its accuracy, and the layers that matter for it."""
    with or_not_found():
        return site.results.term(term)


@router.get("/evidence")
def evidence(site: TheSite, gene: Text, term: Text) -> NamedExplanation:
    """Why a gene scores as it does for a term: the paths in each layer, as sentences and as nodes."""
    with or_not_found():
        return site.evidence(gene, term)


@router.post("/shortlist")
def shortlist(site: TheSite, asked: ShortlistRequest) -> ShortlistAnswer:
    """A term's candidates, within a gene list or a region."""
    found = site.results.shortlist(**asked.model_dump())
    return ShortlistAnswer(found.term, found.name, found.notes, found.known, records(found.candidates))


@router.post("/rank")
def rank(site: TheSite, asked: RankRequest) -> RankAnswer:
    """Rank the rest of the genome by a gene list, and find the terms that it is rich in."""
    with site.slow_work:
        found = site.results.rank(asked.genes, asked.background, without=asked.without)
    tables: dict[str, Any] = {
        name: records(getattr(found, name)) for name in ("enrichment", "network", "matches")
    }
    tables["ranking"] = records(found.ranking[: asked.limit])
    return RankAnswer(**vars(found) | tables, verdict=found.verdict, ranked=len(found.ranking))
