"""The settings that a recognised file needs, and the choice among several files of annotations."""

from __future__ import annotations

from contextlib import suppress

import pandas as pd

from geneloom.draft.candidate import Candidate
from geneloom.errors import InputError
from geneloom.loaders.samples import suggest_settings
from geneloom.loaders.table import Table
from geneloom.sources import similarity
from geneloom.sources.expression import ExpressionSource

STRING_CHANNELS = ("experiments", "experimental", "experiments_transferred")
"""In order of preference: of STRING's "full" and "detailed" files, and for a little-studied species."""
MIN_CHANNEL_SHARE = 0.05
SAME_RELEASE_SHARE = 0.5
"""Two files of one format that share this much of their annotations are releases of one."""


def choose_settings(candidate: Candidate) -> None:
    """Give a candidate the settings that its file calls for, each with its reason."""
    assert candidate.table is not None
    if candidate.kind == "network" and "combined_score" in candidate.table.columns.get("weight", ""):
        _choose_channel(candidate, candidate.table)
    if candidate.kind == "expression":
        _choose_series(candidate, candidate.table)


def _choose_channel(candidate: Candidate, combined: Table) -> None:
    caveat = "STRING's combined score draws on databases and articles, which may give known functions away"
    for channel in (name for name in STRING_CHANNELS if name in combined.unused):
        table = candidate.read(channel=channel)
        if len(table.rows) >= MIN_CHANNEL_SHARE * len(combined.rows):
            candidate.table = table
            candidate.settings["channel"] = channel
            candidate.comments.append(f"{caveat}, so the channel is that of experiments.")
            return
    candidate.comments.append(f"{caveat}. With its file of separate channels, set `channel`.")


def _choose_series(candidate: Candidate, table: Table) -> None:
    assert table.samples is not None
    if table.samples["time"].isna().all() and (found := suggest_settings(table.samples["sample"].tolist())):
        with suppress(InputError):
            table = candidate.table = candidate.read(**found)
            candidate.settings |= found
            candidate.comments.append("The samples' names were read as series and times. Check `columns`.")
    source = candidate.source
    assert isinstance(source, ExpressionSource)
    try:
        if similarity.measure(candidate.name, source, table) == "correlation":
            candidate.comments.append(
                "Genes are compared by correlation. If these are time courses, give `columns` or `samples`."
            )
    except InputError:
        candidate.leave_out(f"A correlation needs {similarity.MIN_SAMPLES} samples.")


def choose_labels(candidates: list[Candidate]) -> None:
    """Among one species' annotations, keep those of one vocabulary, and of two releases the newer."""
    tables = {c: c.table for c in candidates if c.kind == "annotations" and c.table is not None}
    ranked = sorted(tables, key=lambda own: -tables[own].rows["gene"].nunique())
    for own in ranked[1:]:
        if _vocabulary(tables[own]) != _vocabulary(tables[ranked[0]]):
            own.leave_out(
                f"Its terms are of another sort than those of {ranked[0].name}. Use one or the other."
            )
    ranked = sorted(
        (c for c in ranked if c.table is not None), key=lambda own: _latest(tables[own]), reverse=True
    )
    for place, own in enumerate(ranked):
        for newer in ranked[:place]:
            if (
                newer.table is not None
                and own.table is not None
                and _are_releases(tables[own], tables[newer])
            ):
                own.leave_out(
                    f"It is an earlier release of {newer.name}. To test the model on what was learnt since, "
                    f"use it, and set later = true on {newer.name}."
                )
    for own in [own for own in ranked if own.table is not None][1:]:
        own.comments.append(f"These annotations add to those of {ranked[0].name}.")


def ask_for_ontology(candidates: list[Candidate]) -> None:
    """Say what GO terms lack, if no file is an ontology."""
    usable = {own: own.table for own in candidates if own.table is not None}
    if not any(own.kind == "ontology" for own in usable):
        for own, table in usable.items():
            if own.kind == "annotations" and _vocabulary(table) == "GO":
                own.comments.append(
                    "GO terms have no names or parents until you add go-basic.obo, from the GO Consortium, "
                    'as a source of kind = "ontology".'
                )


def _vocabulary(table: Table) -> str:
    """What most of its terms start with, such as GO; empty for dotted numbers."""
    return str(pd.Series(table.rows["term"].unique()).str.extract("^([A-Za-z]*)", expand=False).mode()[0])


def _latest(table: Table) -> str:
    return str(table.rows["date"].fillna("").max()) if "date" in table.rows else ""


def _are_releases(older: Table, newer: Table) -> bool:
    if older.format != newer.format or not "" < _latest(older) < _latest(newer):
        return False
    old, new = (table.rows[["gene", "term"]].astype(str).drop_duplicates() for table in (older, newer))
    return len(old.merge(new)) > SAME_RELEASE_SHARE * len(old)
