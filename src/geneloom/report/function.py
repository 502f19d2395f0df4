"""The report of a function run, built from the files in its output folder alone."""

from collections.abc import Mapping
from pathlib import Path

from geneloom.config import Config
from geneloom.explain.tracer import PREDICTIONS_TRACED
from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.ml.function.bases import BASES
from geneloom.ml.function.models import Description, describe_model
from geneloom.questions.predictions import read_predictions
from geneloom.questions.term_tables import term_overview
from geneloom.report.function_figures import figures
from geneloom.report.page import write_page
from geneloom.report.prediction_table import pack
from geneloom.report.summary import summarise_run
from geneloom.report.svg import inline
from geneloom.store import names
from geneloom.store.records import read_layer_summaries, read_provenance, read_source_account
from geneloom.store.tables import Tables


def write_report(out: Path, aliases: Mapping[str, list[str]] | None = None) -> Path:
    """Write report.html into the output folder of a study that has been evaluated and has predictions.

    Its search also knows the genes' `aliases`, which only the graph holds.
    """
    run = read_provenance(out)
    config = Config.model_validate(run["study"])
    annotation_index = AnnotationIndex(config, Tables(out))
    predictions = read_predictions(out, annotation_index)
    terms = term_overview(out, annotation_index.ontology, predictions)
    summary = summarise_run(out, predictions, terms)
    if new_organism := summary["new_organism"]:
        description = Description(new_organism["methods"])
    else:
        description = describe_model(summary["model"], config.embedding.dimensions)
    return write_page(
        out / names.REPORT,
        "function.html",
        **summary,
        account=read_source_account(out),
        layers=read_layer_summaries(out),
        description=description,
        bases=BASES,
        traced=PREDICTIONS_TRACED,
        figures={name: inline(figure) for name, figure in figures(out).items()},
        packed=pack(out, annotation_index, predictions, terms, aliases or {}),
    )
