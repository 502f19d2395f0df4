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
    """A way to rank functions, built once for an `Evidence` and then used for every fold."""

    def score(self, labels: Labels, genes: np.ndarray) -> np.ndarray:
        """Learn from the known genes of `labels`, and score the genes at the positions `genes`.

        Folds call this from several threads at once, so it changes neither the model nor a global
        random state. A term may have no known gene.

        Returns:
            Genes by terms, finite float32. Higher is likelier, and the scale is the same in every call.
        """


@dataclass(frozen=True)
class Recipe:
    """Where a model's class is, and the keywords that it gets beside `seed` and `device`."""

    module: str
    name: str
    needs_embeddings: bool = True
    options: dict[str, Any] = field(default_factory=dict)


_OVERSAMPLING = 5
MODELS = {
    "loom": Recipe("loom.model", "Loom", needs_embeddings=False),
    "svm": Recipe("ddemon.svm", "Svm"),
    "svm-balanced": Recipe("ddemon.svm", "Svm", options={"balanced": True}),
    "gbm": Recipe("ddemon.gbm", "Gbm"),
    "dnn": Recipe("ddemon.dnn", "Dnn"),
    "dnn-large": Recipe("ddemon.dnn", "Dnn", options={"large": True}),
    "svm-oversampled": Recipe("ddemon.svm", "Svm", options={"oversampling": _OVERSAMPLING}),
    "gbm-oversampled": Recipe("ddemon.gbm", "Gbm", options={"oversampling": _OVERSAMPLING}),
    "dnn-oversampled": Recipe("ddemon.dnn", "Dnn", options={"oversampling": _OVERSAMPLING}),
    "ddemon": Recipe("ddemon.aggregation", "Ddemon"),
    "ddemon-min": Recipe("ddemon.aggregation", "Ddemon", options={"aggregate": "min"}),
    "ddemon-max": Recipe("ddemon.aggregation", "Ddemon", options={"aggregate": "max"}),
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
    model_class = getattr(import_module(f"{__package__}.{entry.module}"), entry.name)
    return model_class(evidence, seed=seed, device=device, **entry.options)
