"""All that a study holds on one term: its genes, how well it is predicted, and from which layers."""

from __future__ import annotations

from dataclasses import dataclass

from geneloom.questions.catalogue import Catalogue
from geneloom.questions.lookup import find_term
from geneloom.questions.notebook import ShownAsTables
from geneloom.questions.search import TermSummary, summarise_term


@dataclass(frozen=True)
class KnownGene:
    """A gene that has the term, with its most specific annotation at or below it."""

    gene: str
    description: str
    term: str
    name: str


@dataclass(frozen=True)
class Accuracy:
    """A method's row of metrics.tsv."""

    model: str
    ap: float | None
    ap_low: float | None
    ap_high: float | None
    auc: float | None
    precision_at_10: float | None
    precision_at_50: float | None


@dataclass(frozen=True)
class LayerShare:
    """A layer's share of what raised the scores of the term's known genes, and of its best candidates."""

    layer: str
    known: float
    candidates: float


@dataclass(frozen=True)
class TermProfile(ShownAsTables):
    """A term's page. `Results.shortlist` gives its candidates.

    Attributes:
        ancestors: The most general first.
        children: The terms directly below it that any gene has.
        scored: Whether the model was asked about it. If not, `accuracy` and `layers` are empty.
        scored_nearby: For a term that is not scored, the ancestors and descendants that are.
        accuracy: The model's, then the baselines'.
        layers: The largest share first; empty if the model does not tell.
    """

    term: str
    name: str
    ancestors: list[TermSummary]
    children: list[TermSummary]
    genes: list[KnownGene]
    scored: bool
    scored_nearby: list[TermSummary]
    accuracy: list[Accuracy]
    layers: list[LayerShare]

    @property
    def has_candidates(self) -> bool:
        """Whether the model scored it, or a term below it."""
        return self.scored or any(other not in self.ancestors for other in self.scored_nearby)


def term_profile(catalogue: Catalogue, text: str) -> TermProfile:
    """See `Results.term`."""
    annotation_index, ontology = catalogue.annotation_index, catalogue.annotation_index.ontology
    term = find_term(ontology, text.strip())
    place = ontology.terms.get_loc(term)

    def summaries(places: list[int]) -> list[TermSummary]:
        found = [summarise_term(catalogue, ontology.terms[other]) for other in places if other != place]
        return sorted((other for other in found if other.genes), key=lambda other: (-other.genes, other.term))

    ancestors = summaries(ontology.lineage[[place]].nonzero()[1].tolist())
    below = ontology.lineage[:, [place]].nonzero()[0]
    # A child lies below no descendant but itself.
    children = summaries(below[ontology.lineage[below][:, below].sum(axis=1) == 2].tolist())
    accuracy = [Accuracy(**row) for row in catalogue.accuracy[term]]
    nearby = [] if accuracy else [*ancestors, *summaries(below.tolist())]
    return TermProfile(
        term,
        annotation_index.name(term),
        ancestors,
        children,
        [
            KnownGene(gene, catalogue.describe(gene), own, annotation_index.name(own))
            for gene, own in sorted(annotation_index.members(term, catalogue.target).items())
        ],
        bool(accuracy),
        [other for other in nearby if catalogue.accuracy[other.term]],
        accuracy,
        [LayerShare(**row) for row in catalogue.layer_shares[term]],
    )
