"""A finished study, opened from its output folder alone."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from geneloom.errors import DatabaseError
from geneloom.files import DEFAULT_OUT
from geneloom.store.run_record import RunRecord

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from torch_geometric.data import HeteroData

    from geneloom.explain.explanation import Explanation
    from geneloom.export.networks import Network
    from geneloom.graph.database import Database
    from geneloom.questions.rank import RankedList


class Results:
    """Questions to the study in the folder `out`.

    A question starts the database if it is stopped, and stops it again. Inside `with Results(out) as
    results:` it stays up from the first question to the end of the block.
    """

    def __init__(self, out: str | os.PathLike[str] = DEFAULT_OUT) -> None:
        self.out = Path(out).expanduser().resolve()
        self._blocks: list[ExitStack] = []
        self._kept: Database | None = None

    def __enter__(self) -> Self:
        self._blocks.append(ExitStack())
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.pop().close()
        if not self._blocks:
            self._kept = None

    def query(
        self, cypher: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False
    ) -> pd.DataFrame:
        """Run Cypher, or the question of that name. A query may change the graph only if `write` is set."""
        from geneloom.questions.query import check_question, is_name, query

        if is_name(cypher):
            check_question(cypher, parameters or {})
        with self._open(whole=False) as (study, database):
            return query(study, database, cypher, parameters or {}, write)

    def explain(self, gene: str, term: str | None = None, *, paths: int = 3) -> Explanation:
        """Why a gene scores as it does for a term; without a term, its annotations and best predictions.

        Args:
            gene: An ID, symbol or alias. A gene of a reference species stands for its one homolog.
            term: A code or a name.
            paths: How many paths to give for each layer that raised the score.
        """
        from geneloom.explain.gene import explain

        with self._open() as (study, database):
            return explain(study, database, gene.strip(), term and term.strip(), paths)

    def rank(self, genes: str | os.PathLike[str] | Iterable[str]) -> RankedList:
        """Rank the rest of the genome by a gene list: the path of a file, or the names themselves."""
        from geneloom.questions.rank import rank

        with self._open() as (study, database):
            return rank(study, database, genes)

    def network(self, layer: str | None = None, *, neighbours: int | None = 50) -> Network:
        """A layer, by default all fused. Each gene keeps its strongest `neighbours`, or all for None."""
        from geneloom.export.networks import network

        return network(RunRecord(self.out), layer, neighbours)

    def neighbourhood(self, gene: str, *, neighbours: int = 25) -> nx.MultiDiGraph:
        """A gene and its nearest in the fused network, with an edge for each layer that links two of them."""
        from geneloom.export.networks import neighbourhood
        from geneloom.questions.lookup import GeneFinder

        with self._open() as (study, database):
            [found] = GeneFinder(study.config, database, [gene]).target_gene(gene).genes
        return neighbourhood(study, found, neighbours)

    def embeddings(self) -> pd.DataFrame:
        """What the embed stage made, as one table: gene, then the dimensions of each layer."""
        from geneloom.export.features import embeddings

        return embeddings(RunRecord(self.out))

    def hetero_data(self) -> HeteroData:
        """The graph, less its predictions, for torch-geometric."""
        from geneloom.export.features import hetero_data

        with self._open() as (_, database):
            return hetero_data(database)

    @contextmanager
    def _open(self, whole: bool = True) -> Iterator[tuple[RunRecord, Database]]:
        from geneloom.graph.database import connect

        study = RunRecord(self.out)
        with self:
            self._kept = self._kept or self._blocks[0].enter_context(connect(self.out))
            if whole and (fault := study.graph_fault(self._kept)):
                raise DatabaseError(fault)
            yield study, self._kept
