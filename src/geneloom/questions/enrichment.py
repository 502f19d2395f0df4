"""The terms that a gene list is rich in."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse, stats

# As g:Profiler's default least size of a term.
MIN_TERM_GENES = 3


def enrichment(
    labels: sparse.csc_array, members: np.ndarray, units: np.ndarray | None = None
) -> pd.DataFrame:
    """One-sided hypergeometric tests with Benjamini-Hochberg's FDR, indexed by the terms' positions.

    Only genes of known function are counted, since a list of well-studied genes would otherwise be rich in
    everything. Every term of `MIN_TERM_GENES` genes counts as tested, also if the list misses it.

    Args:
        labels: Genes by terms.
        members: For each gene, whether it is on the list.
        units: As for `ListRanker.rank`. A unit has a term if at least half of its known genes do.

    Returns:
        in_list, in_genome (in the background, if `units` leaves genes out), fold, p and fdr.
    """
    units = np.arange(len(members)) if units is None else units
    genes = np.flatnonzero((labels.sum(axis=1) > 0) & (units >= 0))
    _, unit_of, sizes = np.unique(units[genes], return_inverse=True, return_counts=True)
    averaging = sparse.csr_array((1 / sizes[unit_of], (unit_of, genes)), (len(sizes), len(members)))
    has, listed = averaging @ labels > 0.499, averaging @ members > 0
    total, drawn = len(sizes), int(listed.sum())

    table = pd.DataFrame({"in_list": listed.astype(int) @ has, "in_genome": has.sum(axis=0)})
    table = table[(table["in_genome"] >= MIN_TERM_GENES) & (table["in_genome"] < total)]
    hit, p = (table["in_list"] > 0).to_numpy(), np.ones(len(table))
    p[hit] = stats.hypergeom.sf(table["in_list"][hit] - 1, total, table["in_genome"][hit], drawn)
    table = table.assign(
        fold=table["in_list"] * total / (max(drawn, 1) * table["in_genome"]),
        p=p,
        fdr=stats.false_discovery_control(p),
    )
    return table[hit].sort_values("p", kind="stable")
