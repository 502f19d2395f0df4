"""How a study file describes expression inference: its `[expression]` table."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, model_validator

ModelName = Literal["blend", "ncnn", "dgex", "dgex-published", "gcn", "linear"]
MODELS: tuple[str, ...] = get_args(ModelName)
MODEL_FILES = ("model.json", "weights.safetensors")
"""What the folder of a trained model holds."""
GRAPH_MODELS = ("ncnn", "gcn")
LAYERED_MODELS = ("dgex", "dgex-published", *GRAPH_MODELS)


class Hyperparameters(BaseModel):
    """What shapes a model and its training. Of these, `blend` follows only epochs, patience and batch.

    The width is the smallest of the NCNN paper's grid. Batch, learning rate and dropout are its code's.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: ModelName = "blend"
    width: int = Field(default=3000, ge=1)
    """Units in a hidden layer of D-GEX, NCNN and the GCN."""
    depth: int = Field(default=2, ge=1)
    """Their hidden layers, graph layers included."""
    graph_layers: int = Field(default=1, ge=1)
    """How many of those layers follow the graph."""
    channels: int | None = Field(default=None, ge=1)
    """Features per gene in a graph layer; by default the fewest that fill `width`."""
    threshold: Annotated[float, Field(ge=0)] | Literal["search"] = 0.0
    """Keep edges heavier than this; "search" tries quantiles of the weights on validation samples."""
    epochs: int = Field(default=60, ge=1)
    """The most passes over the training samples."""
    patience: int = Field(default=20, ge=1)
    """Stop after this many passes that do not lower the validation error."""
    batch: int = Field(default=200, ge=1)
    learning_rate: float = Field(default=3e-4, gt=0)
    dropout: float = Field(default=0.15, ge=0, lt=1)


class ExpressionSection(Hyperparameters):
    """The data to learn from, and the settings. Paths are relative to the data folder."""

    matrix: str
    """Expression of landmarks and targets."""
    scale: Literal["counts", "linear", "log"] | None = None
    """What the values are; by default this is told from the values themselves."""
    landmarks: str | list[str] | Annotated[int, Field(ge=1)] = 1000
    """A gene list or its file, or how many landmarks to choose from the training samples."""
    targets: str | list[str] | None = None
    """A gene list or its file; by default every gene."""
    samples: str | None = None
    """A sample sheet, for `split` and `donor`."""
    split: str | None = None
    """Its column that says train, valid or test; by default samples are split 80:10:10 at random."""
    donor: str | None = None
    """Its column of donors, each of which stays on one side of the split."""
    graphs: tuple[str, ...] = ()
    """Layers whose summed edges join the landmarks."""
    target_graphs: tuple[str, ...] = ()
    """Layers whose summed edges join the targets, for a last layer of NCNN."""

    _given: dict[str, Path] = PrivateAttr(default_factory=dict)

    def give(self, stand_in: str, file: Path) -> None:
        """Let the path `stand_in` mean the file in which a DataFrame or an AnnData was put."""
        self._given[stand_in] = file

    def file(self, name: str, data: Path) -> Path:
        """Where one of its paths leads."""
        return self._given.get(name, data / name)

    @model_validator(mode="after")
    def _sheet_is_named(self) -> Self:
        if (self.split or self.donor) and not self.samples:
            raise ValueError("`split` and `donor` are columns of a sample sheet. Name it in `samples`.")
        return self
