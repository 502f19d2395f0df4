"""What a file is, when nobody says: its format and its kind."""

from __future__ import annotations

from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.formats import groups
from geneloom.loaders.formats.registry import DOCUMENTS, FORMATS, PLAIN
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.tables.opening import stream_grids
from geneloom.loaders.tables.text import HDF5, signature

_HEAD_BYTES = 1 << 18
_PLAIN_HEADINGS = {
    "annotations": ("|".join(roles.GENE), "go|go(term)?(id|accession)s?|(go)?terms?|bin(code)?|pathways?"),
    "network": (
        "(gene|protein|node|interactor)[1a]|source|from|regulator|tf",
        "(gene|protein|node|interactor)[2b]|target|to",
    ),
    "homologs": ("|".join(roles.GENE), "(homo|ortho)log.*|(ortho)?group|gfid|.+genestableid"),
    "citations": ("|".join(roles.GENE), "(pmid|pubmed)(id)?s?"),
    "positions": ("|".join(roles.GENE), "chr|chrom|chromosome.*", "(gene)?start(bp)?"),
    "domains": ("|".join(roles.GENE), "(domain|interpro|pfam)s?(id|accession)?"),
    "ontology": ("id|term|child", "isa|parents?"),
}


def recognise(path: Path) -> tuple[str, str] | None:
    """A file's format and the kind of source that it usually is, from its first lines; else None.

    A table of no named format counts if its headings fit just one kind, or if it is a matrix of numbers.
    """
    try:
        for name, (kind, test) in DOCUMENTS.items():
            if test(path):
                return name, kind
        if signature(path).startswith(HDF5):
            return "hdf5", "expression"
        grid = next(stream_grids(path, size=_HEAD_BYTES))
        for candidate in FORMATS:
            if candidate is not groups.MCL and candidate.recognise(grid):
                return candidate.name, next(iter(candidate.readers))
    except InputError:
        return None
    kinds = [kind for kind, headings in _PLAIN_HEADINGS.items() if grid.has(*headings)]
    if (
        not kinds
        and grid.header
        and sum(grid.fits(at, NUMBER) for at in grid.filled[1:50]) > max(len(grid.filled[:50]) - 3, 2)
    ):
        kinds = ["expression"]
    return (PLAIN, kinds[0]) if len(kinds) == 1 else None
