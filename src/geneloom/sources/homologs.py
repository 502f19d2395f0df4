"""Homologs: groups or pairs of genes, within the target species and across to reference species."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from geneloom.errors import InputError
from geneloom.loaders import spec
from geneloom.loaders.spec import Reading, Subject
from geneloom.ml.function.bases import FAMILY
from geneloom.sources.elements import GENE, HOMOLOG_OF, Edge, Node, verbs
from geneloom.sources.kind import Context, DefaultLayer, Kind, ends, relationship, shared_node

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.identifiers.resolver import Resolver
    from geneloom.loaders.table import Table

HOMOLOG_GROUP = Node("HomologGroup", noun="group", colour="#9fdcc6")
IN_GROUP = Edge("IN_GROUP", GENE, HOMOLOG_GROUP, verb=verbs("is in", "also holds"), basis=FAMILY)


class HomologsSource(Kind):
    roles = ("group", "gene", "homolog", "species", "evalue", "score")
    subject = Subject.HOMOLOGS
    edge_types = (HOMOLOG_OF, IN_GROUP)
    published_by = "Ensembl Compara, PLAZA or OrthoDB, or run OrthoFinder or DIAMOND on your proteins"

    kind: Literal["homologs"]
    best_hits: int = Field(default=1, ge=1)
    """How many BLAST or DIAMOND hits each query keeps in each species."""

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.homologs import read_homologs

        return read_homologs(path, self)

    def read(self, files: Sequence[Path], sheets: Sequence[Path], genes: Resolver) -> Table:
        from geneloom.loaders.table import stack

        tables = [self.read_file(path) for path in files]
        if len({"group" in table.rows for table in tables}) > 1:
            raise InputError(
                f"{files[0]} and the source's other files mix groups and pairs. Make them two sources."
            )
        return stack(tables)

    def tidy(self, table: Table, reading: Reading) -> Table:
        from geneloom.loaders.identifiers.pairs import best_hits, order_pairs

        if self.best_hits > 1 and "score" not in table.rows:
            raise InputError(f"{reading.where} has no BLAST or DIAMOND scores. Remove its best_hits.")
        if "homolog" in table.rows:
            table = table.without(table.rows["gene"] == table.rows["homolog"], "a gene paired with itself")
            if "score" in table.rows:
                table = best_hits(table, self.best_hits)
            if not reading.alone:
                table = order_pairs(table, reading.species)
        return spec.distinct(table, ["group", "gene", "homolog", "species", "homolog_species"])

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        rows = study.tables[name].rows
        return {HOMOLOG_GROUP: rows["group"].to_frame("id")} if "group" in rows else {}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        rows = study.tables[name].rows
        if "group" not in rows:
            # `tidy` has put the target's gene first in each pair.
            return {HOMOLOG_OF: ends(rows, "gene", "homolog")}
        own = rows["species"] == study.target
        return {
            IN_GROUP: ends(rows, "gene", "group"),
            HOMOLOG_OF: ends(rows[own].merge(rows[~own], on="group"), "gene_x", "gene_y"),
        }

    def layers(self, name: str, study: Context) -> Iterator[DefaultLayer]:
        rows, target = study.tables[name].rows, study.target
        if "group" in rows:
            yield DefaultLayer(shared_node(IN_GROUP, name), species=target)
            return
        for other in sorted(set(rows["homolog_species"][rows["species"] == target])):
            within = other == target
            pattern = relationship(HOMOLOG_OF, name) if within else shared_node(HOMOLOG_OF, name, other)
            yield DefaultLayer(pattern, other, species=target)
