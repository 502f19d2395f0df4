"""What `explain` finds, as values and as text."""

from __future__ import annotations

import json
import math
import re
from dataclasses import asdict, dataclass
from html import escape

from geneloom.explain.domain_check import Verdict
from geneloom.explain.tracer import EvidencePath
from geneloom.ml.function.weak_leads import is_weak
from geneloom.questions.lookup import Gene

_HOMOLOGS_SHOWN = 5
_PREDICTIONS_SHOWN = 10


@dataclass(frozen=True)
class Annotation:
    """A term that the study's files give the gene, and that the model could learn from."""

    term: str
    name: str
    evidence: list[str]


@dataclass(frozen=True)
class Prediction:
    """A gene's score for a term; the other fields are there if predictions.tsv lists the pair."""

    term: str
    name: str | None
    rank: int | None
    score: float | None
    precision: float | None
    held_out_precision: float | None = None
    basis: str | None = None

    @property
    def weak(self) -> bool:
        """Whether it is listed with too little support to count as a prediction."""
        # Release 0.2.0 stored neither a basis nor a held-out precision.
        has_evidence = bool(self.basis) or self.held_out_precision is None
        return self.precision is not None and is_weak(self.precision, has_evidence)


@dataclass(frozen=True)
class LowScore:
    """Why a score is low.

    Attributes:
        term_genes, known_genes: How many genes have the term, and of how many known ones.
        competitors: Unrelated terms for which the gene scores higher.
        against: The evidence against the term, as sentences.
        score: The score to account for.
        added: The log-odds that all layers added.
        remainder_causes: What else moves a score in this model, which it does not record one by one.
    """

    term_genes: int
    known_genes: int
    competitors: list[Prediction]
    against: list[str]
    score: float
    added: float
    remainder_causes: str

    @property
    def remainder(self) -> float:
        """The log-odds that the base rate and the layers leave to reach the score, to the nearest 0.1."""
        return round(_log_odds(self.score) - _log_odds(self.term_genes / self.known_genes) - self.added, 1)

    def sentences(self) -> list[str]:
        """The reasons, the base rate first."""
        share = self.term_genes / self.known_genes
        lines = [
            f"The base rate is {three_digits(share)}: "
            f"{self.term_genes:,} of {self.known_genes:,} known genes have it.",
            f"In log-odds, the base rate ({_log_odds(share):+.1f}), all layers ({self.added:+z.1f}) and a "
            f"remainder ({self.remainder:+z.1f}) add up to {_log_odds(self.score):+.1f}, "
            f"which is the score of {three_digits(self.score)}.",
        ]
        if self.remainder:
            lines.append(f"The remainder is known only as a whole. It comes from {self.remainder_causes}.")
        if self.competitors:
            named = (
                f"{p.term} {p.name or ''}".rstrip() + f" ({three_digits(p.score)})" for p in self.competitors
            )
            lines.append(f"The gene scores higher for {'; '.join(named)}.")
        return [*lines, *self.against]


@dataclass(frozen=True)
class LayerEvidence:
    """The log-odds that a layer added to a score, if the model tells, and its best paths."""

    layer: str
    added: float | None
    paths: list[EvidencePath]


@dataclass(frozen=True)
class Explanation:
    """A gene, and why it scores as it does for a term. `print` it, or read its parts.

    Attributes:
        predictions: All that predictions.tsv lists for the gene, the most precise first.
        asked: The term that was asked about. Without one, `layers` is empty and `domains` is None.
        layers: The layer that added most comes first.
        low_score: Why the score is low, if it is.
        domains: The domain check, if the study has one.
        notes: What to bear in mind.
        cypher: A query that draws the paths.
        link: Opens Neo4j Browser with that query.
        start_first: If the database was started only for this question, the command that starts it again.
    """

    gene: Gene
    homologs: list[Gene]
    annotations: list[Annotation]
    predictions: list[Prediction]
    asked: Prediction | None
    layers: list[LayerEvidence]
    domains: Verdict | None
    notes: list[str]
    cypher: str
    link: str
    start_first: str | None
    low_score: LowScore | None = None

    def to_json(self) -> str:
        """Every field, as a JSON object."""
        return json.dumps(asdict(self), indent=1, ensure_ascii=False)

    def __str__(self) -> str:
        lines = [_gene(self.gene)]
        lines += [
            f"  homolog in {other.species}: {_gene(other)}" for other in self.homologs[:_HOMOLOGS_SHOWN]
        ]
        if len(self.homologs) > _HOMOLOGS_SHOWN:
            lines.append(f"  and {len(self.homologs) - _HOMOLOGS_SHOWN:,} more homologs")
        body = self._reasons(self.asked) if self.asked else self._profile()
        how = f"Run `{self.start_first}`, then open" if self.start_first else "Open"
        return "\n".join([*lines, "", *body, "", f"{how} this link to see it in Neo4j Browser:", self.link])

    def _repr_html_(self) -> str:
        """For notebooks: the text, with articles and Neo4j Browser as links."""
        text = escape(str(self).removesuffix(self.link))
        text = re.sub(r"https://pubmed\.ncbi\.nlm\.nih\.gov/\d+/", r'<a href="\g<0>">\g<0></a>', text)
        link = f'<a href="{escape(self.link)}">Neo4j Browser</a>'
        return f'<pre style="white-space: pre-wrap">{text}{link}</pre>'

    def _profile(self) -> list[str]:
        lines = ["Annotations" if self.annotations else "No annotations."]
        for annotation in self.annotations:
            codes = f" [{', '.join(annotation.evidence)}]" if annotation.evidence else ""
            lines.append(f"  {annotation.term} {annotation.name}".rstrip() + codes)
        for heading, weak in (("Best predictions", False), ("Weak leads, with little or no support", True)):
            rows = [p for p in self.predictions if p.weak == weak]
            lines += ["", heading, "  precision   score   rank  term"] * bool(rows)
            lines += [
                f"  {three_digits(p.precision):>9}  {three_digits(p.score):>6}  {p.rank:5}  "
                + f"{p.term} {p.name or ''}".rstrip()
                for p in rows[:_PREDICTIONS_SHOWN]
            ]
        return [*lines, *self.notes]

    def _reasons(self, asked: Prediction) -> list[str]:
        lines = [f"Term {asked.term} {asked.name or ''}".rstrip()]
        if asked.score is not None:
            precision = three_digits(asked.precision)
            listed = asked.rank and f", expected precision {precision}, candidate {asked.rank:,} for the term"
            lines.append(f"Score {three_digits(asked.score)}{listed or ''}.")
        if asked.basis and asked.held_out_precision is not None:
            held_out = three_digits(asked.held_out_precision)
            lines.append(
                f"Main basis: {asked.basis}. Known genes with such a score had precision {held_out}."
            )
        lines += [*([self.domains.text] if self.domains else []), *self.notes]
        if self.low_score:
            lines += ["", "Why the score is low", *(f"  - {reason}" for reason in self.low_score.sentences())]
        idle = [layer for layer in self.layers if not layer.paths and (layer.added or 0) <= 0]
        for layer in self.layers:
            if layer in idle:
                continue
            lines += ["", layer.layer + ("" if layer.added is None else f": {layer.added:+.1f} log-odds")]
            lines += [f"  - {path.text} {path.url or ''}".rstrip() for path in layer.paths]
            if not layer.paths:
                lines.append(
                    "  No path leads straight to an annotated gene; this comes from the wider network."
                )
        if idle:
            names = [layer.layer + (f" ({layer.added:+.1f})" if layer.added else "") for layer in idle]
            lines += ["", f"No path to an annotated gene in: {', '.join(names)}."]
        return lines


def _log_odds(probability: float) -> float:
    """To the nearest 0.1, as the layers' are stored, so that the figures shown add up.

    >>> _log_odds(0.08), _log_odds(0), _log_odds(1)
    (-2.4, -69.1, 13.8)
    """
    return round(math.log(max(probability, 1e-30) / max(1 - probability, 1e-6)), 1)


def three_digits(number: float | None) -> str:
    """Three digits, never rounded up to a certainty.

    >>> three_digits(0.99997), three_digits(0.5), three_digits(0.000123)
    ('0.999', '0.500', '0.00012')
    """
    if number is None:
        return ""
    return f"{number:.2g}" if abs(number) < 0.01 else f"{min(number, 0.999) if number < 1 else number:.3f}"


def _gene(gene: Gene) -> str:
    symbol = f" ({gene.symbol})" if gene.symbol and gene.symbol != gene.id else ""
    return gene.id + symbol + (f", {gene.description}" if gene.description else "")
