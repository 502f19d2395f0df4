"""A term's candidates for the bench: within a list or an interval, and one row for a family or cluster."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.ml.function.bases import BASES, FAMILY, TANDEM
from geneloom.questions.catalogue import Catalogue
from geneloom.questions.gene_lists import GeneSource, match_list
from geneloom.questions.lookup import find_term, listed
from geneloom.questions.predictions import implying
from geneloom.store.tables import read_scores, read_table

# Tandem duplicates are commonly allowed up to five or ten other genes between them (Hanada et al. 2008).
TANDEM_GAP = 5

COLUMNS = [
    *("gene", "description", "position", "term", "term_name", "score", "precision", "held_out_precision"),
    *("basis", "evidence", "mixed_family"),
]


@dataclass(frozen=True)
class Shortlist:
    """A term's candidates. `print` it for a summary.

    Attributes:
        term: Its code; `name` is what it is called.
        candidates: The best first: gene, description and position; term to mixed_family, from the gene's best
            row in predictions.tsv for the term or one below it; paralogs, the other genes of its homolog
            group; known_paralogs, those of them that have the term; and merged, the other candidates that
            the row stands for.
        known: The genes of the list or interval that have the term already.
        notes: What was chosen and left out.
    """

    term: str
    name: str
    candidates: pd.DataFrame
    known: list[str]
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join([f"{self.term} {self.name}".strip(), *self.notes])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>{self.candidates.head(20).to_html(index=False)}"


def shortlist(
    catalogue: Catalogue,
    term: str,
    genes: GeneSource | None,
    region: str | None,
    basis: str | Collection[str],
    min_precision: float,
    merge: bool,
) -> Shortlist:
    """See `Results.shortlist`."""
    annotation_index = catalogue.annotation_index
    term = find_term(annotation_index.ontology, term.strip())
    bases = [_basis(word) for word in ([basis] if isinstance(basis, str) else basis)]
    if not 0 <= min_precision <= 1:
        raise InputError(f"The least precision is {min_precision}. Give a number from 0 to 1.")
    terms = annotation_index.ontology.terms
    below = terms[implying(annotation_index.ontology, terms, pd.Index([term])).toarray()[:, 0]]
    scored = [term] if catalogue.accuracy[term] else [other for other in below if catalogue.accuracy[other]]
    if not scored:
        raise InputError(
            f"The model did not score {term}. To have it scored, run the study with --terms {term}."
        )
    rows = catalogue.prediction_table[catalogue.prediction_table["term"].isin(below)].drop_duplicates("gene")
    has_term = annotation_index.labels[:, [annotation_index.ontology.terms.get_loc(term)]].toarray()[:, 0]

    known: list[str] = []
    inside, notes = _scope(catalogue, genes, region)
    if inside is not None:
        known = annotation_index.genes[inside & has_term].tolist()
        unknown = annotation_index.genes[inside & ~annotation_index.known_in_branch(term)]
        notes.append(
            f"Of the {inside.sum():,} genes in it, {len(unknown):,} have no known function"
            + (f", and {len(known):,} have this term already: {listed(known)}." if known else ".")
        )
        # In a short interval the best gene matters even if it is too weak for predictions.tsv.
        weak = (
            read_scores(catalogue.study.out, scored)
            .max(axis=1)
            .reindex(unknown.difference([*rows["gene"], *_denied(catalogue, term)]))
            .dropna()
            .sort_values(ascending=False)
        )
        rows = rows[rows["gene"].isin(unknown)].reset_index(drop=True)
        rows = rows.reindex(range(len(rows) + len(weak)))
        rows = rows.assign(gene=[*rows["gene"].dropna(), *weak.index], score=[*rows["score"].dropna(), *weak])
    if bases:
        rows = rows[rows["basis"].isin(bases)]
    if min_precision:
        rows = rows[rows["precision"] >= min_precision]
    if rows["precision"].isna().any():
        notes.append(
            "A row without a precision is not among the study's predictions, and has only its score."
        )

    count = len(rows)
    rows = _with_relatives(catalogue, rows, has_term, merge)
    merged = f", in {len(rows):,} rows once each family or tandem cluster is one" if len(rows) < count else ""
    notes.append(f"{count:,} candidate{'s' * (count != 1)}{merged}.")
    return Shortlist(term, annotation_index.name(term), rows, known, notes)


def _denied(catalogue: Catalogue, term: str) -> list[str]:
    """The genes for which a NOT annotation rules the term out."""
    negations, ontology = read_table(catalogue.study.out, "negations"), catalogue.annotation_index.ontology
    above = ontology.terms[ontology.lineage[[ontology.terms.get_loc(term)]].indices]
    return negations["gene"][negations["term"].isin(above)].tolist()


def _basis(word: str) -> str:
    for basis in BASES:
        if word.strip().lower() in (basis, basis.split()[0]):
            return basis
    raise InputError(f"There is no basis {word!r}. Give {' or '.join(basis.split()[0] for basis in BASES)}.")


def _scope(
    catalogue: Catalogue, genes: GeneSource | None, region: str | None
) -> tuple[np.ndarray | None, list[str]]:
    """A mask of the genes that are both on the list and in the region; None if neither is given."""
    if genes is None and not region:
        return None, []
    every, notes = catalogue.annotation_index.genes, []
    inside = np.ones(len(every), bool)
    if genes is not None:
        matched = match_list(catalogue, genes)
        inside &= matched.units >= 0
        notes += matched.notes
    if region:
        found = catalogue.positions.genes_in(region, lambda name: catalogue.finder.target_gene(name).genes[0])
        inside &= every.isin(found)
        notes.append(
            f"The region runs from {found[0]} to {found[-1]}." if len(found) else "The region holds no gene."
        )
    return inside, notes


def _with_relatives(
    catalogue: Catalogue, rows: pd.DataFrame, has_term: np.ndarray, merge: bool
) -> pd.DataFrame:
    gene_table = catalogue.annotation_index.gene_table
    every_group = gene_table["group"].to_numpy()
    groups = every_group[gene_table.index.get_indexer(rows["gene"])]
    clusters = _clusters(rows, groups, catalogue.positions.table) if merge else np.arange(len(rows))
    members: dict[int, list[str]] = {}
    for cluster, gene in zip(clusters.tolist(), rows["gene"], strict=True):
        members.setdefault(cluster, []).append(gene)
    best = ~pd.Index(clusters).duplicated()
    rows, groups = rows[best].reset_index(drop=True), groups[best]
    described = rows.assign(
        description=[catalogue.describe(gene) for gene in rows["gene"]],
        position=[catalogue.positions.label(gene) for gene in rows["gene"]],
    )
    return described[COLUMNS].assign(
        paralogs=np.bincount(every_group)[groups] - 1,
        known_paralogs=np.bincount(every_group, has_term).astype(int)[groups],
        merged=["; ".join(others) for _, *others in members.values()],
    )


def _clusters(rows: pd.DataFrame, groups: np.ndarray, positions: pd.DataFrame) -> np.ndarray:
    """For each row, the best row of its homolog group or of its run of close genes, which may be itself.

    Closeness joins only predictions that rest on a relative or a neighbour. Pieces of a split gene model
    often have no homolog group, and two neighbours with network evidence of their own are two findings.
    """
    places = positions.reindex(rows["gene"]).assign(row=np.arange(len(rows)))
    places = places[rows["basis"].isin([FAMILY, TANDEM]).to_numpy()].dropna().sort_values("order")
    apart = (places["order"].diff() > TANDEM_GAP + 1) | (places["chromosome"] != places["chromosome"].shift())
    runs = dict(zip(places["row"], apart.fillna(True).cumsum(), strict=True))
    # Only a row that stays takes in others. Else families and clusters would chain across the genome.
    of_group: dict[int, int] = {}
    of_run: dict[int, int] = {}
    leaders = []
    for row, group in enumerate(groups.tolist()):
        run = runs.get(row, -1 - row)
        leader = of_group.get(group, of_run.get(run, row))
        if leader == row:
            of_group[group] = of_run[run] = row
        leaders.append(leader)
    return np.array(leaders, int)
