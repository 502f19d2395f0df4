"""Curated and predicted annotations for other programs, always told apart."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.export.annotation_formats import CURATED, FORMATS, PREDICTED, SUFFIXES, StudyFacts
from geneloom.files import replacing
from geneloom.questions.predictions import read_predictions
from geneloom.questions.specific_annotations import specific_annotations
from geneloom.store import names
from geneloom.store.run_record import RunRecord

COLUMNS = ["gene", "symbol", "description", "term", "name", "origin", "source", "evidence", "date"]
_OF_PREDICTIONS = ["precision", "basis"]


@dataclass(frozen=True)
class AnnotationSet:
    """The target species' annotations.

    Attributes:
        table: gene, symbol, description, term, name and origin, which is "curated" or "predicted"; source,
            evidence and date of a curated row; precision and basis of a predicted one. A term that another
            row of the gene implies is left out.
    """

    table: pd.DataFrame
    facts: StudyFacts = field(repr=False)

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> list[Path]:
        """Write the annotations, and give the paths of the files.

        Args:
            path: The file. gene2GO has no place for a row's origin, so its predicted rows also go to a
                second file, NAME.predicted.EXT.
            format: "gaf", "gmt", "mapman", "gene2go" or "xlsx"; by default the one that `path` ends in.
        """
        path = Path(path).expanduser()
        format = format_of(path, format)
        files = {path: self.table}
        if format == "gene2go" and self.table["origin"].nunique() > 1:
            files[predicted_file(path)] = self.table[self.table["origin"] == PREDICTED]
        for file, table in files.items():
            content = FORMATS[format](table, self.facts)
            with replacing(file) as partial:
                partial.write_bytes(content)
        return list(files)


def format_of(path: Path, format: str | None) -> str:
    """The format that was asked for, or else the one of a file's suffix."""
    chosen = format or SUFFIXES.get(path.suffix.lower())
    if chosen not in FORMATS:
        raise InputError(
            f"End {path} in {', '.join(SUFFIXES)}, or give --format as one of {', '.join(FORMATS)}."
        )
    return str(chosen)


def predicted_file(path: Path) -> Path:
    """Where the predicted rows of a gene2GO file are repeated."""
    return path.with_name(f"{path.stem}.{PREDICTED}{path.suffix}")


def annotation_set(study: RunRecord, min_precision: float, only: str | None) -> AnnotationSet:
    """See `Results.annotations`."""
    if only not in (None, CURATED, PREDICTED):
        raise InputError(f"only is {only!r}. Give {CURATED!r}, {PREDICTED!r} or None.")
    if not 0 <= min_precision <= 1:
        raise InputError(f"The least precision is {min_precision}. Give a number from 0 to 1.")
    annotation_index, config = study.annotation_index, study.config
    ontology, stated = annotation_index.ontology, annotation_index.annotations
    stated = stated[stated["species"] == config.target]
    curated = specific_annotations(stated, ontology, ["gene", "source", "evidence", "date"])
    parts = [] if only == PREDICTED else [curated.assign(origin=CURATED)]
    if only != CURATED:
        study.require("predict", names.PREDICTIONS)
        if not study.evaluated_on_these_layers:
            raise InputError(study.stale_predictions)
        predicted = read_predictions(study.out, annotation_index)[["gene", "term", *_OF_PREDICTIONS]]
        predicted = specific_annotations(
            predicted[predicted["precision"] >= min_precision], ontology, ["gene"]
        )
        parts.append(predicted.assign(origin=PREDICTED))
    about = annotation_index.gene_table[["symbol", "description"]]
    table = pd.concat([part.dropna(axis=1, how="all") for part in parts], ignore_index=True)
    table = table.reindex(columns=[*COLUMNS, *_OF_PREDICTIONS]).astype(
        dict.fromkeys([*COLUMNS, "basis"], "string")
    )
    table[about.columns] = about.reindex(table["gene"]).set_axis(table.index)

    unassigned = stated[~stated["gene"].isin(table["gene"]) & ~stated["gene"].isin(curated["gene"])]
    facts = StudyFacts(
        study=config.name,
        taxon=config.species[config.target].taxon,
        ontology=ontology,
        aspects={
            name: source.aspect for name, source in config.sources_of("annotations").items() if source.aspect
        },
        min_precision=min_precision,
        unassigned=unassigned[["gene", "term"]][: 0 if only == PREDICTED else None],
    )
    return AnnotationSet(table, facts)
