"""Expression data in any format: as the file has it, and as a study uses it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.samples import describe_samples, read_sheets
from geneloom.loaders.spec import Expression, Orientation, Scale
from geneloom.loaders.table import Table, name_table
from geneloom.loaders.tables.layout import plain
from geneloom.loaders.tables.matrix import Hints, Matrix, check_finite, check_samples, scale_of
from geneloom.loaders.tables.matrix_binary import stream_binary
from geneloom.loaders.tables.matrix_text import read_text_matrix, sample_name
from geneloom.loaders.tables.matrix_writing import write_matrix
from geneloom.loaders.tables.text import HDF5, PARQUET, signature

__all__ = [
    "collapse",
    "measure",
    "normalise",
    "read_expression",
    "read_matrix",
    "stream_matrix",
    "write_matrix",
]

_GENE_NAME = re.compile(r".*(symbol|genename|geneids?|entrez(id)?|locus|ensembl(id)?)|gene|description")


def read_matrix(
    path: Path, *, genes: Iterable[str] = (), orientation: Orientation | None = None, sheet: str | None = None
) -> Matrix:
    """A file's matrix, with its values and IDs unchanged.

    Args:
        genes: Known gene IDs, which settle whether genes are the rows or the columns.
    """
    source = Expression(kind="expression", path=str(path), sheet=sheet)
    return _whole(Path(path), source, Hints(Resolver(genes), orientation))


def stream_matrix(
    path: Path, *, genes: Iterable[str] = (), orientation: Orientation | None = None, block: int = 2048
) -> Iterator[Matrix]:
    """As `read_matrix`, in blocks of up to `block` samples. Only text and workbooks are held whole."""
    source = Expression(kind="expression", path=str(path))
    for matrix in _blocks(Path(path), source, Hints(Resolver(genes), orientation), block):
        for start in range(0, len(matrix.samples), block):
            part = slice(start, start + block)
            traits = {name: cells[part] for name, cells in matrix.sample_traits.items()}
            yield replace(
                matrix, values=matrix.values[part], samples=matrix.samples[part], sample_traits=traits
            )


def _blocks(path: Path, source: Expression, hints: Hints, block: int) -> Iterator[Matrix]:
    is_binary = signature(path).startswith((PARQUET, HDF5))
    for matrix in stream_binary(path, hints, block) if is_binary else [read_text_matrix(path, source, hints)]:
        check_samples(matrix.samples, path)
        check_finite(matrix, path)
        yield matrix


def _whole(path: Path, source: Expression, hints: Hints) -> Matrix:
    blocks = list(_blocks(path, source, hints, block=1 << 30))
    if not blocks or not blocks[0].genes:
        raise InputError(f"{path} holds no expression values. Export it again.")
    if len(blocks) == 1:
        return blocks[0]
    return replace(
        blocks[0],
        values=np.vstack([part.values for part in blocks]),
        samples=[sample for part in blocks for sample in part.samples],
        sample_traits={
            name: [cell for part in blocks for cell in part.sample_traits[name]]
            for name in blocks[0].sample_traits
        },
    )


def read_expression(
    paths: Sequence[Path], sheets: Sequence[Path], source: Expression, genes: Resolver
) -> Table:
    """A source's files side by side, with the samples described; the values are still the files'."""
    hints = Hints(genes, source.orientation)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        matrices = list(pool.map(lambda path: _whole(path, source, hints), paths))
    where = paths[0] if len(paths) == 1 else f"{paths[0]} with the source's other files"
    if len(paths) > 1 and len({tuple(matrix.samples) for matrix in matrices}) == 1 == len(
        matrices[0].samples
    ):
        # One file a sample, each with the same heading, such as "count".
        matrices = [
            replace(matrix, samples=[sample_name(path)]) for matrix, path in zip(matrices, paths, strict=True)
        ]
    traits = pd.concat([pd.DataFrame(matrix.sample_traits, matrix.samples) for matrix in matrices]).fillna("")
    check_samples(["gene", *traits.index], where)
    notes = list(dict.fromkeys(note for matrix in matrices for note in matrix.notes))
    values = _side_by_side(matrices)
    if sheets:
        listed = read_sheets(sheets, traits.index.tolist())
        if absent := traits.index.difference(listed.index).tolist():
            notes.append(f"Left out, as no sample sheet lists them: {', '.join(absent)}.")
        traits = listed.join(traits[traits.columns.difference(listed.columns)])
        values = values[traits.index.tolist()]
    rows = values.rename_axis(index="gene").copy().reset_index()
    samples = describe_samples(traits, source, sheets[0] if sheets else where)
    return Table(
        rows, len(rows), samples=samples, notes=tuple(notes), names=_gene_names(matrices[0], len(rows))
    )


def _side_by_side(matrices: list[Matrix]) -> pd.DataFrame:
    """Genes by samples; a gene that a file lacks is missing there."""
    if all(matrix.genes == matrices[0].genes for matrix in matrices):
        samples = [sample for matrix in matrices for sample in matrix.samples]
        return pd.DataFrame(np.vstack([matrix.values for matrix in matrices]).T, matrices[0].genes, samples)
    frames = []
    for matrix in matrices:
        genes = pd.Series(matrix.genes)
        frames.append(pd.DataFrame(matrix.values.T, [genes, genes.groupby(genes).cumcount()], matrix.samples))
    return pd.concat(frames, axis=1).droplevel(1)


def _gene_names(matrix: Matrix, count: int) -> pd.DataFrame | None:
    fields = {
        name: pd.Series(cells)
        for name, cells in matrix.gene_names.items()
        if _GENE_NAME.fullmatch(plain(name))
    }
    if not fields or count != len(matrix.genes):
        return None
    ids = pd.Series(matrix.genes)
    return name_table(ids, {"ID": ids, **fields})


def measure(table: Table, source: Expression) -> tuple[Scale, np.ndarray]:
    """The scale of the values and each sample's total, taken before any gene is dropped."""
    values = table.rows.drop(columns="gene").to_numpy()
    return source.scale or scale_of(values), np.nansum(values, axis=0)


def collapse(table: Table, scale: Scale) -> Table:
    """One row a gene, in order: counts add up, and of other rows, such as probes, the highest stays."""
    table = table.without(table.rows.drop(columns="gene").isna().all(axis=1), "no values")
    rows = table.rows.reset_index(drop=True)
    if rows["gene"].is_unique:
        return table
    if scale == "counts":
        summed = rows.groupby("gene", sort=False).sum(min_count=1).copy().reset_index()
        return table.keeping(summed, "added to another row of the gene")
    highest = rows.drop(columns="gene").mean(axis=1).groupby(rows["gene"], sort=False).idxmax()
    return table.keeping(rows.loc[highest], "a weaker probe or isoform of the gene")


def normalise(table: Table, scale: Scale, totals: np.ndarray, where: object) -> Table:
    """Values on a log scale: counts as log2(1 + CPM), other linear values as log2(1 + value)."""
    if scale == "log":
        return table
    samples = table.rows.columns.drop("gene")
    values = table.rows[samples].to_numpy()
    if scale == "counts":
        if (totals <= 0).any():
            raise InputError(f"{where}: the sample {samples[totals.argmin()]} has no reads. Remove it.")
        values = values / totals * 1e6
    logs = pd.DataFrame(np.log2(1 + values.clip(0)), table.rows.index, samples)
    table = replace(table, rows=pd.concat([table.rows["gene"], logs], axis=1))
    table = table.noting(
        "Counts became log2(1 + CPM)." if scale == "counts" else "Values became log2(1 + value)."
    )
    return table.without(~(values > 0).any(axis=1), "never expressed")
