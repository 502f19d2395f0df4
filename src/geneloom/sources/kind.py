"""What a kind of source declares: how its files are read, and what they put in the graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from geneloom.cypher import literal
from geneloom.loaders.spec import BaseSource
from geneloom.sources.elements import Edge, Node

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from geneloom.loaders.table import Table


@dataclass(frozen=True)
class Context:
    """The study around a source, once all its sources are read and their IDs are genes."""

    target: str
    sources: Mapping[str, Kind]
    tables: Mapping[str, Table]
    chromosome_window: int
    data: Path
    device: str = "auto"


class DefaultLayer(NamedTuple):
    """A layer that a source gives with no further setting.

    Attributes:
        pattern: The Cypher between two genes. If they are of a reference species, the layer gains a
            hop to homologs at each end.
        part: What follows the source's name in the layer's, if the source gives several.
        species: Whose genes the pattern links; by default the source's.
    """

    pattern: str
    part: str = ""
    species: str | None = None


class Kind(BaseSource):
    """A kind of source: a subclass in a file of its own, with one line in `geneloom.sources.KINDS`.

    Its fields are its settings in the study file, and `kind` must be one of them. `BaseSource` has the
    methods that read and tidy; those here make the graph. Each takes the name that the study gives the
    source. Every command that opens a study imports every kind, so a kind imports pandas and its reader
    inside its methods.
    """

    edge_types: ClassVar[tuple[Edge, ...]] = ()
    """All that `edges` may give. The schema, with its node labels, is gathered from these."""
    published_by: ClassVar[str] = ""
    """Where to get such evidence; `check` says this to a study that has none."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Whether `init --from` is to take a file for this kind, if `loaders.formats` does not know it."""
        return False

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        """The `id` and any properties of the nodes that the source lists. Genes need not be listed."""
        return {}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        """The IDs `start` and `end`, and the properties, of its edges. Other columns are ignored."""
        return {}

    def edge_inputs(self, name: str, study: Context) -> list[Any]:
        """The settings and DataFrames that `edges` depends on. It is not called while they stay the same."""
        table = study.tables[name]
        settings = self.model_dump(mode="json", exclude=set(BaseSource.model_fields))
        return [self.kind, settings, study.target, table.rows, table.parents, table.samples]

    def layers(self, name: str, study: Context) -> Iterable[DefaultLayer]:
        """Each way in which the source links two genes. `check` calls this, so it must be quick."""
        return ()

    def arrays(
        self, name: str, study: Context, layers: Mapping[str, str]
    ) -> dict[str, Mapping[str, np.ndarray]]:
        """What is too dense for the graph: the arrays of each .npz file, by its path in the output folder.

        Args:
            layers: The `part` of each of the source's layers, by the layer's name.
        """
        return {}


def ends(rows: pd.DataFrame, start: str, end: str) -> pd.DataFrame:
    """A table as edges between two of its columns."""
    return rows.rename(columns={start: "start", end: "end"})


def relationship(edge: Edge, source: str, **properties: str) -> str:
    """The pattern for the edges of one source.

    >>> from geneloom.sources.elements import HOMOLOG_OF
    >>> print(relationship(HOMOLOG_OF, "plaza"))
    -[:HOMOLOG_OF {source: 'plaza'}]-
    """
    pairs = ", ".join(f"{key}: {literal(value)}" for key, value in {"source": source, **properties}.items())
    return f"-[:{edge.type} {{{pairs}}}]-"


def shared_node(edge: Edge, source: str, species: str | None = None) -> str:
    """The pattern between two genes whose edges lead to the same node, such as an article or a homolog."""
    filters = f" {{species: {literal(species)}}}" if species else ""
    return f"{relationship(edge, source)}>(:{edge.end.label}{filters})<{relationship(edge, source)}"
