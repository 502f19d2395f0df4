"""A study for other people's models: its embeddings as a table, and its graph for torch-geometric."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geneloom import cypher
from geneloom.errors import StudyError
from geneloom.graph.metapath import Step
from geneloom.graph.node_ids import edge_arrays, edge_rows, node_ids
from geneloom.graph.schema import EDGES, GENE, NODES, PREDICTED
from geneloom.store.keys import embedding_key
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import embedded_layers, read_embeddings

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

    from geneloom.graph.database import Database


def embeddings(study: RunRecord) -> pd.DataFrame:
    """The column gene, then the columns LAYER_1, LAYER_2 ... of each embedded layer."""
    study.require("embed")
    genes = study.annotation_index.genes
    if not study.was_done("embed", embedding_key(study.config, study.out, study.record)):
        raise StudyError(f"The embeddings are older than the layers or the settings. {study.remedy('embed')}")
    names = embedded_layers(study.config, study.out)
    parts = [
        pd.DataFrame(values, columns=[f"{name}_{i + 1}" for i in range(values.shape[1])])
        for name, values in read_embeddings(study.out, names).items()
    ]
    return pd.concat([genes.to_frame(index=False), *parts], axis=1)


def hetero_data(database: Database) -> HeteroData:
    """Every node, and every edge but the predictions, in the direction that the graph stores it.

    A node type has `ids`, sorted, and genes also `species`. An edge type has `edge_index`, `edge_weight` and
    `edge_kind`, a position in its list `kinds` of sources, each with any interaction type or condition.
    """
    import torch
    from torch_geometric.data import HeteroData

    data, nodes = HeteroData(), {label: node_ids(database, Step(label)) for label in NODES}
    for label, ids in nodes.items():
        if len(ids):
            data[label].num_nodes, data[label].ids = len(ids), ids.tolist()
    species = {gene: name for name, genes in database.read(cypher.read("explain/species")) for gene in genes}
    data[GENE.label].species = [species.get(gene) for gene in nodes[GENE.label]]
    for edge in EDGES.values():
        start, end = edge.start.label, edge.end.label
        query = cypher.read("explain/all_edges", start=start, type=edge.type, end=end)
        if edge is PREDICTED or not (rows := edge_rows(database, query)):
            continue
        kinds = [f"{source}" if detail is None else f"{source}/{detail}" for *_, source, detail in rows]
        kind, names = pd.factorize(np.array(kinds, object), sort=True)
        edges = edge_arrays(rows, nodes[start], nodes[end])
        order = np.lexsort((kind[edges.rows], edges.ends, edges.starts))
        if not len(order):
            continue
        store = data[start, edge.type, end]
        store.edge_index = torch.from_numpy(np.stack([edges.starts[order], edges.ends[order]]))
        store.edge_weight = torch.from_numpy(edges.weights[order].astype(np.float32))
        store.edge_kind, store.kinds = torch.from_numpy(kind[edges.rows[order]]), names.tolist()
    return data
