"""From a study's joined tables to the nodes and edges of its graph, and to the layers they give."""

from __future__ import annotations

import re
from collections.abc import Iterator

import pandas as pd

from geneloom.config import Config
from geneloom.errors import StudyError
from geneloom.graph import schema
from geneloom.graph.metapath import literal
from geneloom.graph.schema import Edge, Node
from geneloom.loaders.identifiers.join import Joined
from geneloom.loaders.table import Table
from geneloom.sources import similarity

CHROMOSOME_LAYER = "chromosome"


def nodes(joined: Joined) -> dict[Node, pd.DataFrame]:
    """For each label, the `id` and properties of its nodes."""
    rows = [table.rows for table in joined.tables.values()]
    terms = [
        frame
        for table in joined.tables.values()
        for frame in (table.terms, table.parents)
        if frame is not None
    ]
    parents = [frame[["parent"]].rename(columns={"parent": "term"}) for frame in terms if "parent" in frame]
    kinds = {name: report["kind"] for name, report in joined.report.items()}

    def of_kind(kind: str) -> list[pd.DataFrame]:
        return [frame for frame, name in zip(rows, joined.tables, strict=True) if kinds[name] == kind]

    articles = _distinct(of_kind("citations"), "article", schema.ARTICLE)
    return {
        schema.GENE: _genes(joined.genes, of_kind("aliases")),
        schema.ARTICLE: articles.assign(
            year=pd.to_numeric(articles["year"], errors="coerce").astype("Int64")
        ),
        schema.TERM: _distinct([*terms, *parents, *of_kind("annotations")], "term", schema.TERM),
        schema.HOMOLOG_GROUP: _distinct(of_kind("homologs"), "group", schema.HOMOLOG_GROUP),
        schema.DOMAIN: _distinct(of_kind("domains"), "domain", schema.DOMAIN),
    }


def edges(config: Config, name: str, table: Table, device: str) -> dict[Edge, pd.DataFrame]:
    """For each relationship type that a source gives, the `start`, `end` and properties of its edges."""
    source, rows = config.sources[name], table.rows
    found: dict[Edge, pd.DataFrame] = {}
    if table.parents is not None:
        found[schema.CHILD_OF] = _ends(table.parents, "term", "parent")
    match source.kind:
        case "annotations":
            dated = rows.sort_values("date", kind="stable") if "date" in rows else rows
            found[schema.ANNOTATED_WITH] = _ends(dated, "gene", "term")
        case "homologs" if "group" in rows:
            found[schema.IN_GROUP] = _ends(rows, "gene", "group")
            own = rows["species"] == config.target
            found[schema.HOMOLOG_OF] = _ends(rows[own].merge(rows[~own], on="group"), "gene_x", "gene_y")
        case "homologs":
            flipped = (rows["species"] != config.target) & (rows["homolog_species"] == config.target)
            start, end = (
                rows["gene"].mask(flipped, rows["homolog"]),
                rows["homolog"].mask(flipped, rows["gene"]),
            )
            found[schema.HOMOLOG_OF] = pd.DataFrame({"start": start, "end": end})
        case "citations":
            found[schema.CITED_IN] = _ends(rows, "gene", "article")
        case "network":
            found[schema.INTERACTS_WITH] = _ends(rows, "source", "target").astype({"weight": float})
        case "expression":
            found[schema.SIMILAR_TO] = similarity.neighbour_edges(name, source, table, device)
        case "positions":
            found[schema.NEAR] = near_edges(rows, config.chromosome_window)
        case "domains":
            found[schema.HAS_DOMAIN] = _ends(rows, "gene", "domain")
    return {
        edge: frame.reindex(columns=["start", "end", *edge.properties]).drop_duplicates(
            ["start", "end", *edge.identity]
        )
        for edge, frame in found.items()
    }


def locus_order(config: Config, genes: pd.DataFrame) -> pd.DataFrame | None:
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


def near_edges(positions: pd.DataFrame, window: int) -> pd.DataFrame:
    """An edge from each gene to each of the next `window` genes along its chromosome."""
    ordered = positions.sort_values(["chromosome", "start", "gene"]).drop_duplicates("gene")
    along = ordered.groupby("chromosome")["gene"]
    parts = [
        pd.DataFrame(
            {"start": ordered["gene"], "end": along.shift(-steps), "steps": steps, "weight": 1 / steps}
        )
        for steps in range(1, window + 1)
    ]
    return pd.concat(parts).dropna()


def default_layers(config: Config, joined: Joined) -> dict[str, dict[str, str]]:
    """The layers that the sources give: for each name, its `path`, `source` and any `condition`."""
    layers: dict[str, dict[str, str]] = {}

    def add(name: str, definition: dict[str, str]) -> None:
        name = re.sub(r"[^\w.-]+", "_", name)[:100]
        while name.lower() in {taken.lower() for taken in layers}:
            name += "_"
        layers[name] = definition

    for name, table in joined.tables.items():
        source = config.sources[name]
        species = config.target if source.kind == "homologs" else source.species or config.target
        parts = list(_cores(config, name, table))
        for part, core in parts:
            if species != config.target:
                reference = f"(:Gene {{species: {literal(species)}}})"
                core = f"-[:HOMOLOG_OF]->{reference}{core}{reference}<-[:HOMOLOG_OF]-"
            definition = {"path": f"(:Gene){core}(:Gene)", "source": name}
            definition |= {"condition": part} if source.kind == "expression" else {}
            add(f"{name}_{part}" if len(parts) > 1 and part else name, definition)
    if config.species[config.target].position:
        path = f"(:Gene)-[:NEAR {{source: {literal(schema.LOCUS_ORDER_SOURCE)}}}]-(:Gene)"
        add(CHROMOSOME_LAYER, {"path": path, "source": schema.LOCUS_ORDER_SOURCE})
    return layers


def _cores(config: Config, name: str, table: Table) -> Iterator[tuple[str, str]]:
    """Each way in which a source links two genes: a name for it, and the pattern between the genes."""
    source, rows = config.sources[name], table.rows
    own = f"source: {literal(name)}"

    def shared(edge: Edge, filters: str = "") -> str:
        return f"-[:{edge.type} {{{own}}}]->(:{edge.end.label}{filters})<-[:{edge.type} {{{own}}}]-"

    match source.kind:
        case "homologs" if "group" in rows:
            yield "", shared(schema.IN_GROUP)
        case "homologs":
            pairs = rows[["species", "homolog_species"]].drop_duplicates().itertuples(index=False)
            for other in sorted(
                {a if b == config.target else b for a, b in pairs if config.target in (a, b)}
            ):
                through = shared(schema.HOMOLOG_OF, f" {{species: {literal(other)}}}")
                yield other, f"-[:HOMOLOG_OF {{{own}}}]-" if other == config.target else through
        case "citations":
            yield "", shared(schema.CITED_IN)
        case "network":
            for type_, directed in rows.groupby("type")["directed"].all().items():
                yield type_, f"-[:INTERACTS_WITH {{{own}, type: {literal(type_)}}}]-{'>' * bool(directed)}"
        case "expression":
            for condition in similarity.conditions(name, source, table):
                yield condition, f"-[:SIMILAR_TO {{{own}, condition: {literal(condition)}}}]-"
        case "positions":
            yield "", f"-[:NEAR {{{own}}}]-"
        case "domains" if source.use == "layer":
            yield "", shared(schema.HAS_DOMAIN)


def _ends(rows: pd.DataFrame, start: str, end: str) -> pd.DataFrame:
    return rows.rename(columns={start: "start", end: "end"})


def _distinct(frames: list[pd.DataFrame], column: str, node: Node) -> pd.DataFrame:
    """One row for each ID in a column of any frame, with the first value given for each property."""
    columns = [column, *node.properties]
    parts = [frame.reindex(columns=columns).astype(object) for frame in frames if column in frame]
    together = pd.concat(parts) if parts else pd.DataFrame(columns=columns)
    return together.mask(together == "").groupby(column).first().rename_axis("id").reset_index()


def _genes(genes: pd.DataFrame, aliases: list[pd.DataFrame]) -> pd.DataFrame:
    twice = genes[genes["gene"].duplicated(keep=False)].sort_values("gene")
    if not twice.empty:
        raise StudyError(
            f"{twice['gene'].iloc[0]} is a gene of both {' and '.join(twice['species'][:2])}, and each "
            "gene needs an ID of its own. Check each source's `species`, or give one species' IDs a prefix."
        )
    table = genes.rename(columns={"gene": "id"})
    if not aliases:
        return table
    named = pd.concat(
        [rows.reindex(columns=["gene", "alias", "description"]).astype(object) for rows in aliases]
    )
    named = named.mask(named == "")
    first = named.groupby("gene").first().rename(columns={"alias": "symbol"})
    every = named.dropna(subset="alias").drop_duplicates(["gene", "alias"]).groupby("gene")["alias"].agg(list)
    return table.join(first, on="id").join(every.rename("aliases"), on="id")
