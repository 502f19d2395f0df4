from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from geneloom.ml.function.inputs import Branch, Evidence, Labels, OwnAnnotations


@pytest.fixture(scope="session")
def planted(layer_of):
    """Make a study of genes in homolog pairs, with six exclusive terms and a parent of the first two.

    Articles and partners follow the functions, "noise" does not, and the last ten genes have no links.
    Returns the evidence, the labels with every fourth pair unknown, and the whole truth.
    """

    def make(genes=400, seed=0):
        rng = np.random.default_rng(seed)
        groups = np.arange(genes) // 2
        function = rng.integers(6, size=genes // 2)[groups]
        linked = np.arange(genes) < genes - 10

        def links(starts, ends, within, between):
            chance = np.where(starts[:, None] == ends, within, between) / genes
            return (rng.random(chance.shape) < chance) & linked[:, None]

        cited = links(function, rng.integers(6, size=genes // 2), 20, 2)
        partners = np.triu(links(function, function, 12, 2) & linked, 1)
        layers = {
            "articles": layer_of(cited, cited.T, symmetric=True),
            "partners": layer_of(partners | partners.T, symmetric=True),
            "noise": layer_of(links(function, function, 3, 3) & linked, symmetric=False),
        }
        truth = np.column_stack([function[:, None] == np.arange(6), function < 2])
        parents = sparse.csr_array(([True, True], ([0, 1], [6, 6])), shape=(7, 7))
        ids = np.array([f"G{gene:05}" for gene in range(genes)])
        evidence = Evidence(ids, np.array([*"abcdef", "ab"]), parents, groups, layers)
        embedding = (truth[:, :6] + rng.normal(0, 0.4, (genes, 6))).astype(np.float32)
        labels = Labels(sparse.csr_array(truth), np.ones(genes, bool)).hiding(groups % 4 == 0)
        return replace(evidence, embeddings={"articles": embedding}), labels, truth

    return make


@pytest.fixture(scope="session")
def branch_of():
    """Make a branch whose ontology is just the scored terms."""

    def branch_of(evidence, labels):
        terms = np.arange(len(evidence.terms))
        own = OwnAnnotations(
            labels.matrix, evidence.parents + sparse.eye_array(len(terms), dtype=bool), terms
        )
        return Branch("", evidence, labels, own, sparse.csr_array(labels.matrix.shape, dtype=bool))

    return branch_of
