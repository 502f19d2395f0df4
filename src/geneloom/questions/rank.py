"""A user's own gene list: the rest of the genome ranked by it, and the terms that it is rich in."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.layer_paths import require_layers
from geneloom.loaders.gene_selection import FDR
from geneloom.ml.function.list_signal import Verdict
from geneloom.questions.catalogue import Catalogue
from geneloom.questions.enrichment import enrichment
from geneloom.questions.gene_lists import GeneSource, MatchedList, match_list

_SHOWN = 10
# As many as stay readable in one drawing.
_DRAWN_LISTED, _DRAWN_CANDIDATES = 40, 20

_VERDICTS = {
    "clear": "The list has signal: its genes find each other far better than those of random lists do.",
    "weak": "The list has little or no signal: it is barely ahead of random lists. Do not trust the ranking.",
    "none": "The list has no signal: random lists do as well. Do not trust the ranking.",
    "untested": "The list has too few unrelated genes to tell whether it has signal.",
}
_ASK_FOR_BACKGROUND = (
    " Genes that an experiment merely detects can be that far ahead. Give its tested genes as the background."
)


@dataclass(frozen=True)
class RankedList:
    """What a gene list gave. `print` it for a summary.

    Attributes:
        matches: name, gene and how, a row for each gene that a name stood for, or one with a null gene.
        ranking: rank, gene, symbol, description and score of every gene that is not on the list, best first.
        auc: How well held-out genes of the list were found again, as the area under the ROC curve.
        ap: The same as average precision.
        chance_auc: The mean AUC of random lists of like degree, drawn from the background if there is one.
        chance_ap: Their mean average precision.
        matched_on: What they are alike in: "degree", or "degree and expression" if the folder has that.
        signal: "clear", "weak", "none", or "untested" for a list of fewer than five unrelated genes.
        background: How many genes could have been on the list, or None if that is the whole genome.
        layers: Each layer's share in the ranking, the largest first.
        enrichment: term, name, in_list, in_genome, fold, p and fdr of each term that a listed gene has.
            With a background, in_genome counts only its genes.
        network: source, target, layer and weight of the strongest links among the list's most typical genes
            and the best candidates.
        notes: How the list and the background were read.
    """

    matches: pd.DataFrame
    ranking: pd.DataFrame
    auc: float
    ap: float
    chance_auc: float
    chance_ap: float
    matched_on: str
    signal: Verdict
    background: int | None
    layers: dict[str, float]
    enrichment: pd.DataFrame
    network: pd.DataFrame
    notes: list[str]

    @property
    def verdict(self) -> str:
        """Whether the list has signal, in words."""
        if self.signal == "weak" and not self.background:
            return _VERDICTS["weak"] + _ASK_FOR_BACKGROUND
        return _VERDICTS[self.signal]

    @property
    def accuracy(self) -> str:
        """The figures behind the verdict, in words."""
        pool = " from the background" if self.background else ""
        return (
            f"In cross-validation the list finds its own genes with AUC {self.auc:.2f} and AP {self.ap:.2g}. "
            f"Random lists of like {self.matched_on}{pool} get "
            f"{self.chance_auc:.2f} and {self.chance_ap:.2g}."
        )

    def __str__(self) -> str:
        carried = [f"{name} {share:.0%}" for name, share in self.layers.items() if share >= 0.01]
        enriched = self.enrichment[self.enrichment["fdr"] <= FDR]
        against = "background's" if self.background else "genome's"
        return "\n".join(
            [
                *self.notes,
                self.verdict,
                *([] if self.signal == "untested" else [self.accuracy]),
                f"Layers that carried it: {', '.join(carried) or 'none'}.",
                f"Terms enriched at FDR {FDR}, against the {against} known genes: {len(enriched):,}",
                *(
                    f"  {row.term} {row.name}: {row.in_list:,} of its {row.in_genome:,} genes, "
                    f"{row.fold:.1f}-fold, FDR {row.fdr:.2g}"
                    for row in enriched[:_SHOWN].itertuples()
                ),
            ]
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>{self.ranking.head(_SHOWN).to_html(index=False)}"


def rank(
    catalogue: Catalogue,
    genes: GeneSource,
    background: GeneSource | None,
    without: Collection[str],
    fdr: float,
) -> RankedList:
    """See `Results.rank`."""
    annotation_index = catalogue.annotation_index
    without = [without] if isinstance(without, str) else list(without)
    matched = match_list(catalogue, genes, fdr)
    members = matched.units >= 0
    if members.sum() < 2:
        raise InputError(" ".join([*matched.notes, "A ranking needs at least 2 genes."]))
    background = matched.tested if background is None else background
    units, notes = _units(catalogue, matched, background)
    require_layers(catalogue.ranker.layers, without)
    found = catalogue.ranker.rank(members, units, without)

    order = np.argsort(-found.scores, kind="stable")
    listed, others = order[members[order]], order[~members[order]]
    ranking = annotation_index.gene_table[["symbol", "description"]].iloc[others].reset_index()
    ranking.insert(0, "rank", ranking.index + 1)
    terms = pd.DataFrame({"term": annotation_index.ontology.terms, "name": annotation_index.ontology.names})
    table = enrichment(annotation_index.labels, members, units)
    # One gene for each name and each candidates' family, or a single family could fill the drawing.
    listed = listed[~pd.Index(units[listed]).duplicated()] if len(listed) > _DRAWN_LISTED else listed
    best = others[~annotation_index.gene_table["group"].iloc[others].duplicated().to_numpy()]
    drawn = catalogue.ranker.links(listed[:_DRAWN_LISTED], best[:_DRAWN_CANDIDATES], found.shares)
    links = [
        (annotation_index.genes[start], annotation_index.genes[end], *rest) for start, end, *rest in drawn
    ]
    return RankedList(
        matches=pd.DataFrame(map(vars, matched.matches))
        .rename(columns={"genes": "gene"})
        .explode("gene", ignore_index=True),
        ranking=ranking.assign(score=found.scores[others]),
        auc=found.signal.auc,
        ap=found.signal.ap,
        chance_auc=found.signal.chance_auc,
        chance_ap=found.signal.chance_ap,
        matched_on="degree and expression" if catalogue.expression_levels else "degree",
        signal=found.signal.verdict,
        background=None if background is None else int((units >= 0).sum()),
        layers=found.shares,
        enrichment=terms.loc[table.index].join(table).reset_index(drop=True),
        network=pd.DataFrame(links, columns=["source", "target", "layer", "weight"]),
        notes=[*matched.notes, *notes, *([f"Left out: {', '.join(without)}."] if without else [])],
    )


def _units(
    catalogue: Catalogue, matched: MatchedList, background: GeneSource | None
) -> tuple[np.ndarray, list[str]]:
    """The units of `ListRanker.rank`: the list's names, and then the background's or else all other genes."""
    members, first_free = matched.units >= 0, len(matched.matches)
    if background is None:
        return np.where(members, matched.units, first_free + np.arange(len(members))), []
    tested = match_list(catalogue, background, fdr=1, what="background")
    others = (tested.units >= 0) & ~members
    if not others.any():
        raise InputError("The background has only the list's own genes. Give all that the experiment tested.")
    added, missed = (
        int((members & (tested.units < 0)).sum()),
        sum(not match.genes for match in tested.matches),
    )
    note = f"The background has {(members | others).sum():,} genes"
    note += f", with {added:,} of the list's that it lacked" if added else ""
    note += f"; {missed:,} of its {len(tested.matches):,} names did not match." if missed else "."
    return np.select([members, others], [matched.units, first_free + tested.units], -1), [note]
