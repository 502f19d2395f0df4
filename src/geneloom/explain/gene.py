"""Why a gene scores as it does for a term."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geneloom import cypher
from geneloom.errors import InputError
from geneloom.explain.domain_check import DomainCheck
from geneloom.explain.explanation import Annotation, Explanation, LayerEvidence, Prediction
from geneloom.explain.known_gene import known_gene_notes
from geneloom.explain.low_score import LOW, low_score
from geneloom.explain.tracer import Tracer
from geneloom.graph.browser import browser_link
from geneloom.graph.metapath import literal
from geneloom.graph.schema import NODES, PREDICTIONS_SOURCE
from geneloom.layer_paths import check_sources
from geneloom.ml.function.contributions import read_contributions
from geneloom.questions.lookup import Gene, GeneFinder, Match, find_term, homologs
from geneloom.store.names import CONTRIBUTIONS, SCORES
from geneloom.store.records import read_evaluation
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import read_scores

if TYPE_CHECKING:
    from geneloom.graph.database import Database

# Neo4j refuses an address of over 8 kB.
_LINK_CHARACTERS = 2200


def explain(study: RunRecord, database: Database, name: str, term: str | None, paths: int) -> Explanation:
    """A gene's annotations and predictions and, for a term, up to `paths` paths in each layer."""
    if paths < 1:
        raise InputError(f"paths is {paths}. Ask for at least one.")
    annotation_index, config = study.annotation_index, study.config
    exact = name in annotation_index.genes
    match = Match(name, [name], "ID") if exact else GeneFinder(config, database, [name]).target_gene(name)
    [gene] = match.genes
    if gene not in annotation_index.genes:
        raise InputError(f"{gene} was loaded after the last run. {study.remedy()}")
    notes = [] if match.how == "ID" else [f"{name} was taken to mean {gene} ({match.how})."]
    notes += ["This study is simulated: no gene or article in it is real."] * config.simulated
    known = bool(annotation_index.known[annotation_index.genes.get_loc(gene)])
    related, annotations = homologs(database, [gene]).get(gene, []), _annotations(study, gene)
    current = study.has_predictions(database)
    parameters = {"gene": gene, "source": PREDICTIONS_SOURCE}
    found = database.read(cypher.read("explain/predictions"), parameters) if current else []
    predictions = [Prediction(*record) for record in found]
    if not current:
        notes.append(study.stale_predictions)

    asked, layers, domains, low = None, [], None, None
    if term is None:
        drawn = [[gene, other] for other in (*(h.id for h in related), *(a.term for a in annotations))]
        if current and not predictions:
            why = "they are made for genes of unknown function" if known else "its evidence is too weak"
            notes.append(f"It has no listed predictions: {why}.")
    else:
        term = find_term(annotation_index.ontology, term)
        known = bool(annotation_index.known_in_branch(term)[annotation_index.genes.get_loc(gene)])
        listed = next((prediction for prediction in predictions if prediction.term == term), None)
        asked = listed or Prediction(term, annotation_index.name(term), None, _score(study, gene, term), None)
        hidden = _hidden(study, gene, known)
        layers = _layers(study, database, gene, asked, hidden, paths)
        if check_sources(config):
            [domains] = DomainCheck(annotation_index, database, hidden).explain([gene], [term])
        if denied := annotation_index.negation(gene, term):
            notes.append(
                f"A NOT annotation says that the gene lacks {denied}, so this pair is never predicted."
            )
        elif listed and listed.weak:
            notes.append("This is a weak lead: predictions.tsv lists it, but it has little or no support.")
        elif not listed and (known or current or asked.score is None):
            notes.append(_unlisted(study, gene, asked, known, predictions))
        # Only a model that tells its contributions gives probabilities.
        if asked.score is not None and asked.score < LOW and any(layer.added is not None for layer in layers):
            scores = _term_scores(study, term)
            low = low_score(study, gene, term, scores, layers, hidden)
        drawn = [layer.paths[i].nodes for i in range(paths) for layer in layers if i < len(layer.paths)]

    if annotations and current and study.lists_known_genes:
        notes += known_gene_notes(study, gene, term)

    query = _drawing(gene, drawn, asked or next(iter(predictions), None))
    about = [
        None if pd.isna(cell) else cell
        for cell in annotation_index.gene_table.loc[gene, ["symbol", "description"]]
    ]
    run = database.server and database.server.running()
    stays = not run or (database.server and database.server.stays(run))
    return Explanation(
        gene=Gene(gene, config.target, *about),
        homologs=related,
        annotations=annotations,
        predictions=predictions,
        asked=asked,
        layers=layers,
        domains=domains,
        notes=notes,
        cypher=query,
        link=browser_link(database, query),
        start_first=None if stays else f"geneloom db start {study.option}",
        low_score=low,
    )


def _annotations(study: RunRecord, gene: str) -> list[Annotation]:
    rows = study.annotation_index.annotations
    return [
        Annotation(str(term), study.annotation_index.name(str(term)), sorted(set(codes.dropna()) - {""}))
        for term, codes in rows[rows["gene"] == gene].groupby("term")["evidence"]
    ]


def _score(study: RunRecord, gene: str, term: str) -> float | None:
    """The score of a pair, unless the model was not asked about the term."""
    scores = _term_scores(study, term)
    return float(scores[gene]) if gene in scores.index else None


def _term_scores(study: RunRecord, term: str) -> pd.Series:
    """A term's scores by gene; none if the model was not asked about it."""
    study.require("evaluate", SCORES)
    return read_scores(study.out, [term]).get(term, pd.Series())


def _hidden(study: RunRecord, gene: str, known: bool) -> np.ndarray:
    """Which genes' annotations cannot be behind this gene's score: its own, and those held out with it."""
    annotation_index = study.annotation_index
    groups = annotation_index.gene_table["group"]
    if known and read_evaluation(study.out)["split"] == "group":
        return np.asarray(groups == groups[gene])
    return np.asarray(annotation_index.genes == gene)


def _layers(
    study: RunRecord, database: Database, gene: str, asked: Prediction, hidden: np.ndarray, paths: int
) -> list[LayerEvidence]:
    pair, scored = (gene, asked.term), asked.score is not None
    added = read_contributions(study.out / CONTRIBUTIONS, *pair) if scored else {}
    tracer = Tracer(study.annotation_index, database, study.out)
    found = tracer.trace(
        {layer: [pair] for layer in tracer.layers}, paths, set(study.annotation_index.genes[hidden])
    )
    return [
        # One path is enough for a layer that did not raise the score.
        LayerEvidence(
            name, added.get(name), found.get((pair, name), [])[: paths if added.get(name, 1) > 0 else 1]
        )
        for name in dict.fromkeys([*added, *tracer.layers])
    ]


def _unlisted(study: RunRecord, gene: str, asked: Prediction, known: bool, listed: list[Prediction]) -> str:
    if asked.score is None:
        return (
            f"The model did not score this term. To have it scored, run the study with --terms {asked.term}."
        )
    if not known:
        ontology = study.annotation_index.ontology
        if below := next((p for p in listed if ontology.implies(p.term, asked.term)), None):
            named = f"{below.term} {below.name or ''}".rstrip()
            return f"The predictions list the more specific term {named} in its place."
        return "The pair is not among the predictions: its precision is too low, or the term too general."
    has = gene in study.annotation_index.members(asked.term, study.config.target)
    return (
        f"The gene is annotated with {'this term' if has else 'other terms'}, so this is no prediction: "
        "the score comes from cross-validation, with its annotations hidden, and no path below uses them."
    )


def _drawing(gene: str, paths: list[list[str]], prediction: Prediction | None) -> str:
    """A query for as many of the paths as fit in a link, and for the arrow of the gene's prediction."""
    listed = [f"[{','.join(map(literal, nodes))}]" for nodes in paths]
    fitting = int((np.cumsum([len(text.encode()) for text in listed]) <= _LINK_CHARACTERS).sum())
    if not fitting:
        return f"MATCH (gene:Gene {{id: {literal(gene)}}}) RETURN gene"
    query = cypher.read("explain/draw", labels="|".join(NODES))
    query = query.replace("$paths", f"[{','.join(listed[:fitting])}]")
    if prediction and prediction.rank:
        query += (
            f"UNION MATCH (a:Gene {{id: {literal(gene)}}})-[r:PREDICTED]->"
            f"(b:Term {{id: {literal(prediction.term)}}}) RETURN a, r, b"
        )
    return query.strip()
