"""Reports of Blast2GO, Trinotate and funannotate, whose headings name the columns of genes and GO terms."""

from __future__ import annotations

from geneloom.loaders.formats.format import Format
from geneloom.loaders.rows.annotation import annotation_rows
from geneloom.loaders.table import Table
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid


def _report(name: str, title: str, *, gene: str, terms: str, others: tuple[str, ...] = ()) -> Format:
    """The format that has these headings. Of several columns of terms, the first that holds any is read."""

    def read(grid: Grid) -> Table:
        roles.required(grid, "gene", grid.headed(gene))
        roles.required(
            grid, "term", sorted(grid.headed(terms), key=lambda column: not grid.sample(column))[:1]
        )
        roles.assign(grid, name=None, evidence=None, date=None)
        return annotation_rows(grid)

    return Format(name, title, lambda grid: grid.has(gene, terms, *others), {"annotations": read})


REPORTS = (
    _report("blast2go", "a Blast2GO table", gene="seqname", terms="goids(list)?|gos"),
    _report(
        "trinotate",
        "a Trinotate report",
        gene="geneid",
        terms="geneontology(blast.?|pfam)",
        others=("transcriptid",),
    ),
    _report(
        "funannotate",
        "funannotate's annotations table",
        gene="geneid",
        terms="goterms",
        others=("feature", "contig"),
    ),
)
