"""Protein domains: a check on the predictions, or else evidence for them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from geneloom.loaders import spec
from geneloom.loaders.spec import Reading
from geneloom.ml.function.bases import FAMILY
from geneloom.sources.elements import GENE, Edge, Node, verbs
from geneloom.sources.kind import Context, DefaultLayer, Kind, ends, shared_node

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.loaders.table import Table

DOMAIN = Node("Domain", ("name",), noun="domain", caption="name", colour="#e8bcd5")
HAS_DOMAIN = Edge("HAS_DOMAIN", GENE, DOMAIN, verb=verbs("has", "is also in"), basis=FAMILY)


class DomainsSource(Kind):
    roles = ("gene", "domain", "name")
    edge_types = (HAS_DOMAIN,)
    published_by = "Ensembl BioMart or UniProt, or run InterProScan on your proteins"

    kind: Literal["domains"]
    use: Literal["check", "layer"] = "check"

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.domains import read_domains

        return read_domains(path, self)

    def tidy(self, table: Table, reading: Reading) -> Table:
        return spec.distinct(table, ["gene", "domain"], ["name"])

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        return {DOMAIN: study.tables[name].rows.rename(columns={"domain": "id"})}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        return {HAS_DOMAIN: ends(study.tables[name].rows, "gene", "domain")}

    def layers(self, name: str, study: Context) -> Iterator[DefaultLayer]:
        if self.use == "layer":
            yield DefaultLayer(shared_node(HAS_DOMAIN, name))
