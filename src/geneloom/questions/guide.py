"""Examples for Browser's guide that are the study's own genes and terms."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from geneloom import cypher
from geneloom.cypher.named import FOLDER, named_questions
from geneloom.graph.database import side_by_side
from geneloom.graph.server.browser_files import write_guide

if TYPE_CHECKING:
    from geneloom.graph.database import Database


def fit_guide(database: Database, species: str) -> None:
    """Give each question an example that has an answer, from its namesake in cypher/examples.

    A question for which the graph has none is marked so. A server of the user's own has no guide.
    """
    if not database.server:
        return
    questions, unanswered = named_questions(), []
    names = [file.stem for file in FOLDER.with_name("examples").glob("*.cypher")]
    found = side_by_side(
        lambda name: database.read(cypher.read(f"examples/{name}"), {"species": species}), names
    )
    for name, records in zip(names, found, strict=True):
        if records:
            examples = {key: cypher.literal(value) for key, value in records[0].items()}
            questions[name] = replace(questions[name], examples=examples)
        else:
            unanswered.append(name)
    write_guide(database.server.home / database.server.wait().scratch / "web", questions, unanswered)
