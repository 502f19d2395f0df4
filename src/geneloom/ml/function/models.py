"""What every function model offers, and the models by name. A model is imported when it is built."""

from __future__ import annotations

from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from geneloom.errors import StudyError, suggest

if TYPE_CHECKING:
    import numpy as np

    from geneloom.ml.function.inputs import Evidence, Labels


class Model(Protocol):
    """A way to rank functions, built once for an `Evidence` and then used for every fold.

    A class in `MODELS` is called as `Class(evidence, seed=, device=, **options)`. It also has a static
    method `describe(**options)`, which gives its `Description`.
    """

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """Learn from the known genes of `labels`, and score the genes at the positions `genes`.

        Folds call this from several threads at once, so it changes neither the model nor a global
        random state. A term may have no known gene.

        Returns:
            Genes by terms, finite float32. Higher is likelier, and the scale is the same in every call.
        """


@dataclass(frozen=True)
class Description:
    """What the Methods section of a report says of a model: whole sentences, and the works that they cite."""

    text: str
    references: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """Where a model's class is, as "module:Class", and the keywords that it gets beside `seed` and `device`.

    A module that starts with a dot is in this package. A model that `shares_terms` learns each term from
    all, so it is fitted to all the study's terms whichever the user names.
    """

    place: str
    needs_embeddings: bool = True
    shares_terms: bool = False
    options: dict[str, Any] = field(default_factory=dict)

    def model_class(self) -> Any:
        """Import the class."""
        module, name = self.place.split(":")
        return getattr(import_module(module, __package__), name)


_OVERSAMPLED = {"oversampling": 5}  # The DDeMON paper leaves the factor open.
MODELS = {
    "loom": Recipe(".loom.model:LoomModel", needs_embeddings=False, shares_terms=True),
    "svm": Recipe(".ddemon.svm:Svm"),
    "svm-balanced": Recipe(".ddemon.svm:Svm", options={"balanced": True}),
    "gbm": Recipe(".ddemon.gbm:Gbm"),
    "dnn": Recipe(".ddemon.dnn:Dnn", shares_terms=True),
    "dnn-large": Recipe(".ddemon.dnn:Dnn", shares_terms=True, options={"large": True}),
    "svm-oversampled": Recipe(".ddemon.svm:Svm", options=_OVERSAMPLED),
    "gbm-oversampled": Recipe(".ddemon.gbm:Gbm", options=_OVERSAMPLED),
    "dnn-oversampled": Recipe(".ddemon.dnn:Dnn", shares_terms=True, options=_OVERSAMPLED),
    "ddemon": Recipe(".ddemon.aggregation:Ddemon"),
    "ddemon-min": Recipe(".ddemon.aggregation:Ddemon", options={"aggregate": "min"}),
    "ddemon-max": Recipe(".ddemon.aggregation:Ddemon", options={"aggregate": "max"}),
}


def recipe(name: str) -> Recipe:
    """The entry of `MODELS` for a name that a user typed.

    >>> recipe("loom").needs_embeddings
    False
    """
    if name not in MODELS:
        raise StudyError(f"There is no model {name!r}.{suggest(name, MODELS)} Models: {', '.join(MODELS)}.")
    return MODELS[name]


def build_model(name: str, evidence: Evidence, *, seed: int = 0, device: str = "auto") -> Model:
    """The model of that name, with all the work done that needs no labels."""
    entry = recipe(name)
    return entry.model_class()(evidence, seed=seed, device=device, **entry.options)


def describe_model(name: str, dimensions: int) -> Description:
    """What a model says of itself, after a sentence on the embeddings of `dimensions` if it uses them."""
    entry = recipe(name)
    own: Description = entry.model_class().describe(**entry.options)
    if not entry.needs_embeddings:
        return own
    features = (
        "Each gene was described by its personalized PageRank vector in each layer, reduced by principal "
        f"component analysis to at most {dimensions} dimensions."
    )
    return Description(f"{features} {own.text}", own.references)
