"""From a study's joined tables to the nodes and edges of its graph, and to the layers they give."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geneloom.config import Config
from geneloom.cypher import literal
from geneloom.errors import StudyError
from geneloom.graph.schema import GENE, LOCUS_ORDER_SOURCE, NEAR, NODES, Edge, Node
from geneloom.loaders.identifiers.join import Joined
from geneloom.loaders.spec import Subject
from geneloom.sources.kind import Context, relationship
from geneloom.sources.positions import near_edges

CHROMOSOME_LAYER = "chromosome"


class EdgeMaker(NamedTuple):
    """A function that makes a source's edges, which may take long, and what they depend on."""

    make: Callable[[], dict[Edge, pd.DataFrame]]
    inputs: list[Any]


class GraphBuilder:
    """Asks each source for its part of the graph, and puts the parts together."""

    def __init__(self, config: Config, joined: Joined, device: str = "auto") -> None:
        _require_effect(config)
        self._genes = joined.genes
        self._order = _locus_order(config, joined.genes)
        self._study = Context(
            config.target, config.sources, joined.tables, config.chromosome_window, joined.data, device
        )

    def nodes(self) -> dict[Node, pd.DataFrame]:
        """For each label, the `id` and properties of its nodes."""
        parts: dict[Node, list[pd.DataFrame]] = defaultdict(list)
        parts[GENE].append(self._genes.rename(columns={"gene": "id"}))
        sources = self._study.sources.items()
        # A table of aliases knows a gene's symbol and description better than other files do.
        for name, source in sorted(sources, key=lambda item: item[1].subject is not Subject.ALIASES):
            for node, frame in source.nodes(name, self._study).items():
                parts[node].append(frame)
        if self._order is not None:
            # A number in an ID is no coordinate, so it serves only for genes that no file places.
            placed = [frame["id"] for frame in parts[GENE] if "chromosome" in frame]
            order = self._order[~self._order["gene"].isin(pd.concat(placed))] if placed else self._order
            parts[GENE].append(order.rename(columns={"gene": "id"}).astype({"start": int}))
        return {node: _merged(node, parts[node]) for node in NODES.values()}

    def edge_makers(self) -> dict[str, EdgeMaker]:
        """By the name of the source."""
        study, order = self._study, self._order
        makers = {
            name: EdgeMaker(partial(self._edges, name), list(map(_digest, source.edge_inputs(name, study))))
            for name, source in study.sources.items()
        }
        if order is not None:
            window = study.chromosome_window
            makers[LOCUS_ORDER_SOURCE] = EdgeMaker(
                lambda: {NEAR: near_edges(order, window)}, [_digest(order), window]
            )
        return makers

    def _edges(self, name: str) -> dict[Edge, pd.DataFrame]:
        return {
            edge: frame.reindex(columns=["start", "end", *edge.properties]).drop_duplicates(
                ["start", "end", *edge.identity]
            )
            for edge, frame in self._study.sources[name].edges(name, self._study).items()
        }

    def layers(self) -> dict[str, dict[str, str]]:
        """The layers that the sources give: for each name, its `path`, `source` and `part`."""
        layers: dict[str, dict[str, str]] = {}

        def add(name: str, pattern: str, source: str, part: str = "") -> None:
            name = re.sub(r"[^\w.-]+", "_", name)[:100]
            while name.lower() in {taken.lower() for taken in layers}:
                name += "_"
            layers[name] = {"path": f"(:Gene){pattern}(:Gene)", "source": source, "part": part}

        target = self._study.target
        for name, source in self._study.sources.items():
            given = list(source.layers(name, self._study))
            for pattern, part, own_species in given:
                if (species := own_species or source.species or target) != target:
                    reference = f"(:Gene {{species: {literal(species)}}})"
                    pattern = f"-[:HOMOLOG_OF]->{reference}{pattern}{reference}<-[:HOMOLOG_OF]-"
                add(f"{name}_{part}" if len(given) > 1 and part else name, pattern, name, part)
        if self._order is not None:
            add(CHROMOSOME_LAYER, relationship(NEAR, LOCUS_ORDER_SOURCE), LOCUS_ORDER_SOURCE)
        return layers

    def arrays(self) -> Iterator[tuple[str, Mapping[str, np.ndarray]]]:
        """The arrays of each .npz file that a source keeps, with its path in the output folder."""
        layers = self.layers()
        for name, source in self._study.sources.items():
            own = {layer: about["part"] for layer, about in layers.items() if about["source"] == name}
            yield from source.arrays(name, self._study, own).items()


def _require_effect(config: Config) -> None:
    """Refuse settings that would do nothing. A folder whose run.json has them must still open."""
    for name, species in config.species.items():
        if species.position and name != config.target:
            raise StudyError(
                f"species.{name}.position has no effect: only the target's IDs give a layer. Remove it, or "
                f"add a positions source for {name}."
            )
    has_order = config.sources_of("positions") or config.species[config.target].position
    if config.chromosome_window != Config.model_fields["chromosome_window"].default and not has_order:
        raise StudyError(
            "chromosome_window has no effect without a positions source or a `position` pattern. Remove it."
        )


def _locus_order(config: Config, genes: pd.DataFrame) -> pd.DataFrame | None:
    """gene, chromosome and start, as the target species' `position` pattern reads them from the IDs."""
    pattern = config.species[config.target].position
    if pattern is None:
        return None
    ids = genes.loc[genes["species"] == config.target, "gene"]
    places = ids.astype(object).str.extract(pattern).reindex(columns=["chromosome", "position"])
    places = places.assign(gene=ids, start=pd.to_numeric(places.pop("position"), errors="coerce")).dropna()
    if places.empty:
        raise StudyError(
            f"species.{config.target}.position reads no chromosome and number from IDs such as "
            f"{', '.join(ids[:3])}. It needs the groups (?P<chromosome>...) and (?P<position>...)."
        )
    return places


def _merged(node: Node, frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One row for each ID, with the first value given for each property, or all for a list."""
    ids = pd.concat([frame["id"].astype(str) for frame in frames]) if frames else pd.Series([], dtype=str)
    merged = pd.DataFrame(index=pd.Index(ids.drop_duplicates().sort_values(), name="id"))
    for key in node.properties:
        given = [
            frame[["id", key]].dropna().astype({"id": str, key: object}) for frame in frames if key in frame
        ]
        if given:
            values = pd.concat(given)
            values = values[values[key] != ""]
            if key in node.lists:
                merged[key] = values.drop_duplicates().groupby("id")[key].agg(list)
            else:
                merged[key] = values.drop_duplicates("id").set_index("id")[key]
    return merged.reset_index()


def _digest(value: Any) -> Any:
    """A DataFrame's columns and the hash of its content; any other value as it is."""
    if not isinstance(value, pd.DataFrame):
        return value
    rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
    return list(value.columns), hashlib.sha256(rows.tobytes()).hexdigest()
