"""loom with `fit` and `predict_proba`, for layers and labels that are already in memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from geneloom.errors import InputError
from geneloom.ml.function.evaluation.scoring import cross_validate
from geneloom.ml.function.inputs import Evidence, Labels
from geneloom.ml.function.loom.model import LoomModel
from geneloom.ml.layer import Layer

_GROUP_LAYER = "geneloom.groups"


class Loom(BaseEstimator):
    """Probabilities of terms for the genes of a multiplex network, from those that are annotated.

    Like label propagation it is transductive: it scores the genes of the layers that it was fitted on.

    Args:
        folds: The annotated genes are scored in this many folds, each from the others.
        seed: For the folds and the training.
        device: "auto", "cpu" or "cuda".

    Attributes:
        genes_: The genes of the layers.
        classes_: The terms.
        scores_: Genes by terms.

    Example:
        >>> team = np.arange(60) % 2
        >>> genes = np.array([f"g{number}" for number in range(60)])
        >>> layer = Layer("partners", (sparse.csr_array(np.eye(2)[team][:, team]),), (genes, genes), True)
        >>> labels = pd.DataFrame({"even": team == 0, "odd": team == 1}, index=genes)[:50]
        >>> Loom(folds=2).fit([layer], labels).predict_proba(["g58", "g59"]).idxmax(axis=1).tolist()
        ['even', 'odd']
    """

    def __init__(self, *, folds: int = 5, seed: int = 0, device: str = "auto") -> None:
        self.folds = folds
        self.seed = seed
        self.device = device

    def fit(
        self,
        layers: Layer | Mapping[str, Layer] | Iterable[Layer],
        labels: pd.DataFrame,
        groups: pd.Series | Mapping[str, Hashable] | None = None,
    ) -> Self:
        """Learn which layers to believe, and score every gene.

        Args:
            layers: One layer, or several over the same genes, as `Study.layers` gives them.
                `Layer.from_adjacency` makes one from a matrix.
            labels: Genes by terms, true or 1 where the gene has the term, indexed by gene. A gene with no
                row, or with no term, is of unknown function.
            groups: The homolog group of each gene that has one, as a Series or a dict by gene. Folds keep a
                group whole, and an unknown gene gains from its annotated group-mates.
        """
        named = _named_layers(layers)
        genes = _common_genes(named)
        matrix = _label_matrix(labels, genes)
        numbers = np.arange(len(genes))
        if groups is not None:
            given = _group_numbers(groups, genes)
            numbers = pd.factorize(np.where(given < 0, -1 - numbers, given))[0]
            named[_GROUP_LAYER] = _group_layer(genes, numbers)
        terms = labels.columns.to_numpy(str)
        no_parents = sparse.csr_array((len(terms), len(terms)), dtype=bool)
        homology = (_GROUP_LAYER,) * (groups is not None)
        evidence = Evidence(genes.to_numpy(str), terms, no_parents, numbers, named, homology=homology)
        validation = cross_validate(
            LoomModel(evidence, seed=self.seed, device=self.device),
            evidence,
            Labels(matrix, matrix.sum(axis=1) > 0),
            folds=self.folds,
            split="group",
            seed=self.seed,
            description="Fitting loom",
        )
        self.genes_, self.classes_ = genes, labels.columns
        self.scores_ = pd.DataFrame(validation.scored.scores, genes, labels.columns)
        return self

    def predict_proba(self, genes: Sequence[str] | None = None) -> pd.DataFrame:
        """Genes by terms, by default for all genes. An annotated gene's row ignores its group's labels."""
        check_is_fitted(self)
        wanted = self.genes_ if genes is None else pd.Index([genes] if isinstance(genes, str) else genes)
        _require_genes(wanted.unique(), self.genes_, "genes")
        return self.scores_.loc[wanted].rename_axis("gene")


def _named_layers(layers: Layer | Mapping[str, Layer] | Iterable[Layer]) -> dict[str, Layer]:
    if isinstance(layers, Mapping):
        given = list(layers.values())
    else:
        # A matrix is iterable too, but its rows are no layers.
        given = list(layers) if isinstance(layers, Iterable) and not hasattr(layers, "shape") else [layers]
    wrong = [type(layer).__name__ for layer in given if not isinstance(layer, Layer)]
    if wrong or not given:
        raise InputError(
            f"loom needs one or more `Layer`s, and got {wrong[0] if wrong else 'none'}. Take those of "
            "Study.layers(), or name a matrix's genes with Layer.from_adjacency(name, matrix, genes)."
        )
    if isinstance(layers, Mapping):
        return dict(layers)
    names = pd.Index([layer.name for layer in given])
    if names.has_duplicates:
        raise InputError(f"Two layers are named {names[names.duplicated()][0]!r}. Give each its own name.")
    return dict(zip(names, given, strict=True))


def _group_numbers(groups: pd.Series | Mapping[str, Hashable], genes: pd.Index) -> np.ndarray:
    """For each gene, the number of its group, or -1."""
    series = pd.Series(dict(groups)) if isinstance(groups, Mapping) else groups
    if not isinstance(series, pd.Series) or not all(map(pd.api.types.is_hashable, series)):
        raise InputError(
            "groups must be a Series or a dict that gives each gene one group, as {'gene1': 'OG1'} does. "
            "A matrix of homologs goes among the layers, through Layer.from_adjacency."
        )
    _require_genes(series.index, genes, "groups")
    return pd.factorize(series.reindex(genes))[0]


def _common_genes(layers: Mapping[str, Layer]) -> pd.Index:
    first, *others = layers.values()
    for other in others:
        if not np.array_equal(other.genes, first.genes):
            raise InputError(
                f"The layers {first.name} and {other.name} differ in their genes or their order."
            )
    return pd.Index(first.genes, name="gene")


def _label_matrix(labels: pd.DataFrame, genes: pd.Index) -> sparse.csr_array:
    if not isinstance(labels, pd.DataFrame) or not labels.isin([0, 1]).all(axis=None):
        raise InputError(
            "labels must be a DataFrame of genes by terms that holds only true and false, or 1 and 0. "
            "From a table of pairs, make one with pd.crosstab(table['gene'], table['term']) > 0."
        )
    _require_genes(labels.index, genes, "labels")
    return sparse.csr_array(labels.astype(bool).reindex(genes, fill_value=False).to_numpy())


def _require_genes(names: pd.Index, genes: pd.Index, argument: str) -> None:
    if names.has_duplicates:
        raise InputError(f"{argument} lists {names[names.duplicated()][0]!r} twice.")
    if len(missing := names[~names.isin(genes)]):
        raise InputError(
            f"{argument} names {missing[0]!r}, which is no gene of the layers, such as {genes[0]!r}."
        )


def _group_layer(genes: pd.Index, numbers: np.ndarray) -> Layer:
    members = sparse.csr_array((np.ones(len(genes), np.float32), (np.arange(len(genes)), numbers)))
    ids = genes.to_numpy(str)
    axes = (ids, np.arange(members.shape[1]).astype(str), ids)
    return Layer(_GROUP_LAYER, (members, sparse.csr_array(members.T)), axes, symmetric=True)
