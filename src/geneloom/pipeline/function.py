"""The function stages in order, each redone only when what it depends on has changed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.labels.new_organism import reference_species
from geneloom.layer_paths import check_sources
from geneloom.pipeline.embed import embed_layers
from geneloom.pipeline.layers import export_layers
from geneloom.pipeline.load import loaded_database
from geneloom.store.keys import key_of, prediction_key
from geneloom.store.tables import (
    Tables,
    embedded_layers,
    layer_names,
    read_embeddings,
    read_layers,
    read_metapaths,
)
from geneloom.store.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np

    from geneloom.labels.task import Task

LARGE_TASK = 10_000_000
"""From this many gene-term pairs, the fit needs the database's memory more than the seconds of a restart."""

# loom solves a ridge regression on this many features of the protein embeddings for each inner fold.
_LANDMARKS = 1024


def read_task(
    config: Config, tables: Tables, terms: Sequence[str] | None = None, *, only_named: bool = False
) -> Task:
    """`build_task` on what the layers stage left in the folder of `tables`."""
    import pandas as pd

    from geneloom.labels.task import build_task
    from geneloom.ml.sequence.kernel_ridge import kernel_features
    from geneloom.store.proteins import read_protein_vectors

    layers = read_layers(tables.out, layer_names(tables.out, without=config.function.without))
    vectors = read_protein_vectors(tables.out, pd.Index(tables["genes"]["gene"]), layers)
    features = {name: kernel_features(own, _LANDMARKS) for name, own in vectors.items()}
    paths = read_metapaths(tables.out, config.target)
    return build_task(config, tables, layers, paths, terms, only_named=only_named, features=features)


class FunctionRun:
    """One choice of model and terms, taken through evaluation, prediction and the report."""

    def __init__(self, workspace: Workspace, model: str | None, terms: Sequence[str] | None) -> None:
        from geneloom.ml.function.models import recipe

        config = workspace.config
        annotations = config.sources_of("annotations").values()
        self._references = reference_species(config)
        if not self._references and not any(
            s.species in (None, config.target) and not s.later for s in annotations
        ):
            instead = " To infer expression, run `geneloom expression train`." if config.expression else ""
            raise StudyError(
                f"To predict functions, the study needs annotations of {config.target}, or its proteins "
                f"and a reference species with both (see `geneloom init --reference`).{instead}"
            )
        self._workspace = workspace
        self._model = model or workspace.config.function.model
        self._terms = list(terms) if terms else None
        self._recipe = recipe(self._model)
        if self._references and self._recipe.needs_embeddings:
            raise StudyError(
                f"The model {self._model} learns from annotations of {config.target}, which the study lacks. "
                "Leave the model out, and functions are transferred from the reference species."
            )

    @cached_property
    def task(self) -> Task:
        """The evidence and labels, with embeddings if the model uses them."""
        from dataclasses import replace

        workspace = self._workspace
        export_layers(workspace)
        config, out = workspace.config, workspace.out
        task = read_task(config, Tables(out), self._terms, only_named=not self._recipe.shares_terms)
        if not self._recipe.needs_embeddings:
            return task
        embed_layers(workspace)
        embeddings = read_embeddings(
            out, [name for name in embedded_layers(config, out) if name not in task.left_out]
        )
        branches = [
            replace(each, evidence=replace(each.evidence, embeddings=embeddings)) for each in task.branches
        ]
        return replace(task, branches=branches)

    def evaluate(self) -> dict[str, str]:
        """Cross-validate the model and score every gene."""
        workspace = self._workspace
        config = workspace.config
        inputs = export_layers(workspace) | (embed_layers(workspace) if self._recipe.needs_embeddings else {})
        settings = config.function.model_dump(mode="json") | {"model": self._model}
        key = key_of(inputs, settings, config.later_sources, self._terms, config.seed)
        return workspace.switch_run({"model": self._model, "terms": self._terms}, key, self._evaluate)

    def predict(self) -> dict[str, str]:
        """Rank the genes of unknown function, and write the predictions into the graph."""
        self.evaluate()
        return self._workspace.once("predict", prediction_key(self._workspace.record), self._predict)

    def report(self) -> Path:
        """Write report.html, and the paths that it shows."""
        workspace = self._workspace
        key = key_of(self.predict(), self.evaluate(), workspace.record["stages"]["load"]["key"])
        return workspace.out / next(iter(workspace.once("report", key, self._report)))

    def _evaluate(self, folder: Path) -> list[Path]:
        from geneloom.ml.function.assessment import Procedure
        from geneloom.pipeline.evaluate import FILES, evaluate
        from geneloom.pipeline.new_organism import evaluate_new_organism

        workspace = self._workspace
        config, settings = workspace.config, workspace.config.function
        procedure = Procedure(self._model, settings.folds, settings.split, config.seed, workspace.device)
        if self._references:
            workspace.release_database()
            evaluate_new_organism(config, Tables(workspace.out), self._terms, procedure, folder)
        else:
            branches = self.task.branches
            if sum(len(each.evidence.genes) * len(each.evidence.terms) for each in branches) > LARGE_TASK:
                workspace.release_database()
            evaluate(self.task, procedure, folder)
        return [folder / name for name in FILES]

    def _predict(self) -> list[Path]:
        workspace = self._workspace
        database = workspace.database  # It boots while the lists are written.

        from geneloom.graph import state
        from geneloom.graph.browser import mark_candidates
        from geneloom.graph.schema import PREDICTED, PREDICTIONS_SOURCE
        from geneloom.graph.writer import Writer
        from geneloom.pipeline.predict import FILES, predict

        check = self._domain_verdicts if check_sources(workspace.config) else None
        predictions = predict(workspace.out, Tables(workspace.out), check)
        edges = predictions.rename(columns={"gene": "start", "term": "end"}).assign(model=self._model)
        writer = Writer(loaded_database(workspace))
        replaces = PREDICTIONS_SOURCE in state.sources(database)
        writer.match_source(PREDICTIONS_SOURCE, key_of(self.evaluate()), {PREDICTED: edges})
        mark_candidates(database)
        if replaces:
            # Earlier predictions may have been all that held a node which no source lists any more.
            writer.sweep()
        return [workspace.out / name for name in FILES]

    def _domain_verdicts(self, genes: Sequence[str], terms: Sequence[str]) -> np.ndarray:
        from geneloom.explain.domain_check import DomainCheck
        from geneloom.labels.annotation_index import AnnotationIndex

        workspace = self._workspace
        annotation_index = AnnotationIndex(workspace.config, Tables(workspace.out))
        return DomainCheck(annotation_index, loaded_database(workspace)).verdicts(genes, terms)

    def _report(self) -> list[Path]:
        from geneloom.explain.tracer import write_evidence
        from geneloom.questions.catalogue import read_genes
        from geneloom.report.function import write_report

        workspace = self._workspace
        database = loaded_database(workspace)
        evidence = write_evidence(workspace.config, database, workspace.out)
        return [write_report(workspace.out, read_genes(database)[1]), evidence]
