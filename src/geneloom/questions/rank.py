"""A user's own gene list: the rest of the genome ranked by it, and the terms that it is rich in."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

from geneloom.errors import InputError
from geneloom.loaders.genelist import read_gene_list
from geneloom.ml.function.list_ranking import rank_genes
from geneloom.questions.lookup import GeneFinder, Match
from geneloom.store.run_record import RunRecord

if TYPE_CHECKING:
    from geneloom.graph.database import Database

FDR = 0.05
MIN_TERM_GENES = 3
_SHOWN = 10


@dataclass(frozen=True)
class RankedList:
    """What a gene list gave. `print` it for a summary.

    Attributes:
        matches: name, gene and how, a row for each gene that a name stood for, or one with a null gene.
        ranking: rank, gene, symbol, description and score of every gene that is not on the list, best first.
        auc: How well held-out genes of the list were found again, as the area under the ROC curve.
        ap: The same as average precision.
        chance_ap: The average precision of a random order.
        layers: Each layer's share in the ranking, the largest first.
        enrichment: term, name, in_list, in_genome, fold, p and fdr of each term that a listed gene has.
    """

    matches: pd.DataFrame
    ranking: pd.DataFrame
    auc: float
    ap: float
    chance_ap: float
    layers: dict[str, float]
    enrichment: pd.DataFrame

    def __str__(self) -> str:
        names = self.matches.drop_duplicates("name")
        missed = names[names["gene"].isna()]
        ways = Counter(how.split()[0] for how in names["how"].drop(missed.index))
        lines = [
            f"{len(names) - len(missed):,} of {len(names):,} names matched "
            f"({', '.join(f'{count:,} by {way}' for way, count in ways.items())}), "
            f"giving {self.matches['gene'].nunique():,} genes."
        ]
        lines += [f"  not matched: {row.name} ({row.how})" for row in missed[:_SHOWN].itertuples()]
        if len(missed) > _SHOWN:
            lines.append(f"  and {len(missed) - _SHOWN:,} more; --matches FILE lists all")
        lines.append(
            f"In cross-validation the list finds its own genes with AUC {self.auc:.2f} and AP {self.ap:.3f} "
            f"(chance: 0.50 and {self.chance_ap:.2g})."
        )
        if self.auc < 0.6 and self.ap < 2 * self.chance_ap:
            lines.append(
                "That is near chance: no network holds this list together, so do not trust the ranking."
            )
        carried = [f"{name} {share:.0%}" for name, share in self.layers.items() if share >= 0.01]
        lines.append(f"Layers that carried it: {', '.join(carried) or 'none'}.")
        enriched = self.enrichment[self.enrichment["fdr"] <= FDR]
        lines.append(f"Terms enriched at FDR {FDR}: {len(enriched):,}")
        lines += [
            f"  {row.term} {row.name}: {row.in_list:,} of its {row.in_genome:,} genes, {row.fold:.1f}-fold, "
            f"FDR {row.fdr:.2g}"
            for row in enriched[:_SHOWN].itertuples()
        ]
        return "\n".join(lines)


def rank(study: RunRecord, database: Database, genes: str | os.PathLike[str] | Iterable[str]) -> RankedList:
    """Rank the genome by a list: a file, or the names themselves."""
    annotation_index, config = study.annotation_index, study.config
    finder = GeneFinder(config, database)
    if isinstance(genes, str | os.PathLike):
        names = read_gene_list(Path(genes).expanduser(), finder.names)
    else:
        names = list(dict.fromkeys(str(name).strip() for name in genes))
    matches = finder.match(names)
    members = np.asarray(annotation_index.genes.isin([gene for match in matches for gene in match.genes]))
    _require_two(matches, int(members.sum()), str(annotation_index.genes[0]))

    found = rank_genes(
        study.layers(), annotation_index.gene_table["group"].to_numpy(), members, seed=config.seed
    )
    ranking = annotation_index.gene_table[["symbol", "description"]].assign(score=found.scores)[~members]
    ranking = ranking.sort_values("score", ascending=False, kind="stable").reset_index()
    ranking.insert(0, "rank", ranking.index + 1)
    terms = pd.DataFrame({"term": annotation_index.ontology.terms, "name": annotation_index.ontology.names})
    table = enrichment(annotation_index.labels, members)
    return RankedList(
        matches=pd.DataFrame(matches).rename(columns={"genes": "gene"}).explode("gene", ignore_index=True),
        ranking=ranking,
        auc=found.auc,
        ap=found.ap,
        chance_ap=found.baseline_ap,
        layers=found.shares,
        enrichment=terms.loc[table.index].join(table).reset_index(drop=True),
    )


def enrichment(labels: sparse.csc_array, members: np.ndarray) -> pd.DataFrame:
    """One-sided hypergeometric tests with Benjamini-Hochberg's FDR, indexed by the terms' positions.

    The background is the genes of known function, since a list of well-studied genes would otherwise be
    rich in everything. Every term of `MIN_TERM_GENES` genes counts as tested, also if the list misses it.

    Args:
        labels: Genes by terms.
        members: For each gene, whether it is on the list.
    """
    known = labels.sum(axis=1) > 0
    total, drawn = int(known.sum()), int((known & members).sum())
    table = pd.DataFrame({"in_list": members.astype(int) @ labels, "in_genome": labels.sum(axis=0)})
    table = table[(table["in_genome"] >= MIN_TERM_GENES) & (table["in_genome"] < total)]
    tested, table = len(table), table[table["in_list"] > 0]
    table = table.assign(
        fold=table["in_list"] * total / (drawn * table["in_genome"]),
        p=np.array([_upper_tail(hits, size, drawn, total) for hits, size in table.to_numpy()], float),
    ).sort_values("p", kind="stable")
    adjusted = table["p"].to_numpy() * tested / np.arange(1, len(table) + 1)
    return table.assign(fdr=np.minimum.accumulate(adjusted[::-1])[::-1].clip(max=1))


def _upper_tail(hits: int, size: int, drawn: int, total: int) -> float:
    """As scipy.stats.hypergeom.sf(hits - 1, total, size, drawn), which takes a second to import."""

    def log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    counts = np.arange(hits, min(size, drawn) + 1)
    logs = log_choose(size, counts) + log_choose(total - size, drawn - counts) - log_choose(total, drawn)
    return min(float(np.exp(logs).sum()), 1.0)


def _require_two(matches: list[Match], count: int, example: str) -> None:
    if count < 2:
        missed = "".join(f" {m.name}: {m.how}." for m in [m for m in matches if not m.genes][:3])
        raise InputError(
            f"The list's {len(matches):,} names give {count} of the study's genes, and a ranking needs 2."
            f"{missed} The study's IDs look like {example}."
        )
