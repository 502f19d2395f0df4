"""One search for genes and terms, by any of their names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from geneloom.ml.function.weak_leads import is_weak
from geneloom.questions.catalogue import Catalogue
from geneloom.questions.lookup import Gene
from geneloom.questions.notebook import ShownAsTables


@dataclass(frozen=True)
class GeneSummary:
    """A gene in a list.

    Attributes:
        description: Its symbol and description, or those of a homolog.
        status: "annotated", "predicted" or "unknown", as a gene with only weak leads is.
        term: Its first annotation or else its best prediction, whose name is `term_name`.
        precision: That of the prediction.
    """

    gene: str
    species: str
    description: str
    status: str
    term: str | None
    term_name: str | None
    precision: float | None


@dataclass(frozen=True)
class TermSummary:
    """A term in a list, with the number of the target species' genes that have it or a term below it."""

    term: str
    name: str
    genes: int


@dataclass(frozen=True)
class SearchResult(ShownAsTables):
    """The best matches, best first. `more` is true if the limit left some out."""

    query: str
    genes: list[GeneSummary]
    terms: list[TermSummary]
    more: bool


def search(catalogue: Catalogue, query: str, limit: int | None) -> SearchResult:
    """Up to `limit` genes and as many terms. A gene of a reference species gives its homologs."""
    query, stop = query.strip(), None if limit is None else limit + 1
    genes = list(islice(_genes(catalogue, query), stop))
    codes, texts = catalogue.term_texts
    exact = [query] if query in catalogue.annotation_index.ontology.terms else []
    terms = [*exact, *islice((codes[place] for place in texts.find(query) if codes[place] != query), stop)]
    return SearchResult(
        query,
        [summarise_gene(catalogue, gene, through) for gene, through in genes[:limit]],
        [summarise_term(catalogue, term) for term in terms[:limit]],
        more=limit is not None and max(len(genes), len(terms)) > limit,
    )


def summarise_gene(catalogue: Catalogue, gene: str, through: Gene | None = None) -> GeneSummary:
    """A gene's line in a list; `through` is the homolog by which it was found."""
    description = catalogue.describe(gene)
    if through:
        homolog = f"homolog of {through.id}" + (f" ({through.caption})" if through.caption else "")
        description = "; ".join(filter(None, [catalogue.genes[gene].caption, homolog]))
    if rows := catalogue.annotations[gene]:
        status = "annotated"
    else:
        rows = [
            row for row in catalogue.predictions[gene] if not is_weak(row["precision"], bool(row["evidence"]))
        ]
        status = "predicted" if rows else "unknown"
    best = rows[0] if rows else {}
    species = catalogue.genes[gene].species
    return GeneSummary(
        gene, species, description, status, best.get("term"), best.get("name"), best.get("precision")
    )


def summarise_term(catalogue: Catalogue, term: str) -> TermSummary:
    """A term's line in a list."""
    annotation_index = catalogue.annotation_index
    place, starts = annotation_index.ontology.terms.get_loc(term), annotation_index.labels.indptr
    return TermSummary(term, annotation_index.name(term), int(starts[place + 1] - starts[place]))


def _genes(catalogue: Catalogue, query: str) -> Iterator[tuple[str, Gene | None]]:
    """Each matching gene once, with the homolog that matched in its place. Exact names come first."""
    ids, texts = catalogue.gene_texts
    seen: set[str] = set()
    for found in chain(catalogue.finder.meant(query)[0], (ids[place] for place in texts.find(query))):
        gene = catalogue.genes[found]
        homologs = catalogue.homologs_of(found) if gene.species != catalogue.target else []
        own = [other.id for other in homologs if other.species == catalogue.target]
        for each in own or [found]:
            if each not in seen:
                seen.add(each)
                yield each, gene if own else None
