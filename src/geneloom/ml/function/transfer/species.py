"""What a transfer between species learns from, and what it scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.ml.layer import Layer


@dataclass(frozen=True)
class References:
    """The genes of all the reference species.

    Attributes:
        species: For each gene, the name that its species' annotations have among the layers.
        networks: Layers that link these genes.
        features: What `kernel_features` gave for them, if the study embeds its proteins.
        embedding: The name that the embeddings have among the layers.
    """

    species: np.ndarray
    networks: Mapping[str, Layer]
    features: np.ndarray | None = None
    embedding: str = ""


@dataclass(frozen=True)
class Queries:
    """The genes to score.

    Attributes:
        sequenced: For each, whether the study has its protein.
        hits: query and subject (positions among these and among the references), bits and identity.
        features: As those of `References`.
    """

    sequenced: np.ndarray
    hits: pd.DataFrame
    features: np.ndarray | None = None

    @property
    def count(self) -> int:
        return len(self.sequenced)

    def of(self, genes: np.ndarray) -> Queries:
        """Those at these positions."""
        hits = self.hits.assign(query=pd.Index(genes).get_indexer(self.hits["query"]))
        features = None if self.features is None else self.features[genes]
        return Queries(self.sequenced[genes], hits[hits["query"] >= 0], features)

    def links(self, values: np.ndarray, references: int) -> sparse.csr_array:
        """Queries by references, with a value for each hit."""
        places = self.hits["query"].to_numpy(np.int32), self.hits["subject"].to_numpy(np.int32)
        return sparse.csr_array((values.astype(np.float32), places), (self.count, references))

    def summed(self, values: np.ndarray) -> np.ndarray:
        """For each query, the sum of a value for each of its hits."""
        return np.bincount(self.hits["query"], values, self.count).astype(np.float32)
