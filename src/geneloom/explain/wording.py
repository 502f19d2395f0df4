"""A walk through the graph as a sentence that a biologist can read."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import quote

from geneloom import cypher
from geneloom.explain.paths import GraphPath, Link
from geneloom.graph import schema
from geneloom.sources.elements import IS_HOMOLOG, Crossing

if TYPE_CHECKING:
    from geneloom.graph.database import Database


class Wording:
    """Sentences for some walks, whose nodes' symbols and names are fetched together."""

    def __init__(self, database: Database, walks: Iterable[GraphPath]) -> None:
        nodes = {(link.hop.end.name, link.end) for walk in walks for link in walk.links}
        self._captions: dict[tuple[str, str], str] = {}
        for label, declared in schema.NODES.items():
            ids = [node for own_label, node in nodes if own_label == label]
            if ids and declared.caption:
                query = cypher.read("explain/captions", label=label, caption=declared.caption)
                [[found]] = database.read(query, {"ids": ids})
                self._captions |= {(label, node): caption for node, caption in found}

    def sentence(self, walk: GraphPath, term: str, by_experiment: bool = False) -> str:
        """What leads from the walk's first gene to its last, which is annotated with `term`.

        For a hit between sequences it says if that was `by_experiment`, as a copy of a guess is no evidence.
        """
        clauses = [(_verb(link), self._noun(link)) for link in walk.links]
        if [verb for verb, _ in clauses] == [IS_HOMOLOG, IS_HOMOLOG]:
            clauses = [(f"shares the homolog {clauses[0][1]} with", clauses[1][1])]
        subject = "It"
        if clauses[0][0] == IS_HOMOLOG:
            subject = f"Its homolog {clauses.pop(0)[1]}"
        if not clauses:
            return f"{subject} is annotated with {term}."
        text = f"{subject} {' '.join(clauses[0])}"
        for verb, noun in clauses[1:]:
            text += f", a homolog of {noun}" if verb == IS_HOMOLOG else f", which {verb} {noun}"
        others = walk.reached - 1
        more = f", like {others:,} more gene{'s' * (others > 1)} this way" if others else ""
        last = walk.links[-1]
        aligned = last.hop.edge.name == schema.HOMOLOG_OF.type and _verb(last) != IS_HOMOLOG
        how = " by experiment" if by_experiment and aligned else ""
        return f"{text}, annotated{how} with {term}{more}."

    def _noun(self, link: Link) -> str:
        label = link.hop.end.name
        remark = self._captions.get((label, link.end))
        if label == schema.ARTICLE.label and link.degree > 1:
            remark = f"on {link.degree:,} genes"
        return f"{schema.NODES[label].noun} {link.end}".lstrip() + (f" ({remark})" if remark else "")


def article_url(walk: GraphPath) -> str | None:
    """Where to read the first article of a walk, if its ID is a PubMed ID or a DOI."""
    articles = (link.end for link in walk.links if link.hop.end.name == schema.ARTICLE.label)
    return next(filter(None, map(article_address, articles)), None)


def article_address(article: str) -> str | None:
    """Where to read an article, if its ID is a PubMed ID or a DOI."""
    if article.isdecimal():
        return f"https://pubmed.ncbi.nlm.nih.gov/{article}/"
    return f"https://doi.org/{quote(article)}" if article.startswith("10.") else None


def _verb(link: Link) -> str:
    verb = schema.EDGES[link.hop.edge.name].verb
    assert verb, "An edge without a verb is in no layer."
    return verb(Crossing(link.hop.start.name == schema.GENE.label, link.details, link.outward))
