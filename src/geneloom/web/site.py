"""What all requests share: the study, the templates, and what is too slow to work out for each."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import quote, urlencode

import pandas as pd
from fastapi import Depends, HTTPException, Request
from starlette.responses import HTMLResponse, Response

from geneloom.errors import InputError
from geneloom.explain.wording import article_address
from geneloom.export.annotation_formats import fitting_formats
from geneloom.export.tsv import tsv_text
from geneloom.labels.new_organism import reference_species
from geneloom.ml.function.bases import BASES
from geneloom.questions.indexes import records
from geneloom.questions.predictions import read_predictions
from geneloom.questions.term_profile import KnownGene, TermProfile
from geneloom.questions.term_tables import term_overview
from geneloom.report.page import environment
from geneloom.report.summary import summarise_run
from geneloom.results import Results
from geneloom.store import names
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import layer_names
from geneloom.web.addresses import gene_address, term_address
from geneloom.web.evidence import NamedExplanation, find_evidence
from geneloom.web.uploads import Uploads

# Tracing, ranking and exporting take up to a second. More of a kind at once would only slow the others.
_SLOW_AT_ONCE = 2
_EVIDENCE_KEPT = 2000

Tables = Mapping[str, Callable[[], Any]]
"""For each of a page's tables, a function that gives all its rows, as pandas.DataFrame takes them."""


class Site:
    """One study's app. What it keeps is dropped when the study is run again."""

    def __init__(self, results: Results) -> None:
        self.results, self.uploads = results, Uploads()
        self.slow_work = threading.Semaphore(_SLOW_AT_ONCE)
        self._tracing = threading.Semaphore(_SLOW_AT_ONCE)
        self.templates = environment(__package__)
        self.templates.filters |= {
            "gene_address": gene_address,
            "term_address": term_address,
            "article_address": article_address,
        }
        self.templates.globals["bases"] = BASES
        self._config = RunRecord(results.out).config
        self._record = lru_cache(1)(lambda _run: RunRecord(results.out))
        self._overview = lru_cache(1)(lambda _run: self._read_overview())
        self._evidence = lru_cache(_EVIDENCE_KEPT)(lambda _run, gene, term: self._trace(gene, term))

    def overview(self) -> dict[str, Any]:
        """The run's summary, with its terms, layers and export formats."""
        return self._overview(self._run())

    def evidence(self, gene: str, term: str) -> NamedExplanation:
        """Why a gene scores as it does for a term."""
        return self._evidence(self._run(), gene, term)

    def known_genes(self, term: TermProfile) -> list[KnownGene]:
        """The target's genes that have a term or, for an organism with no annotations, its references'."""
        references, index = reference_species(self._config), self._study().annotation_index
        if not references:
            return term.genes
        members = {gene: own for name in references for gene, own in index.members(term.term, name).items()}
        about = self.results.describe(members)
        return [
            KnownGene(gene, about[gene].description, own, index.name(own))
            for gene, own in sorted(members.items())
        ]

    def warm_up(self) -> None:
        """Ask one question of each kind, so that no user waits for an index or for a query's plan."""
        genes = self._study().annotation_index.genes[:2].tolist()
        self.results.gene(genes[0])
        term = self.overview()["terms"][0]
        self.results.search(genes[0].lower())
        self.results.shortlist(term["term"])
        self.evidence(term["best_gene"] or genes[0], term["term"])
        if self.overview()["layers"]:
            self.results.rank(genes)
        for template in self.templates.list_templates(["html"]):
            self.templates.get_template(template)

    def page(
        self, request: Request, template: str, tables: Tables | None = None, status: int = 200, **context: Any
    ) -> Response:
        """A page or, if its address has `download=NAME`, the whole of that table as TSV."""
        if tables and (name := request.query_params.get("download")):
            if name not in tables:
                raise HTTPException(404, f"This page has no table {name}.")
            subject = "-".join(request.path_params.values())
            return attachment(tsv_text(_cells(tables[name]())).encode(), f"{subject}-{name}.tsv".lstrip("-"))
        query, references = request.query_params.multi_items(), reference_species(self._config)
        shared = {
            "study": self._config,
            "simulated": self._config.simulated,
            "new_organism": {"references": references} if references else None,
            "query": request.query_params,
            "download": lambda name: f"?{urlencode([*query, ('download', name)], quote_via=quote)}",
        }
        return HTMLResponse(self.templates.get_template(template).render(shared | context), status)

    def _run(self) -> int:
        return (self.results.out / names.RECORD).stat().st_mtime_ns

    def _study(self) -> RunRecord:
        return self._record(self._run())

    def _trace(self, gene: str, term: str) -> NamedExplanation:
        with self._tracing:
            return find_evidence(self.results, gene, term, self._study().annotation_index.name)

    def _read_overview(self) -> dict[str, Any]:
        out = self.results.out
        study = self._study()
        study.require("predict", names.PREDICTIONS)
        predictions = read_predictions(out, study.annotation_index)
        terms = term_overview(out, study.annotation_index.ontology, predictions)
        return summarise_run(out, predictions, terms) | {
            "terms": records(terms),
            "layers": layer_names(out, without=study.config.function.without),
            "formats": fitting_formats(study.annotation_index.ontology.terms),
        }


async def _site(request: Request) -> Site:
    return request.app.state.site


TheSite = Annotated[Site, Depends(_site)]
"""A parameter of this type gets the app's site."""


@contextmanager
def or_not_found() -> Iterator[None]:
    """Answer a name that the study lacks with 404."""
    try:
        yield
    except InputError as error:
        raise HTTPException(404, str(error)) from error


def attachment(content: bytes, name: str) -> Response:
    """A file for the browser to save."""
    plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name)
    headers = {"Content-Disposition": f'attachment; filename="{plain}"'}
    kind = "text/tab-separated-values" if name.endswith(".tsv") else "application/octet-stream"
    return Response(content, media_type=kind, headers=headers)


def _cells(rows: Any) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    for column in table.select_dtypes(object):
        table[column] = table[column].map(lambda cell: "; ".join(cell) if isinstance(cell, list) else cell)
    return table
