"""How a study file describes its species, and what all kinds of source have in common."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from geneloom.errors import suggest

if TYPE_CHECKING:
    from geneloom.loaders.identifiers.resolver import Resolver
    from geneloom.loaders.table import Table

Orientation = Literal["genes_in_rows", "samples_in_rows"]
Scale = Literal["counts", "linear", "log"]
EXPERIMENTAL = ("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP")
ALL_SAMPLES = "all"
"""The condition of a table that names none, and of a correlation over all samples."""
NEIGHBOURS = 25
"""How many genes with the most similar expression each gene is linked to, by default."""


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern} is not a regular expression: {error}") from error
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
Address = Annotated[str, Field(pattern=r"^(https?|ftp)://")]
Column = str | Annotated[int, Field(ge=1)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]


class Section(BaseModel):
    """A table of the study file; a key that it does not declare is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Species(Section):
    pattern: Pattern | None = None
    """A regular expression for one locus ID, without isoform or version suffix."""
    position: Pattern | None = None
    """A regular expression whose groups `chromosome` and `position` read a gene's place from its ID."""
    taxon: int | None = None
    """Its NCBI taxon, for the files that geneloom writes, and as a check on a file of several taxa."""


class Download(Section):
    url: Address
    sha256: Digest


class Subject(Enum):
    """What a kind of source is about, which decides how its IDs are joined to the other sources'."""

    GENES = auto()
    """Genes of the source's species, in the column `gene`, or in `source` and `target`."""
    PROTEINS = auto()
    """As GENES, and its edges join the target to each other species that has such a source."""
    HOMOLOGS = auto()
    """Genes of any of the study's species."""
    ALIASES = auto()
    """Other names for the genes of its species."""
    TERMS = auto()
    """No genes."""


class Reading(NamedTuple):
    """What a source may need to tidy its table.

    Attributes:
        raw: The table as it was read, with the files' own IDs.
        where: How a message names the source.
        ontology: The terms of all the study's ontologies, if it has any.
        species: The study's species, the target first; none if a file is only inspected.
    """

    raw: Table
    where: str
    ontology: Table | None = None
    species: tuple[str, ...] = ()

    @property
    def alone(self) -> bool:
        """Whether the file is only inspected, with no study around it."""
        return not self.species


class BaseSource(Section):
    """The settings of every source, and the steps from its files to a tidy table."""

    roles: ClassVar[tuple[str, ...]] = ()
    """What `fields` may name."""
    subject: ClassVar[Subject] = Subject.GENES
    gives_aliases: ClassVar[bool] = False
    """Whether the other names that its files give a gene, `Table.names`, serve the other sources."""
    index_heading: ClassVar[str | None] = "gene"
    """What the unnamed index of a DataFrame holds, if it holds text. None for a matrix."""
    _given: dict[str, Path] = PrivateAttr(default_factory=dict)

    kind: str
    path: str | list[str]
    """Files or glob patterns, relative to the data folder."""
    url: Address | None = None
    """Where to fetch `path` from, if it is not in the data folder."""
    sha256: Digest | None = None
    unpinned: bool = False
    """Any version of the file will do: the largest that `path` matches, or else `url` with no SHA-256."""
    downloads: dict[str, Download] = {}
    """For a source of several files: the address of each, by its path."""
    species: str | None = None
    """Whose genes the file lists; by default the target species'."""
    fields: dict[str, Column | list[Column]] = {}
    """The column for a role, by heading or by number from 1, where the loader's own choice is wrong."""
    sheet: str | None = None
    """The sheet of a workbook; by default the largest."""
    format: str | None = None
    """The format to read the files as; by default it is recognised."""
    header: bool | None = None
    """Whether a table's first row holds its headings."""
    skip: int | None = Field(default=None, ge=0)
    """How many lines come before the table."""
    taxon: int | None = None
    """The NCBI taxon to keep, from a file of several species."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.unpinned:
            if self.sha256 or not (self.url or "").startswith("https://"):
                raise ValueError("unpinned needs a url that starts with https://, and no sha256")
        elif (self.url is None) != (self.sha256 is None):
            raise ValueError("url and sha256 go together: the SHA-256 checks the download")
        if self.url and not isinstance(self.path, str):
            raise ValueError("url is for one path; give several files their addresses under downloads")
        for role in self.fields:
            if role not in self.roles:
                raise ValueError(
                    f"fields takes {', '.join(self.roles)}, not {role}.{suggest(role, self.roles)}"
                )
        return self

    def give(self, stand_in: str, file: Path) -> None:
        """Let the path `stand_in` mean the file in which a DataFrame or an AnnData was put."""
        self._given[stand_in] = file

    def given_files(self, path: str | list[str]) -> list[Path]:
        """The file that `path` stands in for, if it does."""
        return [file for stand_in, file in self._given.items() if stand_in == path]

    @property
    def precedence(self) -> int:
        """Sources are read and joined in the order of this number, from 0 to 4."""
        return 2 if self.subject in (Subject.GENES, Subject.PROTEINS) else 4

    @property
    def side_paths(self) -> str | list[str] | None:
        """Files or glob patterns that it reads besides `path`, such as sample sheets."""
        return None

    def read_file(self, path: Path) -> Table:
        """One file's rows, with its own IDs."""
        raise NotImplementedError

    def read(self, files: Sequence[Path], sheets: Sequence[Path], genes: Resolver) -> Table:
        """The rows of all its files. `sheets` are its `side_paths`, and `genes` those known so far."""
        from geneloom.loaders.table import stack

        return stack([self.read_file(path) for path in files])

    def tidy(self, table: Table, reading: Reading) -> Table:
        """The table as the study uses it, once its IDs are genes: distinct rows, in a fixed order."""
        return distinct(table, list(table.rows.columns))


def distinct(table: Table, keys: Sequence[str], others: Sequence[str] = ()) -> Table:
    """One row for each value of the columns `keys`, in order; only they and `others` stay, if present."""
    keys, others = ([name for name in names if name in table.rows] for names in (keys, others))
    rows = table.rows[keys + others]
    rows = rows.fillna({name: "" for name in ("evidence", "date", "name") if name in rows})
    return table.keeping(rows.sort_values(keys + others).drop_duplicates(keys), "listed before")
