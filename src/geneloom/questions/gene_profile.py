"""All that a study holds on one gene, of any species."""

from __future__ import annotations

from dataclasses import dataclass

from geneloom.cypher.named import named_questions
from geneloom.ml.function.weak_leads import is_weak
from geneloom.questions.catalogue import Catalogue
from geneloom.questions.expression_profiles import ExpressionProfile
from geneloom.questions.notebook import ShownAsTables
from geneloom.questions.search import GeneSummary, summarise_gene

_ARTICLES = named_questions()["articles"].cypher + " LIMIT $limit"
_ALL = 2**31 - 1
# A large family would fill the page with plots.
_HOMOLOGS_PLOTTED = 3


@dataclass(frozen=True)
class StatedAnnotation:
    """A term that one of the study's files gives the gene, with any evidence code."""

    term: str
    name: str
    source: str
    evidence: str | None


@dataclass(frozen=True)
class ListedPrediction:
    """A row of predictions.tsv."""

    term: str
    name: str
    rank: int
    score: float
    precision: float
    held_out_precision: float
    basis: str
    evidence: str
    mixed_family: bool | None

    @property
    def weak(self) -> bool:
        """Whether it has too little support to count as a prediction."""
        return is_weak(self.precision, bool(self.evidence))


@dataclass(frozen=True)
class FurtherTerm:
    """A row of extensions.tsv: a term that a known gene may have too."""

    term: str
    name: str
    score: float
    held_out_precision: float


@dataclass(frozen=True)
class DoubtedAnnotation:
    """A row of doubts.tsv: an annotation that the other evidence contradicts, and what that favours."""

    term: str
    name: str
    score: float
    rival: str | None
    rival_name: str | None
    rival_score: float | None


@dataclass(frozen=True)
class Article:
    """An article on the gene or its homologs, which `cites` names; it cites `genes` in all."""

    article: str
    year: int | None
    cites: list[str]
    genes: int


@dataclass(frozen=True)
class GeneProfile(ShownAsTables):
    """A gene's page.

    Attributes:
        annotations: The most specific ones.
        predictions: The most precise first.
        paralogs: The other genes of its homolog group, in the target species.
        articles: The most focused first.
        expression: Its own profiles, or those of a few homologs where a source measured another species.
        note: Why it has no predictions, if it has none.
    """

    id: str
    species: str
    symbol: str | None
    description: str | None
    aliases: list[str]
    position: str | None
    annotations: list[StatedAnnotation]
    predictions: list[ListedPrediction]
    extensions: list[FurtherTerm]
    doubts: list[DoubtedAnnotation]
    homologs: list[GeneSummary]
    paralogs: list[GeneSummary]
    articles: list[Article]
    expression: list[ExpressionProfile]
    note: str | None


def gene_profile(catalogue: Catalogue, name: str, articles: int | None) -> GeneProfile:
    """See `Results.gene`."""
    gene = catalogue.genes[catalogue.finder.gene(name.strip())]
    annotations = [StatedAnnotation(**row) for row in catalogue.annotations[gene.id]]
    predictions = [ListedPrediction(**row) for row in catalogue.predictions[gene.id]]
    homologs = [other.id for other in catalogue.homologs_of(gene.id)]
    family, note = [], None
    if gene.species != catalogue.target:
        note = f"Functions are predicted only for genes of {catalogue.target}. See its homologs there."
    else:
        group = catalogue.annotation_index.gene_table.at[gene.id, "group"]
        family = [row["gene"] for row in catalogue.families[group] if row["gene"] not in (gene.id, *homologs)]
        if annotations and not predictions:
            note = "It has a known function, so it is not among the predictions for unknown genes."
        elif not predictions:
            note = "Its function is unknown, and its evidence is too weak for any term."
    found = catalogue.database.read(
        _ARTICLES, {"gene": gene.id, "limit": _ALL if articles is None else articles}
    )
    expression = [
        profile
        for source in catalogue.expression
        for profile in source.profiles([gene.id]) or source.profiles(homologs)[:_HOMOLOGS_PLOTTED]
    ]
    return GeneProfile(
        gene.id,
        gene.species,
        gene.symbol,
        gene.description,
        catalogue.aliases.get(gene.id, []),
        catalogue.positions.label(gene.id),
        annotations,
        predictions,
        [FurtherTerm(**row) for row in catalogue.extensions[gene.id]],
        [DoubtedAnnotation(**row) for row in catalogue.doubts[gene.id]],
        [summarise_gene(catalogue, other) for other in homologs],
        [summarise_gene(catalogue, other) for other in family],
        [Article(*record) for record in found],
        sorted(expression, key=lambda profile: profile.gene != gene.id),
        note,
    )
