"""Expression: each gene is linked to those with the most similar profile."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from geneloom.loaders import spec
from geneloom.loaders.spec import Reading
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
    [condition] = crossing.details
    if condition == spec.ALL_SAMPLES:
        return "is expressed like"
    return f"has a time course in {condition} like that of"


SIMILAR_TO = Edge("SIMILAR_TO", GENE, GENE, ("condition",), ("weight",), _verb, ("condition",))


class Expression(spec.Expression, Kind):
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
    orientation: spec.Orientation | None = None
    scale: spec.Scale | None = None
    """What the values are; by default this is told from the values themselves."""

    @property
    def precedence(self) -> int:
        # The genes of the other sources tell which way a matrix lies.
        return 3

    @property
    def side_paths(self) -> str | list[str] | None:
        return self.samples

    def read(self, files: Sequence[Path], sheets: Sequence[Path], genes: Resolver) -> Table:
        from geneloom.loaders.expression import read_expression

        return read_expression(files, sheets, self, genes)

    def tidy(self, table: Table, reading: Reading) -> Table:
        import numpy as np

        from geneloom.sources import abundance

        values = abundance.values_of(reading.raw)
        scale = self.scale or reading.raw.scale or abundance.apparent_scale(values)
        table = abundance.one_row_each(table, abundance.adds_up(reading.raw, scale))
        if reading.alone:
            return table.noting(f"The values look {'like counts' if scale == 'counts' else scale}.")
        return abundance.on_log_scale(table, scale, np.nansum(values, axis=0), reading.where)

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        from geneloom.sources.similarity import neighbour_edges

        return {SIMILAR_TO: neighbour_edges(name, self, study.tables[name], study.device)}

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
        if samples is not None and len(samples) <= MAX_PROFILE_SAMPLES:
            labels = samples[["sample", "condition", "series"]].fillna("")
            files[f"profiles/{name}.npz"] = {
                "genes": rows["gene"].to_numpy(str),
                "values": rows[samples["sample"].tolist()].to_numpy(np.float32),
                "time": samples["time"].to_numpy(float),
                **{column: labels[column].to_numpy(str) for column in labels},
            }
        for layer, condition in layers.items() if self.complete else ():
            genes, values, lengths = courses(study.tables[name], condition)
            arrays = {"genes": genes.astype(str), "values": values, "lengths": np.array(lengths)}
            files[f"courses/{layer}.npz"] = arrays
        return files
