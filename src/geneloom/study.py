"""The public face of geneloom: a study, its stages and the questions that it answers."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.arguments import as_list
from geneloom.config import config_from, read_config
from geneloom.errors import StudyError
from geneloom.files import DEFAULT_OUT
from geneloom.layer_paths import definitions
from geneloom.ml.scheduler import scheduled
from geneloom.pipeline import load
from geneloom.pipeline.embed import embed_layers
from geneloom.pipeline.expression import study_stages as expression
from geneloom.pipeline.function import FunctionRun
from geneloom.pipeline.layers import export_layers
from geneloom.results import Results
from geneloom.store import names
from geneloom.store.records import SourceAccount, read_source_account
from geneloom.store.tables import (
    embedded_layers,
    layer_names,
    read_embeddings,
    read_layers,
    read_result,
    read_table,
)
from geneloom.store.workspace import Workspace, take_folder

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.ml.layer import Layer

Location = str | os.PathLike[str]


class Study(Results):
    """A study file, the folder of its data and the folder of its results.

    Each stage first does those before it, and is skipped if nothing that it depends on has changed.
    `model` and `terms` override the study file's choice.

    Args:
        path: The study file, or its content as a dict. There a source may have `table`, a DataFrame or an
            AnnData, in place of `path`. The table is copied, so later changes to it do not count.
        data: The folder that its paths are relative to; by default the file's own, or for a dict
            the working folder.
        out: The folder for all that a run makes, its database included.
        device: "auto", "cpu" or "cuda".
        scheduler: The address of a Dask scheduler, to which folds and grids are sent.
        allow_shared_server: Let the study into the server that NEO4J_URI names even if that holds other data.
    """

    def __init__(
        self,
        path: Location | Mapping[str, Any],
        data: Location | None = None,
        out: Location = DEFAULT_OUT,
        *,
        device: str = "auto",
        scheduler: str | None = None,
        allow_shared_server: bool = False,
    ) -> None:
        from geneloom.ml.device import resolve_device

        super().__init__(out)
        if isinstance(path, Mapping):
            scratch = tempfile.mkdtemp(prefix="geneloom-")
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
            self.config, home = config_from(path, Path(scratch)), Path()
        elif isinstance(path, str | os.PathLike):
            file = Path(path).expanduser()
            self.config, home = read_config(file), file.parent
        else:
            raise StudyError(
                f"A study is a file's path or a dict, not {type(path).__name__}. "
                "A DataFrame or an AnnData goes into the dict, as the `table` of a source."
            )
        self.data = Path(home if data is None else data).expanduser().resolve()
        self._device = device if device == "auto" else resolve_device(device)
        self._scheduler = scheduler
        self._allow_shared_server = allow_shared_server

    @classmethod
    def demo(cls, out: Location) -> Study:
        """Write a small simulated study into the folder `out`, ready to run there."""
        from geneloom.graph.server.local import Server
        from geneloom.simulation import simulate

        folder = Path(out).expanduser()
        take_folder(folder, "simulated demo")
        # With a database of its own, its made-up genes never reach a server that NEO4J_URI names.
        Server(folder).home.mkdir(exist_ok=True)
        study = folder / names.SIMULATED / "study.toml"
        return cls(study if study.exists() else simulate(study.parent), out=out)

    def check(self) -> tuple[dict[str, Any], pd.DataFrame]:
        """Read and join the sources with no database: an account of them, and the IDs that did not match."""
        joined, account = load.read(self.config, self.data)
        definitions(self.config, account)
        if self.config.expression:
            from geneloom.pipeline.expression.section import files_named

            files_named(self.config.expression, self.data)
        return account, joined.unmatched

    def load(self) -> SourceAccount:
        """Load the sources into Neo4j, and give an account of the rows read, kept and dropped."""
        with self._workspace() as workspace:
            load.load(workspace)
        return read_source_account(self.out)

    def layers(self) -> dict[str, Layer]:
        """Derive the gene-gene layers by Cypher."""
        with self._workspace() as workspace:
            export_layers(workspace)
            return read_layers(self.out, layer_names(self.out))

    def embed(self) -> dict[str, pd.DataFrame]:
        """For each layer, the PCA of its P-PR vectors: genes by dimensions."""
        import pandas as pd

        with self._workspace() as workspace:
            embed_layers(workspace)
            genes = pd.Index(read_table(self.out, "genes")["gene"])
            embeddings = read_embeddings(self.out, embedded_layers(self.config, self.out))
        return {name: pd.DataFrame(values, index=genes) for name, values in embeddings.items()}

    def evaluate(self, model: str | None = None, terms: Sequence[str] | None = None) -> pd.DataFrame:
        """Cross-validate a model beside the baselines, and give metrics.tsv."""
        with self._workspace() as workspace:
            FunctionRun(workspace, model, as_list(terms)).evaluate()
            return read_result(self.out, names.METRICS)

    def predict(self, model: str | None = None, terms: Sequence[str] | None = None) -> pd.DataFrame:
        """Rank functions for the genes that have none, and give predictions.tsv."""
        with self._workspace() as workspace:
            FunctionRun(workspace, model, as_list(terms)).predict()
            return read_result(self.out, names.PREDICTIONS)

    def svm_grid(self, terms: Sequence[str]) -> pd.DataFrame:
        """Cross-validate the paper's 84 SVM configurations on a few terms, and give svm_grid.tsv."""
        from geneloom.pipeline.svm_search import search_grid

        with self._workspace() as workspace:
            return read_result(self.out, search_grid(workspace, as_list(terms)))

    def report(self) -> Path:
        """Write report.html for the model and terms that were last evaluated."""
        with self._workspace() as workspace:
            choice = workspace.record.get("choice")
            model, terms = (choice["model"], choice["terms"]) if choice else (None, None)
            return FunctionRun(workspace, model, terms).report()

    def run(self, model: str | None = None, terms: Sequence[str] | None = None) -> Path:
        """Do every stage that the model needs, and give the path of the report."""
        with self._workspace() as workspace:
            return FunctionRun(workspace, model, as_list(terms)).report()

    def train_expression(self, model: str | None = None) -> dict[str, Any]:
        """Train a model of expression into OUT/model, and give the summary of how it did."""
        with self._workspace() as workspace:
            return expression.train(workspace, model)

    def compare_expression(
        self,
        models: Sequence[str] | None = None,
        *,
        depths: Sequence[int] | None = None,
        widths: Sequence[int] | None = None,
        shuffles: int = 3,
    ) -> dict[str, Any]:
        """Train models of expression side by side, and test the graph against shuffled ones."""
        with self._workspace() as workspace:
            return expression.compare(workspace, as_list(models), depths, widths, shuffles)

    def choose_landmarks(self, count: int) -> dict[str, Any]:
        """The `genes` that tell most about all others, and their `valid_mae` beside two simpler choices."""
        with self._workspace() as workspace:
            return expression.landmarks(workspace, count)

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        with (
            Workspace.open(self.config, self.data, self.out, self._device) as workspace,
            scheduled(self._scheduler),
        ):
            workspace.allow_shared_server = self._allow_shared_server
            yield workspace
