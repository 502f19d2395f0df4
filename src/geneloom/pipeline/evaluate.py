"""The evaluate stage: cross-validate a function model beside the baselines, and score every gene."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from geneloom.files import replacing, write_json, write_tsv
from geneloom.labels.task import Task
from geneloom.ml.function.assessment import Assessment, Procedure
from geneloom.ml.function.contributions import write_contributions
from geneloom.ml.function.evaluation.pooling import pooled, pooled_bins
from geneloom.ml.function.transfer.assessment import TransferAssessment
from geneloom.ml.parallel import meanwhile
from geneloom.progress import say
from geneloom.store import names
from geneloom.store.records import Evaluation

FILES = (
    names.SCORES,
    names.EXTENSION_SCORES,
    names.CONTRIBUTIONS,
    names.METRICS,
    names.CANDIDATES,
    names.EVALUATION,
)


def evaluate(task: Task, procedure: Procedure, out: Path) -> Evaluation:
    """Write `FILES` into `out`, and return the content of evaluation.json."""
    return write_evaluation(task, procedure, [Assessment(branch, procedure) for branch in task.branches], out)


def write_evaluation(
    task: Task,
    procedure: Procedure,
    assessments: Sequence[Assessment | TransferAssessment],
    out: Path,
    new_organism: dict[str, Any] | None = None,
) -> Evaluation:
    """What `evaluate` does, once each branch is assessed; `new_organism` is that key of evaluation.json."""
    genes = task.branches[0].evidence.genes
    terms = _side_by_side([each.branch.evidence.terms[each.wanted] for each in assessments])
    scored = [each.scored for each in assessments]

    def write_scored() -> None:
        _write_scores(out / names.SCORES, [each.scores for each in scored], genes, terms)
        steps = _side_by_side([each.steps for each in scored])
        write_contributions(out / names.CONTRIBUTIONS, steps, genes, terms, scored[0].sources)

    with meanwhile(write_scored):
        figures, metrics = zip(*(assessment.figures() for assessment in assessments), strict=True)
    content = _summary(task, procedure, assessments, figures)
    if new_organism:
        content["new_organism"] = new_organism
    if content["holdout"] is None and any(b.holdout and b.holdout.later.nnz for b in task.branches):
        say("There is no holdout in time: the later annotations add nothing to the terms of this study.")

    extended = [each.extension_scores for each in assessments]
    with meanwhile(lambda: _write_scores(out / names.EXTENSION_SCORES, extended, genes, terms)):
        lists = [rows for each in assessments for rows in _candidates(each)]
    table = pd.concat(metrics)
    order = [pd.factorize(table[column])[0] for column in ("model", "split")]
    write_tsv(out / names.METRICS, table.iloc[np.lexsort(order)])
    with replacing(out / names.CANDIDATES) as partial:
        parquet.write_table(pa.concat_tables(lists, promote_options="permissive"), partial)
    write_json(out / names.EVALUATION, content)
    return content


def _summary(
    task: Task,
    procedure: Procedure,
    assessments: Sequence[Assessment | TransferAssessment],
    figures: Sequence[dict[str, Any]],
) -> Evaluation:
    sizes = [len(each.wanted) for each in assessments]

    def joined(key: str, weight: str | None = None) -> Any:
        parts = [branch[key] for branch in figures]
        return pooled(parts, [part and part[weight] for part in parts] if weight else sizes)

    # A gene that is known in one branch of GO may be unknown in another.
    known = np.array([branch.labels.known for branch in task.branches])
    has_evidence = np.array([each.has_evidence for each in assessments])
    layers = [
        row | {"genes": first["genes"]}
        for row, first in zip(joined("layers"), figures[0]["layers"], strict=True)
    ]
    return {
        "model": procedure.model,
        "split": procedure.split,
        "folds": procedure.folds,
        "seed": procedure.seed,
        "terms": sum(sizes),
        "genes": {
            "total": known.shape[1],
            "known": int(known.any(axis=0).sum()),
            "unknown": int((~known).any(axis=0).sum()),
            "known_without_evidence": int((known.any(axis=0) & ~has_evidence.any(axis=0)).sum()),
            "unknown_without_evidence": int(
                ((~known).any(axis=0) & ~(~known & has_evidence).any(axis=0)).sum()
            ),
        },
        "branches": [
            {
                "branch": each.branch.name,
                "terms": len(each.wanted),
                "known": int(each.branch.labels.known.sum()),
                "ap": own["splits"][procedure.split][procedure.model]["ap"]["mean"],
            }
            for each, own in zip(assessments, figures, strict=True)
        ],
        "splits": joined("splits"),
        "splits_differ": figures[0]["splits_differ"],
        "linked_ap": joined("linked_ap"),
        "layers": layers,
        "left_out": task.left_out,
        "calibration": pooled_bins([branch["calibration"] for branch in figures]),
        "holdout": joined("holdout", "annotations"),
        "later": joined("later", "pairs"),
        "extension": joined("extension", "annotations"),
        "doubts": joined("doubts"),
    }


def _candidates(assessment: Assessment | TransferAssessment) -> list[pa.Table]:
    """The rows of the three lists that the predict stage writes; `list` is the name of each row's file."""
    evidence = assessment.branch.evidence
    lists = {
        names.PREDICTIONS: assessment.predictions(),
        names.EXTENSIONS: assessment.extensions(),
        names.DOUBTS: assessment.doubts().assign(rival=lambda rows: evidence.terms[rows["rival"]]),
    }
    named = (
        rows.assign(list=name, gene=evidence.genes[rows["gene"]], term=evidence.terms[rows["term"]])
        for name, rows in lists.items()
    )
    return [pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata() for rows in named]


def _side_by_side(parts: list[np.ndarray]) -> np.ndarray:
    """The branches' terms on one axis; a single branch, which can be large, is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _write_scores(path: Path, parts: list[np.ndarray], genes: np.ndarray, terms: np.ndarray) -> None:
    table = pd.DataFrame(np.asfortranarray(_side_by_side(parts)), columns=terms, copy=False)
    table.insert(0, "gene", genes)
    with replacing(path) as partial:
        table.to_parquet(partial, index=False, use_dictionary=False)
