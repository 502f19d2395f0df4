"""The tables and the report of a training run or a comparison."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from geneloom.files import write_json, write_tsv
from geneloom.ml.expression.dataset import LandmarkTask
from geneloom.ml.expression.model_comparison import ComparedModel
from geneloom.ml.expression.trained import TargetStatistics
from geneloom.pipeline.expression.frames import with_symbols
from geneloom.pipeline.expression.section import section_of
from geneloom.report.expression import write_report
from geneloom.store import names
from geneloom.store.workspace import Workspace


def write_results(
    workspace: Workspace,
    folder: Path,
    task: LandmarkTask,
    shown: Sequence[ComparedModel],
    entries: Sequence[ComparedModel],
    aliases: Mapping[str, list[str]],
    **facts: Any,
) -> list[Path]:
    """Write metrics.tsv for all entries; the report plots those `shown`, and is about the first of them."""
    data, first, section = task.data, shown[0], section_of(workspace)
    genes = TargetStatistics.of(task, first.outcome).table(data.genes[task.targets].tolist())
    rivals = {entry.name: entry.outcome.by_gene for entry in shown[1:]}
    rows = [entry.summary() | {"best_size": any(entry is best for best in shown)} for entry in entries]
    summary = {
        "study": workspace.config.name,
        "model": first.name,
        "test_mae": first.outcome.test,
        "landmarks": len(task.landmarks),
        "targets": len(task.targets),
        "samples": {part: len(samples) for part, samples in data.split._asdict().items()},
        "donors_whole": section.donor is not None,
        "scale": data.scale,
        "settings": first.design.settings.model_dump(),
        "seed": workspace.config.seed,
        "better_on": {
            name: float((first.outcome.by_gene < errors).mean()) for name, errors in rivals.items()
        },
        "thresholds": {entry.name: list(entry.thresholds.items()) for entry in entries if entry.thresholds},
        "models": rows,
        "graph": None,
    } | facts
    files = names.EXPRESSION_SUMMARY, names.METRICS, names.GENE_ERRORS, names.REPORT
    paths = [folder / name for name in files]
    write_json(paths[0], summary)
    write_tsv(paths[1], pd.DataFrame(rows).convert_dtypes(convert_floating=False))
    compared = genes.assign(**{f"mae ({name})": errors for name, errors in rivals.items()})
    write_tsv(paths[2], with_symbols(compared, aliases))
    histories = {entry.name: entry.outcome.history for entry in shown if len(entry.outcome.history) > 1}
    write_report(
        paths[3],
        summary,
        with_symbols(genes, aliases),
        rivals,
        histories,
        simulated=workspace.config.simulated,
    )
    return paths
