"""What comes out of Neo4j by Cypher: layers as sparse factors, genes, groups and annotations."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom import cypher
from geneloom.graph.database import Database
from geneloom.graph.metapath import Hop, Metapath, Step
from geneloom.graph.node_ids import edge_arrays, edge_rows, node_ids
from geneloom.graph.schema import GENE, HOMOLOG_GROUP, HOMOLOG_OF, IN_GROUP
from geneloom.ml.grouping import connected_groups
from geneloom.ml.layer import Layer

_GENE_COLUMNS = {
    **dict.fromkeys(["gene", "symbol", "description", "chromosome"], "string"),
    **dict.fromkeys(["start", "end"], "Int64"),
}
_ALIGNMENT_COLUMNS = {
    **dict.fromkeys(["gene", "homolog"], "string"),
    **{"identity": "float64", "length": "int64", "coverage": "float64", "bits": "float64"},
}


class Labelled(NamedTuple):
    """A sparse matrix with the sorted node IDs of its rows and columns."""

    matrix: sparse.csr_array
    rows: pd.Index
    columns: pd.Index

    def transposed(self) -> Labelled:
        return Labelled(self.matrix.T.tocsr(), self.columns, self.rows)

    def among(self, rows: pd.Index, columns: pd.Index) -> sparse.csr_array:
        """The matrix on other axes: nodes that they lack are left out, and new ones are empty."""
        entries = self.matrix.tocoo()
        row, column = rows.get_indexer(self.rows)[entries.row], columns.get_indexer(self.columns)[entries.col]
        kept = (row >= 0) & (column >= 0)
        place = row[kept].astype(np.int32), column[kept].astype(np.int32)
        return sparse.csr_array((entries.data[kept], place), shape=(len(rows), len(columns)))


class Exporter:
    """Reads the edges of the named sources, and no others; each hop is fetched once."""

    def __init__(self, database: Database, target: str, sources: Iterable[str]) -> None:
        self._database = database
        self._sources = sorted(sources)
        self._hops: dict[Hop, Labelled] = {}
        self._target = Step(GENE.label, (("species", target),))
        self._nodes = cache(partial(node_ids, database))
        [[rows]] = database.read(cypher.read("export/genes"), {"species": target})
        genes = pd.DataFrame(rows, columns=list(_GENE_COLUMNS), dtype=object).astype(_GENE_COLUMNS)
        self.gene_table = genes.sort_values("gene", ignore_index=True)
        self.genes = pd.Index(self.gene_table["gene"].to_numpy(object))

    def hop(self, hop: Hop) -> Labelled:
        """Start nodes by end nodes, summing the weights of the edges between them."""
        if hop.reversed() in self._hops:
            return self._hops[hop.reversed()].transposed()
        if hop not in self._hops:
            self._hops[hop] = self._fetch(hop)
        return self._hops[hop]

    def _fetch(self, hop: Hop) -> Labelled:
        if hop.direction == 0 and hop.start == hop.end:
            one_way = self._fetch(Hop(hop.start, hop.edge, hop.end, 1))
            nodes = one_way.rows.union(one_way.columns)
            square = one_way.among(nodes, nodes)
            return Labelled((square + square.T).tocsr(), nodes, nodes)
        parameters: dict[str, Any] = {"sources": self._sources}
        start, arrow = hop.start.cypher("a", parameters), hop.arrow("r", parameters)
        query = cypher.read("export/hop", start=start, arrow=arrow, end=hop.end.name)
        found = edge_rows(self._database, query, parameters)
        # The end's properties are matched here, once for each node. The query would read them for each edge.
        starts, ends = self._nodes(hop.start), self._nodes(hop.end)
        edges = edge_arrays(found, starts, ends)
        (row, rows), (column, columns) = (pd.factorize(nodes, sort=True) for nodes in edges[:2])
        # Parallel edges are summed in double precision, so their order in the store cannot show.
        matrix = sparse.csr_array((edges.weights, (row, column)), shape=(len(rows), len(columns)))
        return Labelled(matrix.astype(np.float32), starts[rows], ends[columns])

    def layer(self, name: str, path: Metapath) -> Layer:
        """A metapath as one factor for each hop, less the inner nodes at which no walk can go on."""
        hops = [self.hop(hop) for hop in path.hops]
        inner = [hops[i].columns.intersection(hops[i + 1].rows).sort_values() for i in range(len(hops) - 1)]
        axes = [self.genes, *inner, self.genes]
        factors = tuple(hop.among(axes[i], axes[i + 1]) for i, hop in enumerate(hops))
        return Layer(name, factors, tuple(axis.to_numpy(str) for axis in axes), path.symmetric)

    def homologs(self) -> Labelled:
        """Target genes by their homologs in any species."""
        return self.hop(Hop(self._target, Step(HOMOLOG_OF.type), Step(GENE.label), 0))

    def homolog_table(self) -> pd.DataFrame:
        """gene, homolog and weight, with the homolog's species, symbol and description."""
        pairs = self.homologs()
        gene, homolog = pairs.matrix.nonzero()
        [[rows]] = self._database.read(cypher.read("export/homologs"))
        named = pd.DataFrame(rows, columns=["homolog", "species", "symbol", "description"], dtype="string")
        table = pd.DataFrame({"gene": pairs.rows[gene], "homolog": pairs.columns[homolog]}, dtype="string")
        table["weight"] = np.minimum(pairs.matrix[gene, homolog], 1) if len(gene) else np.float32(1)
        return table.merge(named, how="left", on="homolog")

    def alignments(self) -> pd.DataFrame:
        """gene, homolog, identity, length, coverage and bits of each pair of aligned proteins."""
        records = self._database.read(cypher.read("export/alignments"), {"sources": self._sources})
        rows = [row for record in records for row in record["alignments"]]
        table = pd.DataFrame(rows, columns=list(_ALIGNMENT_COLUMNS)).astype(_ALIGNMENT_COLUMNS)
        return table.sort_values(["gene", "homolog"], ignore_index=True)

    def sequenced(self) -> np.ndarray:
        """For each target gene, whether the study has its protein."""
        [[genes]] = self._database.read(cypher.read("export/sequenced"), dict(self._target.filters))
        return self.genes.isin(genes)

    def groups(self) -> np.ndarray:
        """For each target gene, the number of the set of genes that homology connects it to."""
        groups = self.hop(Hop(self._target, Step(IN_GROUP.type), Step(HOMOLOG_GROUP.label), 1))
        homologs = self.homologs()
        outside = homologs.columns.difference(self.genes)
        nodes = len(self.genes) + len(outside) + len(groups.columns)
        blocks = [homologs.among(self.genes, self.genes), homologs.among(self.genes, outside)]
        links = sparse.hstack([*blocks, groups.among(self.genes, groups.columns)], format="csr")
        links.resize((nodes, nodes))
        return connected_groups(links, len(self.genes))

    def terms(self) -> pd.DataFrame:
        """term, name, namespace and the list of its parents."""
        records = self._database.read(cypher.read("export/terms"), {"sources": self._sources})
        terms = pd.DataFrame(map(tuple, records), columns=["term", "name", "namespace", "parents"])
        terms["parents"] = [sorted(set(parents)) for parents in terms["parents"]]
        return terms.astype(dict.fromkeys(["term", "name", "namespace"], "string")).sort_values(
            "term", ignore_index=True
        )

    def negations(self) -> pd.DataFrame:
        """gene, term and source of the target species' NOT annotations."""
        parameters = {"sources": self._sources, "species": dict(self._target.filters)["species"]}
        [[rows]] = self._database.read(cypher.read("export/negations"), parameters)
        columns = ["gene", "term", "source"]
        return pd.DataFrame(rows, columns=columns, dtype="string").sort_values(columns, ignore_index=True)

    def annotations(self) -> pd.DataFrame:
        """gene, species, term, source, evidence and date of every curated annotation."""
        records = self._database.read(cypher.read("export/annotations"), {"sources": self._sources})
        columns = ["gene", "species", "term", "source", "evidence", "date"]
        rows = [row for record in records for row in record["annotations"]]
        return pd.DataFrame(rows, columns=columns, dtype="string").sort_values(columns, ignore_index=True)
