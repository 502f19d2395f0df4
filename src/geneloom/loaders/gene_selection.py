"""The genes that a user means by a file, some names, or a table such as DESeq2's results."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.genelist import read_gene_list, read_gene_table
from geneloom.loaders.table import MISSING

FDR = 0.05

# Headings without their punctuation, as DESeq2, edgeR, limma, sleuth, Cuffdiff, Seurat and scanpy write them.
_ADJUSTED = re.compile(r"padj|adjp|pvals?adj|pvalueadj|adjustedp|fdr|qval|^q$")
_RAW = re.compile(r"pval|^p$")
# No experiment tests only genes this significant, so such a table has been filtered already.
_FILTERED = 0.1
# Enough rows to tell the column of genes, and enough columns for any table of results.
_SAMPLED_ROWS, _SEARCHED_COLUMNS = 2000, 50
_LISTS = re.compile(r"[,;] ")

Finder = Callable[[str], object]
"""Gives the gene of a name, or None."""


@dataclass(frozen=True)
class GeneList:
    """The distinct names of a list, as written and in order.

    Attributes:
        tested: If the names are the significant rows of a table, those of all the rows that have a p-value.
        note: How a table's p-values were used.
    """

    names: list[str]
    tested: list[str] | None = None
    note: str | None = None


def select_genes(
    source: str | os.PathLike[str] | Iterable[str] | pd.Series | pd.DataFrame, find: Finder, fdr: float = FDR
) -> GeneList:
    """Read a list. A table gives its column, or index, with the most known genes.

    Of a table with p-values, only the rows that are significant at `fdr` are taken; at 1, all are.

    >>> table = pd.DataFrame({"padj": [0.001, 0.8, None]}, index=["a", "b", "c"])
    >>> found = select_genes(table, str.isalpha)
    >>> found.names, found.tested
    (['a'], ['a', 'b'])
    """
    if not 0 < fdr <= 1:
        raise InputError(f"The FDR is {fdr}. Give a number above 0, up to 1.")
    if isinstance(source, str | os.PathLike):
        found = _read(Path(source).expanduser(), find, fdr)
    elif isinstance(source, pd.Series) and source.dtype.kind == "b":
        found = GeneList(_distinct(source.index[source.fillna(False)]))
    elif isinstance(source, pd.Series | pd.DataFrame):
        table = pd.DataFrame(source)
        # Row numbers could pass for Entrez IDs.
        numbered = table.index.dtype.kind in "iu" and table.index.name is None
        found = _from_table(table.reset_index(drop=numbered, allow_duplicates=True), find, fdr)
    else:
        found = GeneList(_distinct(source))
    if not found.names:
        raise InputError("The list has no genes. Put one ID on each line.")
    return found


def _read(path: Path, find: Finder, fdr: float) -> GeneList:
    table = read_gene_table(path)
    if fdr < 1 and _p_values(table):
        return _from_table(table, find, fdr)
    return GeneList(read_gene_list(path, find))


def _from_table(table: pd.DataFrame, find: Finder, fdr: float) -> GeneList:
    if table.empty:
        return GeneList([])
    sample = table.iloc[:: len(table) // _SAMPLED_ROWS + 1, :_SEARCHED_COLUMNS]
    hits = [sum(bool(find(name)) for name in _names(column)) for _, column in sample.items()]
    genes = table.iloc[:, int(np.argmax(hits))]
    if fdr == 1 or not (tests := _p_values(table)):
        return GeneList(_names(genes))
    heading, p, adjusted = tests
    tested = p.notna()
    if p.max() <= max(_FILTERED, fdr) and tested.all():
        note = f"The table is filtered already ({heading} at most {p.max():.2g}), so every row was taken."
        return GeneList(_names(genes), note=note)
    if not adjusted:
        from scipy.stats import false_discovery_control

        p[tested], heading = false_discovery_control(p[tested]), f"the Benjamini-Hochberg FDR of {heading}"
    if not (p <= fdr).any():
        raise InputError(f"No row has {heading} at most {fdr}. Give a higher --fdr, or 1 to take every row.")
    note = (
        f"The list is the {(p <= fdr).sum():,} of the table's {tested.sum():,} tested rows with {heading} "
        f"at most {fdr}, in either direction."
    )
    return GeneList(_names(genes[p <= fdr]), _names(genes[tested]), note)


def _p_values(table: pd.DataFrame) -> tuple[str, pd.Series, bool] | None:
    """The heading and the values of a table's column of p-values, and whether they are adjusted."""
    for pattern in (_ADJUSTED, _RAW):
        found = []
        for heading, cells in table.items():
            if pattern.search(re.sub(r"[^a-z]", "", str(heading).lower())):
                values = pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")
                if values.notna().any() and values.dropna().between(0, 1).all():
                    found.append((str(heading), values.astype(float), pattern is _ADJUSTED))
        if len(found) > 1:
            headings = ", ".join(heading for heading, _, _ in found[:10])
            raise InputError(
                f"The table has several columns of p-values: {headings}. "
                "Keep one, or give --fdr 1 to take every row."
            )
        if found:
            return found[0]
    return None


def _names(cells: pd.Series) -> list[str]:
    return _distinct(name for cell in _distinct(cells) for name in _LISTS.split(cell))


def _distinct(cells: Iterable[object]) -> list[str]:
    # pandas reads Entrez IDs with a gap among them as 7157.0.
    texts = (f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells if not pd.isna(cell))
    return [name for name in dict.fromkeys(map(str.strip, texts)) if name not in MISSING]
