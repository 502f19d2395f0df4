"""Which landmarks an expression model infers a gene from, and how the graph links them to it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from geneloom.errors import InputError, StudyError, suggest
from geneloom.ml.expression.attribution import attribute
from geneloom.ml.expression.model_folder import load_model
from geneloom.sources.model_input import resolver_of
from geneloom.store.names import MODEL_FOLDER
from geneloom.store.run_record import RunRecord

if TYPE_CHECKING:
    from geneloom.ml.expression.trained import TrainedModel
    from geneloom.ml.layer import Layer

LANDMARKS_SHOWN = 10


@dataclass(frozen=True)
class GraphLink:
    """How a layer joins a landmark to the gene: by an edge of this weight, or through a shared neighbour."""

    layer: str
    weight: float | None
    through: str | None


@dataclass(frozen=True)
class LandmarkEffect:
    """A landmark's part in an inferred gene.

    Attributes:
        slope: The z-scores by which the gene rises when this landmark alone rises by one, on average.
        share: Its part of all landmarks' effects on the gene.
        correlation: With the gene, in the training samples; None for a model of release 0.2.0.
    """

    gene: str
    symbol: str | None
    slope: float
    share: float
    correlation: float | None
    links: list[GraphLink]


@dataclass(frozen=True)
class InferenceExplanation:
    """The landmarks behind an inferred gene, strongest first. `print` it, or read its parts.

    Attributes:
        mae: The gene's test error in z-scores; None, like `correlation`, for a landmark.
    """

    gene: str
    symbol: str | None
    mae: float | None
    correlation: float | None
    landmarks: list[LandmarkEffect]
    notes: list[str]

    def to_json(self) -> str:
        """Every field, as a JSON object."""
        return json.dumps(asdict(self), indent=1, ensure_ascii=False)

    def __str__(self) -> str:
        lines = [_named(self.gene, self.symbol)]
        if self.mae is not None:
            fit = "" if self.correlation is None else f", and a correlation of {self.correlation:.2f}"
            lines.append(f"It is inferred with a test MAE of {self.mae:.2f} z-scores{fit}.")
        if self.landmarks:
            names = [_named(landmark.gene, landmark.symbol) for landmark in self.landmarks]
            width = max(len("landmark"), *map(len, names))
            lines += ["", f"  {'landmark':<{width}}  slope  share  correlation  links in the graph"]
            for name, landmark in zip(names, self.landmarks, strict=True):
                correlation = "" if landmark.correlation is None else f"{landmark.correlation:+.2f}"
                links = "; ".join(
                    f"{link.layer} " + (f"through {link.through}" if link.through else f"({link.weight:.3g})")
                    for link in landmark.links
                )
                figures = f"{landmark.slope:+.2f}  {landmark.share:5.1%}  {correlation:>11}"
                lines.append(f"  {name:<{width}}  {figures}  {links or '-'}")
            lines += [
                "",
                "The slope is the gene's change, in z-scores, when that landmark alone rises by one.",
            ]
        return "\n".join([*lines, *self.notes])

    def _repr_pretty_(self, printer: object, _: bool) -> None:
        printer.text(str(self))  # type: ignore[attr-defined]


def explain_inference(study: RunRecord, name: str, term: str | None) -> InferenceExplanation:
    """The landmarks behind a gene of the study's model. It reads files, and starts no database."""
    if term is not None:
        raise InputError(
            "This study infers expression and has no annotations, so no terms. Give only a gene."
        )
    if "expression train" not in study.record["stages"]:
        raise StudyError(f"{study.out} holds no trained model yet. {study.remedy('expression train')}")
    model = load_model(study.out / MODEL_FOLDER)
    gene = resolver_of(model.genes, model.aliases).find(name)
    if gene is None:
        known = [*model.genes, *(aliases[0] for aliases in model.aliases.values())]
        hint = suggest(name, known) or f" Its genes are named like {model.targets[0]}."
        raise InputError(f"{name} is not a gene of the model.{hint}")
    notes = ["This study is simulated: no gene in it is real."] if study.config.simulated else []
    if gene in model.landmarks:
        notes.append("It is a landmark: the model reads it, and does not infer it.")
        return InferenceExplanation(gene, _symbol(model, gene), None, None, [], notes)

    layers = study.layers() if "layers" in study.record["stages"] else {}
    if not layers and any(source.edge_types for source in study.config.sources.values()):
        notes.append(f"The links need the study's graph. {study.remedy('layers')}")
    elif not layers:
        notes.append("The study has no network, so there are no links to show.")
    target = model.targets.index(gene)
    slopes, shares, correlations = attribute(model, target)
    effects = []
    for at in np.argsort(-shares, kind="stable")[: min(LANDMARKS_SHOWN, np.count_nonzero(shares))]:
        landmark = model.landmarks[at]
        links = [link for layer in layers.values() if (link := _link(model, layer, gene, landmark))]
        figures = float(slopes[at]), float(shares[at]), _number(correlations[at])
        effects.append(LandmarkEffect(landmark, _symbol(model, landmark), *figures, links))
    error, correlation = float(model.about.error[target]), _number(model.about.correlation[target])
    return InferenceExplanation(gene, _symbol(model, gene), error, correlation, effects, notes)


def _link(model: TrainedModel, layer: Layer, gene: str, landmark: str) -> GraphLink | None:
    own, other = _neighbours(layer, gene), _neighbours(layer, landmark)
    if weight := float(own[np.asarray(layer.genes) == landmark].sum()):
        return GraphLink(layer.name, weight, None)
    shared = own * other
    if not shared.any():
        return None
    through = str(layer.genes[shared.argmax()])
    return GraphLink(layer.name, None, _symbol(model, through) or through)


def _neighbours(layer: Layer, gene: str) -> np.ndarray:
    """The weight between a gene and each other gene of a layer, whichever way the edge runs."""
    itself = np.asarray(layer.genes) == gene
    outward = inward = itself.astype(np.float32)
    for first, last in zip(layer.factors, reversed(layer.factors), strict=True):
        outward, inward = outward @ first, last @ inward
    return np.where(itself, 0, np.maximum(outward, inward))


def _symbol(model: TrainedModel, gene: str) -> str | None:
    return model.aliases[gene][0] if gene in model.aliases else None


def _named(gene: str, symbol: str | None) -> str:
    return f"{gene} ({symbol})" if symbol else gene


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
