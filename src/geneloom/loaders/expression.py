"""Expression data in any format, with the values as the files have them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError, suggest
from geneloom.loaders.formats.choice import read_blocks, refuse_settings
from geneloom.loaders.formats.registry import PLAIN
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.samples import SAMPLE_ROLES, describe_samples, read_sheets
from geneloom.loaders.spec import BaseSource, Orientation, Scale
from geneloom.loaders.table import Table, name_table, stack
from geneloom.loaders.tables.cells import plain
from geneloom.loaders.tables.matrix import Hints, Matrix, check_finite, check_samples, sample_names, scale_of
from geneloom.loaders.tables.matrix_binary import stream_binary
from geneloom.loaders.tables.matrix_columns import check_alike, stated_scale
from geneloom.loaders.tables.matrix_text import read_table_matrix
from geneloom.loaders.tables.matrix_writing import unprotected, write_matrix
from geneloom.loaders.tables.text import HDF5, PARQUET, signature

__all__ = ["read_expression", "read_matrix", "stream_matrix", "write_matrix"]

_GENE_NAME = re.compile(r".*(symbol|genename|geneids?|entrez(id)?|locus|ensembl(id)?)|gene|description")


def read_matrix(
    path: Path, *, genes: Iterable[str] = (), orientation: Orientation | None = None, sheet: str | None = None
) -> Matrix:
    """A file's matrix, with its values and IDs unchanged.

    Args:
        genes: Known gene IDs, which settle whether genes are the rows or the columns.
    """
    source = BaseSource(kind="expression", path=str(path), sheet=sheet)
    return _whole(Path(path), source, Hints(Resolver(genes), orientation))


def stream_matrix(
    path: Path, *, genes: Iterable[str] = (), orientation: Orientation | None = None, block: int = 2048
) -> Iterator[Matrix]:
    """As `read_matrix`, in blocks of up to `block` samples. Only text and workbooks are held whole."""
    source = BaseSource(kind="expression", path=str(path))
    for matrix in _blocks(Path(path), source, Hints(Resolver(genes), orientation), block):
        for start in range(0, len(matrix.samples), block):
            part = slice(start, start + block)
            traits = {name: cells[part] for name, cells in matrix.sample_traits.items()}
            yield replace(
                matrix, values=matrix.values[part], samples=matrix.samples[part], sample_traits=traits
            )


def _blocks(path: Path, source: BaseSource, hints: Hints, block: int) -> Iterator[Matrix]:
    fields = {role: column for role, column in source.fields.items() if role not in SAMPLE_ROLES}
    source, start = source.model_copy(update={"fields": fields}), signature(path)
    # A Parquet table whose columns the user chooses is read as any other.
    if start.startswith(HDF5) or (start.startswith(PARQUET) and not fields and not source.format):
        refuse_settings(
            path, source, "a binary matrix", "format", "fields", "header", "skip", "sheet", "taxon"
        )
        matrices = stream_binary(path, hints, block)
    else:
        matrices = map(
            unprotected, read_blocks(path, source, partial(read_table_matrix, hints=hints), whole=True)
        )
    for matrix in matrices:
        check_samples(matrix.samples, path)
        check_finite(matrix, path)
        if matrix.format == PLAIN and matrix.orientation == "genes_in_rows" and "counts" not in fields:
            check_alike(matrix.samples, matrix.values.T, path, hints.excluded)
        yield matrix


def _whole(path: Path, source: BaseSource, hints: Hints) -> Matrix:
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
    paths: Sequence[Path],
    sheets: Sequence[Path],
    source: BaseSource,
    genes: Resolver,
    *,
    orientation: Orientation | None = None,
    columns: str | None = None,
    exclude_samples: Sequence[str] = (),
) -> Table:
    """A source's files side by side, with the samples described; the values are still the files'.

    Args:
        columns: A regular expression whose groups read a sample's name.
    """
    hints = Hints(genes, orientation, exclude_samples)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        matrices = list(pool.map(lambda path: _whole(path, source, hints), paths))
    where = paths[0] if len(paths) == 1 else f"{paths[0]} with the source's other files"
    scales = {_scale(matrix, path) for matrix, path in zip(matrices, paths, strict=True)}
    if {"counts", "linear"} <= scales:
        raise InputError(f"{where} mixes read counts with TPM or FPKM. Make them two sources.")
    headings = [sample for matrix in matrices for sample in matrix.samples]
    if len(headings) == len(paths) > len(set(headings)):
        # One file a sample, with the same heading, such as "count", or the same name in different folders.
        matrices = [
            replace(matrix, samples=[name])
            for matrix, name in zip(matrices, sample_names(paths), strict=True)
        ]
    traits = pd.concat([pd.DataFrame(matrix.sample_traits, matrix.samples) for matrix in matrices]).fillna("")
    check_samples(["gene", *traits.index], where)
    notes = list(dict.fromkeys(note for matrix in matrices for note in matrix.notes))
    values = _side_by_side(matrices)
    for absent in sorted(set(exclude_samples) - set(traits.index)):
        raise InputError(f"{where} has no sample {absent} to exclude.{suggest(absent, traits.index)}")
    traits = traits.drop(index=list(exclude_samples))
    if traits.index.empty:
        raise InputError(f"{where}: `exclude_samples` leaves no sample.")
    recorded = list(traits.columns)
    if sheets:
        listed = read_sheets(sheets, traits.index.tolist())
        if unlisted := traits.index.difference(listed.index).tolist():
            notes.append(f"Left out, as no sample sheet lists them: {', '.join(unlisted)}.")
        recorded = list(traits.columns.difference(listed.columns))
        traits = listed.join(traits[recorded])
    values = values[traits.index.tolist()]
    rows = values.rename_axis(index="gene").copy().reset_index()
    samples, remarks = describe_samples(
        traits, source.fields, columns, sheets[0] if sheets else where, recorded
    )
    account = stack(
        [
            Table(pd.DataFrame(), 0, format=own.format, columns=_roles(own), unused=own.unused)
            for own in matrices
        ]
    )
    return replace(
        account,
        rows=rows,
        read=len(rows),
        samples=samples,
        columns=account.columns
        | ({"values": f"{rows.columns[1]} to {rows.columns[-1]}"} if exclude_samples else {}),
        unused=(*account.unused, *exclude_samples),
        notes=(*notes, *remarks),
        names=_gene_names(matrices[0], len(rows)),
        scale=scales.pop() if len(scales) == 1 else None,
    )


def _roles(matrix: Matrix) -> dict[str, str]:
    """The columns that were read, under the words for what they hold."""
    words = {"gene": "gene" if matrix.orientation == "genes_in_rows" else "sample", "counts": "values"}
    return {words.get(role, role): column for role, column in matrix.columns.items()}


def _scale(matrix: Matrix, path: Path) -> Scale | None:
    """What the format says; else the headings or the file's name, if the values are no logarithms."""
    stated = matrix.scale or stated_scale(matrix.samples, path)
    return stated if matrix.scale or not stated or scale_of(matrix.values) != "log" else None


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
