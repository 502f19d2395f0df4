"""Expression: each gene is linked to those with the most similar profile."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from geneloom.loaders import spec
from geneloom.loaders.spec import Reading
from geneloom.ml.expression.hyperparameters import MODEL_FILES
from geneloom.sources.elements import GENE, Crossing, Edge
from geneloom.sources.kind import Context, DefaultLayer, Kind, relationship

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from geneloom.loaders.identifiers.resolver import Resolver
    from geneloom.loaders.table import Table


MAX_PROFILE_SAMPLES = 2000
"""A larger matrix is not copied to the output folder: no plot could show its samples."""


def _verb(crossing: Crossing) -> str:
    # Only time courses are compared condition by condition.
    condition, inferred = crossing.details
    if condition == spec.ALL_SAMPLES:
        return "is inferred to be expressed like" if inferred else "is expressed like"
    return f"{'is inferred to have' if inferred else 'has'} a time course in {condition} like that of"


SIMILAR_TO = Edge(
    "SIMILAR_TO", GENE, GENE, ("condition",), ("weight", "inferred"), _verb, ("condition", "inferred")
)


class ExpressionSource(Kind):
    roles = ("gene", "counts", "condition", "series", "time")
    index_heading = None
    edge_types = (SIMILAR_TO,)
    published_by = "GEO or Expression Atlas"

    kind: Literal["expression"]
    similarity: Literal["dtw", "correlation", "none"] | None = None
    """How genes are compared: by default DTW where the samples have times, else correlation."""
    neighbours: int = Field(default=spec.NEIGHBOURS, ge=1, le=1000)
    complete: bool = False
    """Use the complete DTW graph for the layer, in place of each gene's nearest."""
    samples: str | list[str] | None = None
    """Sample sheets."""
    columns: spec.Pattern | None = None
    """A regular expression whose groups `condition`, `series` and `time` read a sample's name."""
    exclude_samples: list[str] = Field(default_factory=list)
    """Samples to leave out."""
    orientation: spec.Orientation | None = None
    scale: spec.Scale | None = None
    """What the values are; by default this is told from the values themselves."""
    model: str | None = None
    """The folder of a trained expression model, which infers the genes that the source lacks."""
    quantile: bool = False
    """For `model`: the source is from another platform than the model's training data."""

    @model_validator(mode="after")
    def _suits_a_model(self) -> Self:
        if self.quantile and not self.model:
            raise ValueError("quantile maps the values onto a model's platform, so it needs `model`")
        if self.complete and self.model:
            raise ValueError(
                "a complete DTW graph cannot weigh inferred genes, so drop `complete` or `model`"
            )
        return self

    @property
    def precedence(self) -> int:
        # The genes of the other sources tell which way a matrix lies.
        return 3

    @property
    def side_paths(self) -> str | list[str] | None:
        if self.model is None:
            return self.samples
        sheets = [self.samples] if isinstance(self.samples, str) else self.samples or []
        return [*sheets, *(f"{self.model}/{name}" for name in MODEL_FILES)]

    def read(self, files: Sequence[Path], sheets: Sequence[Path], genes: Resolver) -> Table:
        from geneloom.loaders.expression import read_expression

        table = read_expression(
            files,
            sheets if self.model is None else sheets[: -len(MODEL_FILES)],
            self,
            genes,
            orientation=self.orientation,
            columns=self.columns,
            exclude_samples=self.exclude_samples,
        )
        if self.model is None:
            return table
        from geneloom.sources.inferred import with_inferred_genes

        return with_inferred_genes(table, self._scale_of(table), sheets[-1].parent, self.quantile, files[0])

    def _scale_of(self, raw: Table) -> spec.Scale:
        from geneloom.sources import abundance

        return self.scale or raw.scale or abundance.apparent_scale(abundance.values_of(raw))

    def tidy(self, table: Table, reading: Reading) -> Table:
        import numpy as np

        from geneloom.sources import abundance

        if self.model is not None:
            from geneloom.sources.inferred import with_reliability_apart

            return with_reliability_apart(table)
        values, scale = abundance.values_of(reading.raw), self._scale_of(reading.raw)
        table = abundance.one_row_each(table, abundance.adds_up(reading.raw, scale))
        if reading.alone:
            return table.noting(f"The values look {'like counts' if scale == 'counts' else scale}.")
        return abundance.on_log_scale(table, scale, np.nansum(values, axis=0), reading.where)

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        from geneloom.sources.similarity import neighbour_edges

        table = study.tables[name]
        edges = neighbour_edges(name, self, table, study.device)
        if table.reliability is None:
            return {SIMILAR_TO: edges}
        from geneloom.sources.inferred import weighted_by_reliability

        return {SIMILAR_TO: weighted_by_reliability(edges, table.reliability)}

    def edge_inputs(self, name: str, study: Context) -> list[Any]:
        reliability = study.tables[name].reliability
        return [*super().edge_inputs(name, study), None if reliability is None else reliability.reset_index()]

    def layers(self, name: str, study: Context) -> Iterator[DefaultLayer]:
        from geneloom.sources.similarity import conditions

        for condition in conditions(name, self, study.tables[name]):
            yield DefaultLayer(relationship(SIMILAR_TO, name, condition=condition), condition)

    def arrays(
        self, name: str, study: Context, layers: Mapping[str, str]
    ) -> dict[str, Mapping[str, np.ndarray]]:
        """The profiles, to be drawn, and the time courses of each complete DTW layer."""
        import numpy as np

        from geneloom.sources.similarity import courses

        files: dict[str, Mapping[str, np.ndarray]] = {}
        rows, samples = study.tables[name].rows, study.tables[name].samples
        reliability = study.tables[name].reliability
        if samples is not None and len(samples) <= MAX_PROFILE_SAMPLES:
            labels = samples[["sample", "condition", "series"]].fillna("")
            files[f"profiles/{name}.npz"] = {
                "genes": rows["gene"].to_numpy(str),
                "values": rows[samples["sample"].tolist()].to_numpy(np.float32),
                "inferred": rows["gene"].isin(() if reliability is None else reliability.index).to_numpy(),
                "time": samples["time"].to_numpy(float),
                **{column: labels[column].to_numpy(str) for column in labels},
            }
        for layer, condition in layers.items() if self.complete else ():
            genes, values, lengths = courses(study.tables[name], condition)
            arrays = {"genes": genes.astype(str), "values": values, "lengths": np.array(lengths)}
            files[f"courses/{layer}.npz"] = arrays
        return files
