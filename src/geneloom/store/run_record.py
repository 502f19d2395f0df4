"""A study as its output folder records it, and whether its graph can be trusted to answer."""

from __future__ import annotations

import fnmatch
import glob
import shlex
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.store.keys import file_hash, key_of, prediction_key
from geneloom.store.names import CANDIDATES, DOUBTS, layer_file
from geneloom.store.records import read_provenance, read_record
from geneloom.store.tables import Tables, layer_names, read_extensions_and_doubts, read_layers

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.graph.database import Database
    from geneloom.labels.annotation_index import AnnotationIndex
    from geneloom.ml.layer import Layer


class RunRecord:
    """What run.json says at this moment: that of the output folder, or that of a kept run's folder."""

    def __init__(self, out: Path, run_folder: Path | None = None) -> None:
        self.out = out
        self._folder = run_folder or out
        self.record = read_record(out) if self._folder == out else read_provenance(self._folder)
        self.config = Config.model_validate(self.record["study"])
        self.option = f"--out {shlex.quote(str(out))}"
        """How a command names this study."""
        self._verified: dict[str, tuple[int, int]] = {}

    def remedy(self, command: str = "run") -> str:
        """The sentence that sends the user to a command on this study."""
        return f"Run: geneloom {command} STUDY {self.option}"

    @property
    def stale_predictions(self) -> str:
        """What to say unless `has_predictions`."""
        return f"The predictions are missing, or older than the graph or the scores. {self.remedy()}"

    @cached_property
    def annotation_index(self) -> AnnotationIndex:
        """Its genes, terms and training annotations."""
        from geneloom.labels.annotation_index import AnnotationIndex

        self.require("layers", "*.parquet")
        return AnnotationIndex(self.config, Tables(self.out))

    @cached_property
    def extensions_and_doubts(self) -> pd.DataFrame:
        """The rows of extensions.tsv and doubts.tsv; `list` names each row's file."""
        self.require("evaluate", CANDIDATES)
        return read_extensions_and_doubts(self._folder)

    @property
    def lists_known_genes(self) -> bool:
        """Whether extensions.tsv and doubts.tsv were written, which release 0.2.0 did not do."""
        stages = self.record["stages"]
        return "predict" in stages and DOUBTS in stages["predict"]["outputs"]

    def layers(self, name: str | None = None) -> dict[str, Layer]:
        """One layer, or else those that the model uses."""
        self.require("layers", "*.json")
        if name is None:
            names = layer_names(self.out, without=self.config.function.without)
        else:
            # One that links no genes is not listed, and may still be asked for.
            names = layer_names(self.out, [name]) or [name]
        for each in names:
            self.require("layers", glob.escape(layer_file(Path(), each).as_posix()))
        return read_layers(self.out, names)

    def require(self, stage: str, files: str = "*") -> None:
        """Refuse unless a stage was done, and those of its files that fit a pattern are as it left them."""
        remedy = self.remedy("embed" if stage == "embed" else "run")
        if stage not in self.record["stages"]:
            raise StudyError(
                f"The {stage} stage of {self._folder} has not been run, or did not finish. {remedy}"
            )
        outputs = self.record["stages"][stage]["outputs"]
        for name in fnmatch.filter(outputs, files):
            if not self._is_whole(name, outputs[name]):
                raise StudyError(f"{self._folder / name} is missing or damaged. {remedy}")

    def _is_whole(self, name: str, digest: str) -> bool:
        """A hash reads the whole file, so it is taken again only if the file's size or time has changed."""
        file = self._folder / name
        if not file.is_file():
            return False
        status = file.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        if self._verified.get(name) != stamp and file_hash(file) != digest:
            return False
        self._verified[name] = stamp
        return True

    def graph_fault(self, database: Database) -> str | None:
        """Why a database is not the whole graph of this study, and the remedy; None if it is."""
        from geneloom.graph import state

        stored = state.study(database)
        if self.was_done("load", stored.get("key")):
            return None
        remedy = self.remedy()
        if stored.get("owner", self.record["owner"]) != self.record["owner"]:
            return (
                f"The server at {database.uri} holds the study {stored['name']!r} of another output folder. "
                "Give that folder as --out, or set NEO4J_URI as it was when this study was run."
            )
        if stored and not (stored.get("key") and "load" in self.record["stages"]):
            return f"The graph is half loaded: its load was interrupted, or is still at work. {remedy}"
        return (
            f"The database at {database.uri} does not hold the graph that these results came from. {remedy}"
        )

    def has_predictions(self, database: Database) -> bool:
        """Whether the predictions in the graph come from this graph and from the scores in the folder."""
        from geneloom.graph import state
        from geneloom.graph.schema import PREDICTIONS_SOURCE

        if not self.was_done("predict", prediction_key(self.record)):
            return False
        # On a shared server, another folder with the same sources may have written its own since.
        stored = state.sources(database).get(PREDICTIONS_SOURCE)
        return bool(stored and stored.key == key_of(self.record["stages"]["evaluate"]["outputs"]))

    def was_done(self, stage: str, key: str | None) -> bool:
        """Whether a stage was last done for this key."""
        done = self.record["stages"].get(stage)
        return done is not None and done["key"] == key_of(key, done["versions"]["geneloom"])

    @property
    def evaluated_on_these_layers(self) -> bool:
        """Whether the scores came from the layers that are now in the folder."""
        stages = self.record["stages"]
        if "evaluate" not in stages or "layers" not in stages:
            return False
        if "layers_key" in self.record:
            return self.record["layers_key"] == key_of(stages["layers"]["outputs"])
        # Release 0.2.0 did not record that, but its stages are listed in the order that they finished.
        return list(stages).index("layers") < list(stages).index("evaluate")
