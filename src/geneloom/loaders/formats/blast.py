"""Tabular hits of BLAST (-outfmt 6 or 7), DIAMOND and MMseqs2, with the standard columns or chosen ones."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.homology import pair_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.numerals import NUMBER

_QUERY = "qseqid|qacc(ver)?|query(id|acc(ver)?|seqid)?"
_SUBJECT = "sseqid|sacc(ver)?|(subject|target|hit)(id|acc(ver)?|seqid)?"
_E_VALUE = r".*\d[eE]-\d+"


def _named(grid: Grid) -> Grid:
    """The table under the names that a comment `# Fields:` gives, if there is one."""
    fields = [line.partition(":")[2].split(",") for line in grid.comments if line.startswith("# Fields:")]
    return replace(grid, header=[name.strip() for name in fields[0]]) if fields and not grid.header else grid


def _is_standard(grid: Grid) -> bool:
    # The four columns before the E-value are positions in the two sequences.
    is_numeric = all(grid.fits(at, r"\d+" if 6 <= at < 10 else NUMBER) for at in range(2, 12))
    return is_numeric and set(_e_values(grid)) <= {10, *range(12, grid.width)}


def _e_values(grid: Grid) -> list[int]:
    return [column for column in grid.filled[2:30] if grid.share(column, _E_VALUE) > 0]


def _recognise(grid: Grid) -> bool:
    grid = _named(grid)
    if grid.header:
        return grid.has(_QUERY, _SUBJECT, "e(val(ue)?)?|(bit)?score|bits") or (
            grid.width >= 12 and _is_standard(grid)
        )
    is_numeric = grid.width > 2 and grid.fits(2, NUMBER) and not grid.fits(1, NUMBER)
    return is_numeric and (_is_standard(grid) or bool(_e_values(grid)))


def _read(grid: Grid) -> Table:
    """Every hit within the limit of the E-value; the source chooses the best once it knows the species."""
    grid = _named(grid)
    is_standard = not grid.has("e(val(ue)?)?") and _is_standard(grid)
    roles.assign(
        grid, gene=grid.headed(_QUERY)[:1] or 0, homolog=grid.headed(_SUBJECT)[:1] or 1, species=None
    )
    e_value = roles.required(
        grid, "evalue", [10] if is_standard else grid.headed("e(val(ue)?)?") or _e_values(grid)
    )
    score = roles.optional(
        grid, "score", [11] if is_standard else roles.by_heading(grid, "bitscore|bits", "score")
    )
    if score is not None:
        return pair_rows(grid, score=pd.Series(grid.numbers(score)[:, 0], grid.lines))
    # E-values reach 0. The programs list a query's best hit first, so the line breaks those ties.
    ranks = -np.log10(grid.numbers(e_value)[:, 0].clip(1e-300)) - grid.lines * 1e-12
    return pair_rows(grid, score=pd.Series(ranks, grid.lines)).noting("Hits are ranked by E-value.")


BLAST = Format("blast", "a table of BLAST hits", _recognise, {"homologs": _read})
