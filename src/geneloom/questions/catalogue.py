"""What many questions to one study share: its tables, indexed by gene. Each part is built on first use."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geneloom import cypher
from geneloom.errors import DatabaseError, StudyError
from geneloom.questions.expression_profiles import StoredExpression
from geneloom.questions.indexes import RowIndex, TextIndex
from geneloom.questions.lookup import Gene, GeneFinder
from geneloom.questions.predictions import read_predictions
from geneloom.questions.regions import GenePositions
from geneloom.questions.specific_annotations import specific_annotations
from geneloom.questions.term_tables import layer_shares, term_metrics
from geneloom.store import names
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import read_result, read_table

if TYPE_CHECKING:
    from geneloom.graph.database import Database
    from geneloom.ml.function.list_ranking import ListRanker

HOMOLOG_OF = "homolog of "
"""What starts the description of a gene that has none of its own."""


class Catalogue:
    """A study in memory, for any number of threads. It is never changed."""

    def __init__(self, study: RunRecord, database: Database) -> None:
        if fault := study.graph_fault(database):
            raise DatabaseError(fault)
        self.study, self.database = study, database
        self.annotation_index = study.annotation_index
        self.target = study.config.target

    @cached_property
    def finder(self) -> GeneFinder:
        """Finds genes by their exact names."""
        return GeneFinder(self.study.config, self.database)

    @cached_property
    def genes(self) -> dict[str, Gene]:
        """The genes of every species, by ID."""
        return self._genes[0]

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """The other names of each gene that has any."""
        return self._genes[1]

    @cached_property
    def gene_texts(self) -> tuple[list[str], TextIndex]:
        """Genes, and an index of their names. The target species' come first, the least text first."""
        texts = {
            gene.id: " ".join(
                [gene.id, gene.symbol or "", gene.description or "", *self.aliases.get(gene.id, ())]
            )
            for gene in self.genes.values()
        }
        order = sorted(
            texts, key=lambda gene: (self.genes[gene].species != self.target, len(texts[gene]), gene)
        )
        return order, TextIndex([texts[gene] for gene in order])

    @cached_property
    def term_texts(self) -> tuple[list[str], TextIndex]:
        """Terms, and an index of their codes and names. The shortest names, which are general, come first."""
        ontology = self.annotation_index.ontology
        pairs = sorted(zip(ontology.terms, ontology.names, strict=True), key=lambda pair: len(pair[1]))
        return [term for term, _ in pairs], TextIndex([" ".join(pair) for pair in pairs])

    @cached_property
    def homologs(self) -> RowIndex:
        """By gene of any species: homolog."""
        pairs = read_table(self.study.out, "homologs")[["gene", "homolog"]]
        both_ways = pd.concat([pairs, pairs.rename(columns={"gene": "homolog", "homolog": "gene"})])
        return RowIndex(both_ways.drop_duplicates(), "gene")

    @cached_property
    def families(self) -> RowIndex:
        """By homolog group: gene."""
        return RowIndex(self.annotation_index.gene_table[["group"]].reset_index(), "group")

    @cached_property
    def annotations(self) -> RowIndex:
        """By gene of any species: term, name, source and evidence of its most specific annotations."""
        rows = self.annotation_index.annotations
        rows = specific_annotations(rows, self.annotation_index.ontology, ["gene", "source", "evidence"])
        return RowIndex(rows[["gene", "term", "name", "source", "evidence"]], "gene")

    @cached_property
    def prediction_table(self) -> pd.DataFrame:
        """predictions.tsv, if it is up to date."""
        if not self.study.has_predictions(self.database):
            raise StudyError(self.study.stale_predictions)
        self.study.require("predict", names.PREDICTIONS)
        return read_predictions(self.study.out, self.annotation_index)

    @cached_property
    def predictions(self) -> RowIndex:
        """By gene: its rows of predictions.tsv, the most precise first."""
        columns = ["rank", "score", "precision", "held_out_precision", "basis", "evidence", "mixed_family"]
        return _by_gene(self.prediction_table, columns)

    @cached_property
    def extensions(self) -> RowIndex:
        """By known gene: its rows of extensions.tsv."""
        return self._optional(names.EXTENSIONS, ["score", "held_out_precision"])

    @cached_property
    def doubts(self) -> RowIndex:
        """By known gene: its rows of doubts.tsv."""
        return self._optional(names.DOUBTS, ["score", "rival", "rival_name", "rival_score"])

    @cached_property
    def accuracy(self) -> RowIndex:
        """By scored term: a row for the model, and one for each baseline."""
        self.study.require("evaluate", names.METRICS)
        columns = ["term", "model", "ap", "ap_low", "ap_high", "auc", "precision_at_10", "precision_at_50"]
        return RowIndex(term_metrics(self.study.out)[columns], "term")

    @cached_property
    def layer_shares(self) -> RowIndex:
        """By scored term: layer, and its shares for known genes and candidates."""
        return RowIndex(layer_shares(self.study.out, self.annotation_index, self.prediction_table), "term")

    @cached_property
    def expression(self) -> list[StoredExpression]:
        """The expression sources whose matrices the folder keeps."""
        files = {name: names.profiles_file(self.study.out, name) for name in self.study.config.sources}
        return [StoredExpression(name, file) for name, file in files.items() if file.is_file()]

    @cached_property
    def expression_levels(self) -> list[np.ndarray]:
        """The genes' percentiles of mean expression, in each source that measured the target species."""
        levels = (source.levels(self.annotation_index.genes) for source in self.expression)
        return [level for level in levels if level.any()]

    @cached_property
    def positions(self) -> GenePositions:
        """Where the target species' genes lie."""
        return GenePositions(self.annotation_index.gene_table, self.study.config)

    @cached_property
    def ranker(self) -> ListRanker:
        """Ranks the genome by gene lists, over the model's layers."""
        from geneloom.ml.function.list_ranking import ListRanker

        groups = self.annotation_index.gene_table["group"].to_numpy()
        return ListRanker(
            self.study.layers(), groups, levels=self.expression_levels, seed=self.study.config.seed
        )

    def homologs_of(self, gene: str) -> list[Gene]:
        """A gene's homologs. Those with a symbol or a description come first."""
        found = [self.genes[row["homolog"]] for row in self.homologs[gene] if row["homolog"] in self.genes]
        return sorted(found, key=lambda other: (not other.symbol, not other.description, other.id))

    def describe(self, gene: str) -> str:
        """A gene's symbol and description or, if it has none, those of a homolog."""
        if own := self.genes[gene].caption:
            return own
        homologs = self.homologs_of(gene)
        return HOMOLOG_OF + (homologs[0].caption or homologs[0].id) if homologs else ""

    def _optional(self, file: str, columns: list[str]) -> RowIndex:
        """A list that release 0.2.0 did not write."""
        if not (self.study.out / file).is_file():
            return RowIndex(pd.DataFrame({"gene": []}), "gene")
        return _by_gene(read_result(self.study.out, file), columns)

    @cached_property
    def _genes(self) -> tuple[dict[str, Gene], dict[str, list[str]]]:
        return read_genes(self.database)


def read_genes(database: Database) -> tuple[dict[str, Gene], dict[str, list[str]]]:
    """The genes of every species by ID, and the aliases of those that have any."""
    rows = [row for record in database.read(cypher.read("catalogue/genes")) for row in record["genes"]]
    return {row[0]: Gene(*row[:4]) for row in rows}, {row[0]: row[4] for row in rows if row[4]}


def _by_gene(table: pd.DataFrame, columns: list[str]) -> RowIndex:
    return RowIndex(table.rename(columns={"term_name": "name"})[["gene", "term", "name", *columns]], "gene")
