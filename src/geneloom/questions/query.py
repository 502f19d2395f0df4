"""A user's Cypher or a named question, and its answer as a table, TSV or JSON."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
from neo4j import graph, time

from geneloom.cypher.named import named_questions
from geneloom.errors import DatabaseError, InputError, suggest
from geneloom.files import spreadsheet_safe
from geneloom.graph.schema import PREDICTED
from geneloom.progress import say, warn
from geneloom.store.run_record import RunRecord

if TYPE_CHECKING:
    from geneloom.graph.database import Database


def is_name(text: str) -> bool:
    """Whether a text is meant as the name of a question; no Cypher query is one word."""
    return bool(re.fullmatch(r"[\w-]+", text))


def check_question(name: str, parameters: Mapping[str, Any]) -> None:
    """Refuse a question that does not exist, or parameters that are not its own."""
    questions = named_questions()
    if name not in questions:
        raise InputError(
            f"There is no question {name}.{suggest(name, questions)} `geneloom query` lists them."
        )
    examples = questions[name].examples
    if parameters.keys() != examples.keys():
        needed = " ".join(f"--param {key}={value}" for key, value in examples.items())
        raise InputError(
            f"The question {name} takes " + (f"these, for example: {needed}" if needed else "no --param.")
        )


def query(
    study: RunRecord, database: Database, text: str, parameters: Mapping[str, Any], write: bool
) -> pd.DataFrame:
    """Run Cypher or a named question. Only Cypher may look into a graph that is not the study's whole one."""
    if fault := study.graph_fault(database):
        if is_name(text):
            raise DatabaseError(fault)
        warn(fault)
    named = is_name(text)
    if named:
        text = named_questions()[text].cypher
        parameters = {key: _looked_up(study, database, key, value) for key, value in parameters.items()}
    if PREDICTED.type in text and not (fault or study.has_predictions(database)):
        warn(study.stale_predictions)
    answer = database.query(text, parameters, write=write)
    if write:
        changes = [
            f"{n:,} {key.replace('_', ' ')}" for key, n in vars(answer.counters).items() if key[0] != "_"
        ]
        say(f"Changed: {', '.join(changes) or 'nothing'}")
    elif not (answer.records or named):
        _name_labels(database)
    columns = {}
    for place, key in enumerate(answer.keys):
        cells = [_plain(record[place]) for record in answer.records]
        # Left to pandas, a null would turn a column of whole numbers into fractions.
        mixed = len(set(map(type, cells))) != 1
        columns[key] = pd.Series(cells, dtype=object if mixed else None)
    return pd.DataFrame(columns)


def _name_labels(database: Database) -> None:
    """Cypher answers a misspelt label with no rows and no error."""
    names = [
        record[0] for what in ("labels", "relationshipTypes") for record in database.read(f"CALL db.{what}()")
    ]
    say(f"No rows. Case matters in Cypher; the graph's labels and types are {', '.join(names)}.")


def _looked_up(study: RunRecord, database: Database, key: str, value: Any) -> Any:
    from geneloom.questions.lookup import GeneFinder, find_term

    if key.endswith("gene"):
        return GeneFinder(study.config, database, [str(value)]).gene(str(value))
    return find_term(study.annotation_index.ontology, str(value)) if key == "term" else value


def _plain(value: Any) -> Any:
    """A value of the driver's as lists, dictionaries, numbers and text."""
    match value:
        case str() | int() | float() | None:
            return value
        case graph.Node():
            return {"labels": sorted(value.labels), **_plain(dict(value))}
        case graph.Relationship():
            ends = {"start": value.nodes[0], "end": value.nodes[1]}
            ids = {key: node.get("id") for key, node in ends.items() if node}
            return {"relationship": value.type, **ids, **_plain(dict(value))}
        case graph.Path():
            steps = [part for pair in zip(value.relationships, value.nodes[1:], strict=True) for part in pair]
            return _plain([value.start_node, *steps])
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple() if not isinstance(value, time.Duration):
            return [_plain(item) for item in value]
    return str(value)


def as_text(frame: pd.DataFrame, style: str) -> str:
    """An answer as a "table" to read, as "tsv" for a spreadsheet or as "json" for a program.

    >>> answer = pd.DataFrame({"gene": ["=A", "B"], "terms": [["26.2", "26.20"], None]})
    >>> print(as_text(answer, "table"))
    gene  terms
    ----  -----------
    =A    26.2; 26.20
    B
    """
    if style == "json":
        return json.dumps(_finite(frame.to_dict("records")), indent=1, ensure_ascii=False)
    if style == "tsv":
        cells = pd.DataFrame({key: frame[key].astype(object).map(_cell) for key in frame})
        return str(spreadsheet_safe(cells).to_csv(sep="\t", index=False, lineterminator="\n")).removesuffix(
            "\n"
        )
    columns = []
    for key in frame:
        texts = [" ".join(_readable(value).split()) for value in frame[key].tolist()]
        width = max(map(len, [key, *texts]))
        aligned = str.rjust if frame[key].dtype.kind in "if" else str.ljust
        columns.append([aligned(text, width) for text in (key, "-" * width, *texts)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _readable(value: Any) -> str:
    """A cell for the eye: few digits, and a path as its IDs and relationships.

    >>> _readable([{"id": "A"}, {"relationship": "NEAR", "start": "B"}, {"id": "B"}])
    'A <-NEAR- B'
    """
    match value:
        case float():
            return f"{value:.6g}"
        case [{"id": start}, {"relationship": kind, "start": tail}, {"id": end}, *rest]:
            arrow = f"-{kind}->" if tail == start else f"<-{kind}-"
            return f"{start} {arrow} {_readable(value[2:]) if rest else end}"
    return _cell(value)


def _cell(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "; ".join(map(_cell, value))
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
