"""A matrix as a trained expression model reads it: its IDs matched, and its values in the model's units."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.tables.matrix import Matrix, scale_of
from geneloom.ml.expression.imputation import Imputed, infer
from geneloom.ml.expression.reference import listed
from geneloom.ml.expression.trained import TrainedModel
from geneloom.progress import say
from geneloom.sources.abundance import logarithms, require_reads

WHOLE_LIBRARY = 0.9
"""A sample with this share of the model's genes has its own total as its library size, as in training."""


def resolver_of(genes: list[str], aliases: dict[str, list[str]]) -> Resolver:
    """Finds some genes by ID or alias."""
    pairs = [(gene, alias) for gene in genes for alias in aliases.get(gene, ())]
    return Resolver(genes, aliases=pd.DataFrame(pairs, columns=["gene", "alias"]))


@dataclass(frozen=True)
class ModelInput:
    """Samples by a model's genes, NaN where one was not measured.

    Attributes:
        matrix: In the units of the file.
        columns: For each of the model's genes, its place among the file's, or -1.
        totals: Each sample's sum over all the file's genes.
    """

    model: TrainedModel
    matrix: Matrix
    columns: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, model: TrainedModel, blocks: Iterable[Matrix]) -> ModelInput:
        """From a matrix that comes a few samples at a time."""
        parts: list[np.ndarray] = []
        totals, samples = [], []
        for block in blocks:
            if not parts:
                columns = _columns(model, block.genes)
            parts.append(np.where(columns >= 0, block.values[:, columns], np.nan).astype(np.float32))
            totals.append(np.nansum(block.values, axis=1, dtype=np.float64))
            samples += block.samples
        if not samples:
            raise InputError("It holds no samples. Export it again.")
        matrix = Matrix(np.concatenate(parts), samples, model.genes, block.orientation, block.corner)
        return cls(model, matrix, columns, np.concatenate(totals))

    @property
    def is_transformed(self) -> bool:
        """Whether the values take the transform that the training matrix took."""
        return self.model.scale != "log" and scale_of(self.matrix.values) != "log"

    def log_values(self) -> np.ndarray:
        """The values in the model's units."""
        values = self.matrix.values
        return logarithms(values, self.per_unit()).astype(np.float32) if self.is_transformed else values

    def inferred(self, *, quantile: bool = False, intervals: bool = False, anew: bool = False) -> Imputed:
        """The model's outputs in the file's units. With `anew`, measured targets are inferred too."""
        values, given = self.log_values(), self.matrix.values
        if anew:
            values = np.where(np.arange(values.shape[1]) < len(self.model.landmarks), values, np.nan)
        result = infer(self.model, values, self.matrix.samples, quantile=quantile, intervals=intervals)
        if not self.is_transformed:
            return result
        per_unit, outputs = self.per_unit(), self.model.outputs
        measured = ~np.isnan(values[:, outputs])

        def restored(logs: np.ndarray) -> np.ndarray:
            return np.where(measured, given[:, outputs], (np.exp2(logs) - 1) * per_unit).astype(np.float32)

        bounds = None if result.bounds is None else restored(result.bounds)
        return replace(result, values=restored(result.values), bounds=bounds)

    def per_unit(self) -> np.ndarray:
        """A column: each sample's reads for one count per million, or ones if the values are no counts.

        A panel's total is not its library's, so that is estimated by the median of ratios (Anders and Huber
        2010), against the training means of the better expressed half of its genes.
        """
        values, mean = self.matrix.values, self.model.mean
        if self.model.scale != "counts":
            return np.ones((len(values), 1))
        require_reads(self.totals, self.matrix.samples, "Counts")
        per_unit = self.totals / 1e6
        for row in np.flatnonzero((~np.isnan(values)).mean(1) < WHOLE_LIBRARY):
            detected = np.flatnonzero((values[row] > 0) & (mean > 0))
            high = detected[np.argsort(mean[detected])[len(detected) // 2 :]]
            if high.size:
                per_unit[row] = np.median(values[row, high] / (np.exp2(mean[high]) - 1))
        return per_unit[:, None]


def _columns(model: TrainedModel, names: list[str]) -> np.ndarray:
    resolver = resolver_of(model.genes, model.aliases)
    by_id, by_alias = defaultdict(list), defaultdict(list)
    for column, name in enumerate(names):
        if gene := resolver.locus(name):
            by_id[gene].append(column)
        elif gene := resolver.find(name):
            by_alias[gene].append(column)
    for gene, columns in by_alias.items():
        # A gene's symbol outranks a former name, which may by now be another gene's symbol.
        symbols = [column for column in columns if names[column].upper() == model.aliases[gene][0].upper()]
        by_id.setdefault(gene, symbols or columns)
    repeated = {gene for gene, columns in by_id.items() if len(columns) > 1}
    if twice := [gene for gene in model.landmarks if gene in repeated]:
        raise InputError(f"It has duplicate values for the landmark {twice[0]}. Keep one, or combine them.")
    if repeated:
        say(f"Listed twice, so inferred and not read: {listed(sorted(repeated))}")
    return np.array([-1 if gene in repeated else by_id.get(gene, [-1])[0] for gene in model.genes])
