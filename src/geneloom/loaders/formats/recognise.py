"""Which format a file has, and the one way from a file to a reader of its kind."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geneloom.errors import InputError, suggest
from geneloom.loaders.formats import (
    bed,
    biogrid,
    blast,
    ckn,
    counts,
    eggnog,
    gaf,
    gct,
    geo,
    gff,
    gmt,
    gpad,
    groups,
    interproscan,
    mapman,
    mitab,
    ncbi,
    orthofinder,
    pipelines,
    sif,
    string_db,
    tair,
    trrust,
    uniprot,
)
from geneloom.loaders.formats.format import Format, Reader
from geneloom.loaders.formats.gene_json import is_json
from geneloom.loaders.formats.obo import is_obo
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table, stack
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.numerals import NUMBER
from geneloom.loaders.tables.opening import stream_grids
from geneloom.loaders.tables.text import HDF5, signature
from geneloom.loaders.taxa import keep_taxon, one_taxon

PLAIN = "table"
"""The format of any table that is read by its headings."""

_DISTINCTIVE = (
    *(
        gaf.GAF,
        gpad.GPAD,
        gpad.GPI,
        gct.GCT,
        geo.GEO,
        gff.GFF,
        mitab.MITAB,
        tair.TAIR,
        interproscan.INTERPROSCAN,
    ),
    *(
        eggnog.EGGNOG,
        mapman.MAPMAN,
        pipelines.BLAST2GO,
        pipelines.TRINOTATE,
        pipelines.FUNANNOTATE,
        uniprot.UNIPROT,
    ),
    *(string_db.STRING, biogrid.BIOGRID, ckn.CKN, trrust.TRRUST, orthofinder.ORTHOFINDER, ncbi.GENE_INFO),
    *(
        counts.STAR,
        counts.HTSEQ,
        counts.FEATURECOUNTS,
        counts.SALMON,
        counts.KALLISTO,
        counts.RSEM,
        counts.STRINGTIE,
        counts.CUFFLINKS,
    ),
    gmt.GMT,
)
"""A file of one of these is of no other kind."""
FORMATS = (
    *_DISTINCTIVE,
    sif.SIF,
    blast.BLAST,
    bed.BED,
    string_db.STRING_ALIASES,
    ncbi.GENE2PUBMED,
    groups.GROUPS,
    groups.MCL,
)
DOCUMENTS = {"obo": ("ontology", is_obo), "json": ("annotations", is_json)}
"""The formats that are no tables: the kind that each can be, and how it is recognised."""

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


def is_document(path: Path, source: BaseSource, name: str) -> bool:
    """Whether a source's file is to be read as OBO or JSON, which the settings of tables do not apply to."""
    if not (source.format == name if source.format else DOCUMENTS[name][1](path)):
        return False
    refuse_settings(path, source, name.upper(), "fields", "header", "skip", "sheet", "taxon")
    return True


def refuse_settings(path: Path, source: BaseSource, title: str, *settings: str) -> None:
    """Refuse those of some settings that the source has, as they can take no effect on such a file."""
    for setting in settings:
        if getattr(source, setting) not in (None, {}):
            raise InputError(f"{path} is {title}, on which `{setting}` has no effect. Remove that setting.")


def read_table(path: Path, source: BaseSource, plain: Reader) -> Table:
    """A whole file, by its named format's reader for the source's kind, or else by the `plain` one."""
    return join_blocks(list(read_blocks(path, source, plain, whole=True)), path)


def join_blocks(blocks: list[Table], path: Path) -> Table:
    """The blocks of one file as one table, about one species."""
    return one_taxon(stack(blocks), path)


def read_blocks(path: Path, source: BaseSource, plain: Reader, *, whole: bool = False) -> Iterator[Any]:
    """As `read_table`, in blocks of rows, for `join_blocks`."""
    named = _named_format(path, source)
    for name, (kind, test) in DOCUMENTS.items():
        if not source.format and test(path):
            raise InputError(f'{path} is {name.upper()}, which can only be of kind = "{kind}".')
    for number, grid in enumerate(stream_grids(path, source, whole=whole)):
        if not number and not source.format:
            named = _recognised_format(grid, source.kind)
        if not named and grid.doubt:
            raise InputError(grid.doubt)
        block = named.readers[source.kind](grid) if named else plain(grid)
        if not named:
            roles.check_width(grid)
        if not block.format:
            block = roles.accounted(block, grid, named.name if named else PLAIN, is_first=not number)
        yield block if source.taxon is None else keep_taxon(block, grid, source.taxon)


def _named_format(path: Path, source: BaseSource) -> Format | None:
    fitting = {candidate.name: candidate for candidate in FORMATS if source.kind in candidate.readers}
    if source.format not in (None, PLAIN, *fitting):
        names = [*fitting, *(name for name, (kind, _) in DOCUMENTS.items() if kind == source.kind), PLAIN]
        raise InputError(
            f"{path}: the formats of kind {source.kind} are {', '.join(names)}, not {source.format}."
            f"{suggest(source.format or '', names)}"
        )
    return fitting.get(source.format or PLAIN)


def _recognised_format(grid: Grid, kind: str) -> Format | None:
    own = next((known for known in FORMATS if kind in known.readers and known.recognise(grid)), None)
    if own in _DISTINCTIVE or grid.chosen:
        return own
    other = next((known for known in _DISTINCTIVE if known.recognise(grid)), None)
    # A table that names its columns may well hold what another kind needs.
    if other and not (grid.header and other not in (gct.GCT, geo.GEO, gmt.GMT)):
        kinds = " or ".join(f'kind = "{name}"' for name in other.readers)
        raise InputError(
            f"{grid.path} is {other.title}, which holds no {kind}. Use it as {kinds}, or choose its columns "
            "with `fields`."
        )
    return own
