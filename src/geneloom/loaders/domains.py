"""Protein domains: InterProScan's TSV and gene-domain tables."""

from __future__ import annotations

from pathlib import Path

from geneloom.loaders.spec import Domains
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables.cells import GENE, Grid, read_grid, split_lists

_ACCESSION = r"(IPR|PF|SM|PTHR|PS|cd|SSF|TIGR)\d{5}.*"
_NO_DOMAIN = r"(?i)coils|mobidb.*|signalp.*|tmhmm|phobius"


def read_domains(path: Path, source: Domains) -> Table:
    """Rows of gene, domain and, where the file has it, name."""
    grid = read_grid(path, source)
    if is_interproscan(grid):
        return _read_interproscan(grid)
    coded = [column for column in range(min(grid.width, 50)) if grid.share(column, _ACCESSION) > 0.5]
    heading = "(domain|interpro|pfam|signature)s?(id|accession|acc)?s?"
    domain = grid.column("domain", heading, default=coded[0] if coded else 1)
    domains = split_lists(grid.text(domain), r"[|;,]" if domain in coded else r"[|;]")
    table = Table.of(
        gene=grid.text(grid.column("gene", *GENE, default=int(domain == 0))).loc[domains.index],
        domain=domains,
    )
    names = grid.maybe("name", "(domain|interpro|pfam|signature)?(name|(short)?description)")
    if names is not None:
        table.rows["name"] = names.loc[domains.index].mask(domains.index.duplicated(keep=False), "").array
    return table.without(domains.isin(MISSING), "no domain")


def is_interproscan(grid: Grid) -> bool:
    """Whether a table is InterProScan's TSV, whose second column is the MD5 of each sequence."""
    return grid.width >= 11 and grid.share(1, "[0-9a-fA-F]{32}") > 0.9


def _read_interproscan(grid: Grid) -> Table:
    """A match counts as its InterPro entry, so that member databases that agree count once."""
    integrated = grid.text(11).str.startswith("IPR")
    names = grid.text(12).where(integrated, grid.text(5))
    table = Table.of(
        gene=grid.text(0),
        domain=grid.text(11).where(integrated, grid.text(4)),
        name=names.mask(names == "-", ""),
    )
    return table.without(grid.text(3).str.fullmatch(_NO_DOMAIN), "a predicted region, not a domain")
