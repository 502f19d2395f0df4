"""What every loader returns."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from geneloom.loaders.spec import Scale

MISSING = ("", "-", "--", "---", ".", "NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "NULL", "null", "None")
"""How files say that a cell holds nothing."""


@dataclass(frozen=True)
class Table:
    """The rows of one source, and an account of those that were left out.

    The columns of `rows` depend on the kind; IDs and codes are text, and brackets mark optional columns.

    ===========  ==========================================================================
    annotations  gene, term, [evidence], [date: ISO text], [negated]
    ontology     none; see `terms` and `parents`
    homologs     group, gene for group lists; gene, homolog, [score] for pair tables. Once
                 joined to a study, also species (and homolog_species)
    citations    gene, article (a PubMed ID), [year]
    network      source, target, type, weight, directed
    expression   gene, then one float column for each sample
    positions    gene, chromosome, start, end, [description]
    aliases      gene, alias, [description]; a gene's first alias is its symbol
    domains      gene, domain, [name]
    ===========  ==========================================================================

    Attributes:
        read: Records in the file; a cell that lists several terms or genes counts once for each.
        dropped: Records left out, by reason.
        terms: term, name, [namespace], where the file declares terms.
        parents: term, parent, relation, where the file declares or implies a hierarchy.
        samples: For expression: sample, condition, series, time (a float, or NaN), and the other
            columns of the sample sheets.
        notes: What the user should know about how the file was read.
        names: id, name, field, where the file calls each gene of `rows` by several names. The first
            field is the one to use when nothing tells which of them the study uses.
        retired: For an ontology: the term that each alternative ID stands for, or "" for an obsolete one.
        taxa: The NCBI taxa that the files give for `rows`.
        format: The format that the file was read as, by the name that the setting `format` takes.
        columns: The file's column for each role, by its heading or as "column 3".
        unused: The file's other columns that hold anything.
        scale: For expression: what the values are, if the format or the headings say.
        reliability: For expression: of each gene that a model inferred, the correlation to expect with its
            true values.
    """

    rows: pd.DataFrame
    read: int
    dropped: dict[str, int] = field(default_factory=dict)
    terms: pd.DataFrame | None = None
    parents: pd.DataFrame | None = None
    samples: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    names: pd.DataFrame | None = None
    retired: dict[str, str] = field(default_factory=dict)
    taxa: tuple[int, ...] = ()
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    unused: tuple[str, ...] = ()
    scale: Scale | None = None
    reliability: pd.Series | None = None

    @classmethod
    def of(cls, **columns: object) -> Table:
        """A table of these columns, from which nothing has been dropped yet."""
        rows = pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})
        return cls(rows, len(rows))

    def keeping(self, rows: pd.DataFrame, reason: str) -> Table:
        """The table with `rows` in place of its own; those that are gone count as dropped for `reason`."""
        lost = len(self.rows) - len(rows)
        dropped = {**self.dropped, reason: self.dropped.get(reason, 0) + lost} if lost else self.dropped
        return replace(self, rows=rows, dropped=dropped)

    def without(self, unwanted: pd.Series | np.ndarray, reason: str) -> Table:
        """The table less the rows that a mask selects."""
        return self.keeping(self.rows[~np.asarray(unwanted)], reason) if unwanted.any() else self

    def noting(self, *notes: str) -> Table:
        """The table with more notes."""
        return replace(self, notes=(*self.notes, *notes))


def stack(tables: list[Table]) -> Table:
    """The files of one source, or the blocks of one file, as one table."""
    if len(tables) == 1:
        return tables[0]

    def distinct(frames: list[pd.DataFrame | None]) -> pd.DataFrame | None:
        present = [frame for frame in frames if frame is not None]
        return pd.concat(present).drop_duplicates(ignore_index=True) if present else None

    frames = [table.rows for table in tables]
    for column in frames[0].select_dtypes("category"):
        # Columns stay categorical through `concat`, and so small, only if their categories agree.
        labels = sorted({label for frame in frames for label in frame[column].cat.categories})
        frames = [frame.assign(**{column: frame[column].cat.set_categories(labels)}) for frame in frames]
    return Table(
        pd.concat(frames, ignore_index=True),
        sum(table.read for table in tables),
        dict(sum((Counter(table.dropped) for table in tables), Counter())),
        terms=distinct([table.terms for table in tables]),
        parents=distinct([table.parents for table in tables]),
        notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        names=distinct([table.names for table in tables]),
        retired={old: new for table in tables for old, new in table.retired.items()},
        taxa=tuple(dict.fromkeys(taxon for table in tables for taxon in table.taxa)),
        format=", ".join(dict.fromkeys(table.format for table in tables)),
        columns={
            role: " or ".join(dict.fromkeys(own.columns[role] for own in tables if role in own.columns))
            for table in tables
            for role in table.columns
        },
        unused=tuple(dict.fromkeys(column for table in tables for column in table.unused)),
    )


def name_table(ids: pd.Series, fields: dict[str, pd.Series], taxa: pd.Series | None = None) -> pd.DataFrame:
    """`Table.names` from columns that share the index of `ids`; a column repeats it to give several names."""
    parts = [
        pd.DataFrame({"id": ids.loc[names.index].array, "name": names.array, "field": label})
        for label, names in fields.items()
    ]
    names = pd.concat(parts)
    if taxa is not None:
        names["taxon"] = np.concatenate([taxa.loc[own.index] for own in fields.values()])
    names = names.drop_duplicates(ignore_index=True)
    return names[~names["name"].isin(MISSING)]
