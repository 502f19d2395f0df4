"""A finished study, opened from its output folder alone."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from html import escape
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from geneloom.arguments import as_list, as_name
from geneloom.errors import DatabaseError, GeneloomError, InputError, StudyError
from geneloom.files import DEFAULT_OUT
from geneloom.store import names
from geneloom.store.records import read_record
from geneloom.store.run_record import RunRecord
from geneloom.store.runs import run_folder
from geneloom.store.tables import read_result, read_scores

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.figure import Figure
    from torch_geometric.data import HeteroData

    from geneloom.explain.explanation import Explanation
    from geneloom.explain.landmarks_behind import InferenceExplanation
    from geneloom.export.annotations import AnnotationSet
    from geneloom.export.networks import Network
    from geneloom.graph.database import Database
    from geneloom.questions.catalogue import Catalogue
    from geneloom.questions.gene_lists import GeneSource
    from geneloom.questions.gene_profile import GeneProfile
    from geneloom.questions.rank import RankedList
    from geneloom.questions.search import GeneSummary, SearchResult
    from geneloom.questions.shortlist import Shortlist
    from geneloom.questions.term_profile import TermProfile


class Results:
    """Questions to the study in the folder `out`.

    A question starts the database if it is stopped, and stops it again. Inside `with Results(out) as
    results:` it stays up from the first question to the end of the block. Threads may share one `Results`.
    """

    def __init__(self, out: str | os.PathLike[str] = DEFAULT_OUT) -> None:
        self.out = Path(out).expanduser().resolve()
        self._lock = threading.Lock()
        self._users = 0
        self._connection = ExitStack()
        self._database: Database | None = None
        self._last_record: RunRecord | None = None
        self._catalogue: Catalogue | None = None

    def __repr__(self) -> str:
        return f"<geneloom.{type(self).__name__} in {self.out}>"

    def _repr_html_(self) -> str:
        """For notebooks: the study, its runs and the first predictions. It starts no database."""
        parts = [f"<p><code>{escape(repr(self))}</code></p>"]
        try:
            record = read_record(self.out)
            stages = ", ".join(record["stages"]) or "none"
            parts.append(f"<p><b>{escape(record['name'])}</b>. Stages done: {escape(stages)}.</p>")
            if len(runs := self.runs()):
                parts.append(runs.drop(columns="folder").to_html(float_format="{:.3f}".format))
            best = self.predictions()[["gene", "term", "term_name", "precision", "evidence"]].head()
            parts.append(best.to_html(index=False))
        except GeneloomError as error:
            parts.append(f"<p>{escape(str(error)) if self.out.exists() else 'Nothing has been run yet.'}</p>")
        return "".join(parts)

    def __enter__(self) -> Self:
        with self._lock:
            self._users += 1
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._database = self._catalogue = None
                self._connection.close()

    def predictions(self, run: str | None = None) -> pd.DataFrame:
        """predictions.tsv: a row for each predicted gene and term, the most precise first.

        Args:
            run: A name from `runs`; by default the current run.
        """
        return read_result(self._folder(run, "predict", names.PREDICTIONS), names.PREDICTIONS)

    def scores(self, run: str | None = None, *, terms: Sequence[str] | None = None) -> pd.DataFrame:
        """Genes by terms, indexed by gene. A known gene's scores come from the fold that held it out.

        Args:
            run: A name from `runs`; by default the current run.
            terms: Read only these columns. Give codes or names.
        """
        return self._scores(names.SCORES, run, terms)

    def extension_scores(self, run: str | None = None, *, terms: Sequence[str] | None = None) -> pd.DataFrame:
        """Like `scores`, from a model that also sees each gene's own other annotations."""
        return self._scores(names.EXTENSION_SCORES, run, terms)

    def extensions(self, run: str | None = None) -> pd.DataFrame:
        """extensions.tsv: further terms for the known genes, the most precise first."""
        return read_result(self._folder(run, "predict", names.EXTENSIONS), names.EXTENSIONS)

    def doubts(self, run: str | None = None) -> pd.DataFrame:
        """doubts.tsv: the annotations that the other evidence contradicts, the most doubted first."""
        return read_result(self._folder(run, "predict", names.DOUBTS), names.DOUBTS)

    def metrics(self, run: str | None = None) -> pd.DataFrame:
        """metrics.tsv: a row for each split, model and term, the baselines included.

        Args:
            run: A name from `runs`; by default the current run.
        """
        return read_result(self._folder(run, "evaluate", names.METRICS), names.METRICS)

    def plots(self, run: str | None = None) -> dict[str, Figure]:
        """The report's figures for matplotlib: precision_recall, roc, calibration, terms and layers.

        Args:
            run: A name from `runs`; by default the current run.
        """
        from geneloom.report.function_figures import figures

        return figures(self._folder(run, "evaluate", names.EVALUATION))

    def runs(self) -> pd.DataFrame:
        """A row for each run, with its model, mean AP and AUC, and folder; the current one first."""
        from geneloom.store.comparison import list_runs

        return list_runs(self.out)

    def compare(self, *runs: str | Iterable[str], metric: str = "ap") -> pd.DataFrame:
        """Terms by runs: a column of `metrics` for the terms that the runs share. By default all runs."""
        from geneloom.store.comparison import compare_runs

        return compare_runs(self.out, [name for given in runs for name in as_list(given)], metric)

    def query(
        self, cypher: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False
    ) -> pd.DataFrame:
        """Run Cypher, or the question of that name. A query may change the graph only if `write` is set."""
        from geneloom.questions.query import check_question, is_name, query

        if is_name(cypher):
            check_question(cypher, parameters or {})
        with self._open(whole=False) as (study, database):
            return query(study, database, cypher, parameters or {}, write)

    @overload
    def explain(self, gene: str, term: str, *, paths: int = 3) -> Explanation: ...
    @overload
    def explain(
        self, gene: str, term: None = None, *, paths: int = 3
    ) -> Explanation | InferenceExplanation: ...
    def explain(
        self, gene: str, term: str | None = None, *, paths: int = 3
    ) -> Explanation | InferenceExplanation:
        """Why a gene scores as it does for a term; without a term, its annotations and best predictions.

        In a study that only infers expression, this gives the landmarks behind the gene.

        Args:
            gene: An ID, symbol or alias. A gene of a reference species stands for its one homolog.
            term: A code or a name.
            paths: How many paths to give for each layer that raised the score.
        """
        gene, term = as_name(gene), None if term is None else as_name(term)
        config = self._record().config
        if config.expression and not config.sources_of("annotations"):
            from geneloom.explain.landmarks_behind import explain_inference

            return explain_inference(self._record(), gene, term)
        with self._open(meanwhile="geneloom.explain.gene") as (study, database):
            from geneloom.explain.gene import explain

            return explain(study, database, gene, term, paths)

    def search(self, text: str, *, limit: int | None = 50) -> SearchResult:
        """Genes by ID, isoform, symbol, description or a homolog's names, and terms by code or name.

        Args:
            text: Each of its words must start a word of the match.
            limit: The most genes, and the most terms; None for all.
        """
        from geneloom.questions.search import search

        with self._catalogued() as catalogue:
            return search(catalogue, text, limit)

    def gene(self, name: str, *, articles: int | None = 50) -> GeneProfile:
        """A gene's annotations, predictions, homologs, articles and expression.

        Args:
            name: An ID, symbol or alias, of any species of the study.
            articles: The most articles; None for all.
        """
        from geneloom.questions.gene_profile import gene_profile

        with self._catalogued() as catalogue:
            return gene_profile(catalogue, as_name(name), articles)

    def describe(self, ids: Iterable[str]) -> dict[str, GeneSummary]:
        """For each of the IDs that is a gene's: what it is called, and its annotation or best prediction."""
        from geneloom.questions.search import summarise_gene

        with self._catalogued() as catalogue:
            return {gene: summarise_gene(catalogue, gene) for gene in as_list(ids) if gene in catalogue.genes}

    def term(self, term: str) -> TermProfile:
        """A term's known genes, its accuracy, and the layers that matter for it. Give a code or a name."""
        from geneloom.questions.term_profile import term_profile

        with self._catalogued() as catalogue:
            return term_profile(catalogue, as_name(term))

    def shortlist(
        self,
        term: str,
        *,
        genes: GeneSource | None = None,
        region: str | None = None,
        basis: str | Collection[str] = (),
        min_precision: float = 0.0,
        merge: bool = True,
    ) -> Shortlist:
        """A term's candidates, the best first.

        Args:
            term: A code or a name.
            genes: Only these, given as for `rank`.
            region: Only a chromosome, an interval such as "chr1:2.5Mb-3Mb", or two flanks, "GENE..GENE".
            basis: Only predictions that rest on "family", "tandem" or "network" evidence.
            min_precision: Only predictions that reach it.
            merge: Whether a homolog group or a tandem cluster is one row, that of its best gene.
        """
        from geneloom.questions.shortlist import shortlist

        with self._catalogued() as catalogue:
            return shortlist(catalogue, as_name(term), genes, region, basis, min_precision, merge)

    def rank(
        self,
        genes: GeneSource,
        background: GeneSource | None = None,
        *,
        without: Collection[str] = (),
        fdr: float = 0.05,
    ) -> RankedList:
        """Rank the rest of the genome by a gene list, and find the terms that it is rich in.

        Args:
            genes: The path of a file, the names themselves, a Series or a DataFrame.
            background: The genes that could have been on the list, given in the same ways.
            without: Layers to leave out, such as that of the experiment that gave the list.
            fdr: Of a table with p-values, the list is the rows that are significant at this rate, and the
                default background is all its tested rows. At 1, every row is taken.
        """
        from geneloom.questions.rank import rank

        with self._catalogued() as catalogue:
            return rank(catalogue, genes, background, without, fdr)

    def annotations(self, *, min_precision: float = 0.8, only: str | None = None) -> AnnotationSet:
        """Curated and predicted annotations: read their `table`, or `save` them for another program.

        Args:
            min_precision: What a prediction must reach.
            only: "curated" or "predicted", to leave out the others.
        """
        from geneloom.export.annotations import annotation_set

        return annotation_set(self._record(), min_precision, only)

    def network(self, layer: str | None = None, *, neighbours: int | None = 50) -> Network:
        """A layer, by default all fused. Each gene keeps its strongest `neighbours`, or all for None."""
        from geneloom.export.networks import network

        return network(self._record(), layer, neighbours)

    def neighbourhood(self, gene: str, *, neighbours: int = 25) -> nx.MultiDiGraph:
        """A gene and its nearest in the fused network, with an edge for each layer that links two of them."""
        from geneloom.export.networks import neighbourhood
        from geneloom.questions.lookup import GeneFinder

        with self._open() as (study, database):
            [found] = GeneFinder(study.config, database, [gene]).target_gene(gene).genes
        return neighbourhood(study, found, neighbours)

    def embeddings(self) -> pd.DataFrame:
        """What the embed stage made, as one table: gene, then the dimensions of each layer."""
        from geneloom.export.model_inputs import embeddings

        return embeddings(self._record())

    def hetero_data(self) -> HeteroData:
        """The graph, less its predictions, for torch-geometric."""
        from geneloom.export.model_inputs import hetero_data

        with self, self._open() as (_, database):
            return hetero_data(database)

    def _scores(self, file: str, run: str | None, terms: Sequence[str] | None) -> pd.DataFrame:
        folder, terms = self._folder(run, "evaluate", file), as_list(terms)
        scores = read_scores(folder, terms, file)
        if terms and not set(terms) <= set(scores):
            from geneloom.questions.lookup import find_term

            ontology = self._record().annotation_index.ontology
            terms = [term if term in scores else find_term(ontology, term) for term in terms]
            scores = read_scores(folder, terms, file)
        if missing := [term for term in terms or () if term not in scores]:
            raise InputError(f"This run did not score the term {missing[0]!r}. `metrics` lists its terms.")
        return scores

    def _record(self) -> RunRecord:
        """The same record for as long as run.json is the same, since it caches what it reads."""
        last = self._last_record
        if last is None or last.record != read_record(self.out):
            last = self._last_record = RunRecord(self.out)
        return last

    def _folder(self, run: str | None, stage: str, file: str) -> Path:
        """The folder of a run, once one of its files is known to be whole."""
        folder = run_folder(self.out, run)
        record = RunRecord(self.out, folder)
        record.require(stage, file)
        if file not in record.record["stages"][stage]["outputs"]:
            raise StudyError(f"The release that made this run wrote no {file}. {record.remedy()}")
        return folder

    @contextmanager
    def _catalogued(self) -> Iterator[Catalogue]:
        """The same catalogue for as long as the record and the connection are the same."""
        from geneloom.questions.catalogue import Catalogue

        with self._open(whole=False) as (study, database):
            catalogue = self._catalogue
            if catalogue is None or catalogue.study is not study:
                catalogue = self._catalogue = Catalogue(study, database)
            yield catalogue

    @contextmanager
    def _open(self, whole: bool = True, meanwhile: str = "") -> Iterator[tuple[RunRecord, Database]]:
        """The record and the database. The module `meanwhile` is imported while the server starts."""
        from geneloom.graph.database import connect

        study = self._record()
        with self:
            with self._lock:
                if self._database is None:
                    # Outside a `with` block, the server stops again after this one question.
                    brief = self._users == 1
                    self._database = self._connection.enter_context(connect(self.out, brief=brief))
                database = self._database
            if meanwhile:
                import_module(meanwhile)
            if whole and (fault := study.graph_fault(database)):
                raise DatabaseError(fault)
            yield study, database
