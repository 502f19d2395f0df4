"""A walk through the graph as a sentence that a biologist can read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import quote

from geneloom import cypher
from geneloom.explain.paths import Link, Walk
from geneloom.graph import schema

if TYPE_CHECKING:
    from geneloom.graph.database import Database

_HOMOLOG = "is a homolog of"
# What a gene does to a node that is not a gene, and what that node does to the next gene.
_VERBS = {
    schema.HOMOLOG_OF.type: (_HOMOLOG, _HOMOLOG),
    schema.CITED_IN.type: ("is cited in", "also cites"),
    schema.IN_GROUP.type: ("is in", "also holds"),
    schema.HAS_DOMAIN.type: ("has", "is also in"),
    schema.ANNOTATED_WITH.type: ("is annotated with", "also annotates"),
    schema.CHILD_OF.type: ("is related to", "is related to"),
}
_ACTIONS = {
    "act(_|ivat|$)": ("activates", "activated"),
    "inh(_|ibit|$)|repress": ("inhibits", "inhibited"),
    "": ("regulates", "regulated"),
}
_KINDS = {schema.HOMOLOG_GROUP.label: "group ", schema.DOMAIN.label: "domain ", schema.TERM.label: "term "}
_CAPTIONED = (schema.GENE.label, schema.DOMAIN.label, schema.TERM.label)


class Wording:
    """Sentences for some walks, whose nodes' symbols and names are fetched together."""

    def __init__(self, database: Database, walks: Iterable[Walk]) -> None:
        nodes = {(link.hop.end.name, link.end) for walk in walks for link in walk.links}
        self._captions: dict[tuple[str, str], str] = {}
        for label in _CAPTIONED:
            if ids := [node for kind, node in nodes if kind == label]:
                [[found]] = database.read(cypher.read("explain/captions", label=label), {"ids": ids})
                self._captions |= {(label, node): caption for node, caption in found}

    def sentence(self, walk: Walk, term: str) -> str:
        """What leads from the walk's first gene to its last, which is annotated with `term`."""
        clauses = [(_verb(link), self._noun(link)) for link in walk.links]
        if [verb for verb, _ in clauses] == [_HOMOLOG, _HOMOLOG]:
            clauses = [(f"shares the homolog {clauses[0][1]} with", clauses[1][1])]
        subject = "It"
        if clauses[0][0] == _HOMOLOG:
            subject = f"Its homolog {clauses.pop(0)[1]}"
        if not clauses:
            return f"{subject} is annotated with {term}."
        text = f"{subject} {' '.join(clauses[0])}"
        for verb, noun in clauses[1:]:
            text += f", a homolog of {noun}" if verb == _HOMOLOG else f", which {verb} {noun}"
        others = walk.reached - 1
        more = f", like {others:,} more gene{'s' * (others > 1)} this way" if others else ""
        return f"{text}, annotated with {term}{more}."

    def _noun(self, link: Link) -> str:
        label = link.hop.end.name
        if label == schema.ARTICLE.label:
            return f"article {link.end}" + (f" (on {link.degree:,} genes)" if link.degree > 1 else "")
        caption = self._captions.get((label, link.end))
        return _KINDS.get(label, "") + link.end + (f" ({caption})" if caption else "")


def article_url(walk: Walk) -> str | None:
    """Where to read the first article of a walk, if its ID is a PubMed ID or a DOI."""
    for link in walk.links:
        if link.hop.end.name == schema.ARTICLE.label:
            if link.end.isdecimal():
                return f"https://pubmed.ncbi.nlm.nih.gov/{link.end}/"
            if link.end.startswith("10."):
                return f"https://doi.org/{quote(link.end)}"
    return None


def _verb(link: Link) -> str:
    match link.hop.edge.name:
        case schema.INTERACTS_WITH.type:
            return _interaction(str(link.detail or ""), link.outward)
        case schema.SIMILAR_TO.type:
            # Only time courses are compared condition by condition.
            timed = link.detail != "all"
            return f"has a time course in {link.detail} like that of" if timed else "is expressed like"
        case schema.NEAR.type:
            return "lies next to" if link.detail == 1 else f"lies {link.detail} genes from"
    return _VERBS[link.hop.edge.name][link.hop.start.name != schema.GENE.label]


def _interaction(kind: str, outward: bool | None) -> str:
    """
    >>> _interaction("act_TF", False), _interaction("binding", None), _interaction("genetic", None)
    ('is activated (act_TF) by', 'binds', 'interacts (genetic) with')
    """
    named = f" ({kind})" if kind else ""
    if outward is None:
        return "binds" if kind.lower() == "binding" else f"interacts{named} with"
    active, passive = next(verbs for start, verbs in _ACTIONS.items() if re.match(start, kind, re.IGNORECASE))
    return f"{active}{named}" if outward else f"is {passive}{named} by"
