"""The one way from a file to a reader: that of its named format, or the plain one of its kind."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geneloom.errors import InputError, suggest
from geneloom.loaders.formats import gct, geo, gmt
from geneloom.loaders.formats.format import Format, Reader
from geneloom.loaders.formats.registry import DISTINCTIVE, DOCUMENTS, FORMATS, PLAIN
from geneloom.loaders.spec import BaseSource
from geneloom.loaders.table import Table, stack
from geneloom.loaders.tables import roles
from geneloom.loaders.tables.cells import Grid
from geneloom.loaders.tables.opening import stream_grids
from geneloom.loaders.taxa import check_one_species, keep_taxon, one_taxon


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
            if not number and source.kind not in ("homologs", "expression"):
                check_one_species(grid)
        if not block.format:
            block = roles.accounted(block, grid, named.name if named else PLAIN, is_first=not number)
        yield block if source.taxon is None else keep_taxon(block, path, source.taxon)


def _named_format(path: Path, source: BaseSource) -> Format | None:
    fitting = {candidate.name: candidate for candidate in FORMATS if source.kind in candidate.readers}
    if source.format not in (None, PLAIN, *fitting):
        names = [*fitting, *(name for name, (kind, _) in DOCUMENTS.items() if kind == source.kind), PLAIN]
        raise InputError(
            f"{path}: the formats of kind {source.kind} are {', '.join(names)}, not {source.format}."
            f"{suggest(source.format or '', names)}"
        )
    named = fitting.get(source.format or PLAIN)
    if named and not named.takes_fields:
        refuse_settings(path, source, named.title, "fields")
    return named


def _recognised_format(grid: Grid, kind: str) -> Format | None:
    fitting = [
        known for known in FORMATS if kind in known.readers and (known.takes_fields or not grid.chosen)
    ]
    own = next((known for known in fitting if known.recognise(grid)), None)
    if own in DISTINCTIVE or grid.chosen:
        return own
    other = next((known for known in DISTINCTIVE if known.recognise(grid)), None)
    # A table that names its columns may well hold what another kind needs.
    if other and (not grid.header or other in (gct.GCT, geo.GEO, gmt.GMT)):
        kinds = " or ".join(f'kind = "{name}"' for name in other.readers)
        raise InputError(
            f"{grid.path} is {other.title}, which holds no {kind}. Use it as {kinds}, or choose its columns "
            "with `fields`."
        )
    return own
