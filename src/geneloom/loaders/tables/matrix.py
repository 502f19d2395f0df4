"""An expression matrix with its labels, and what can be told from it alone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import Resolver, looks_like_locus
from geneloom.loaders.spec import Orientation, Scale
from geneloom.loaders.tables.cells import plain

_SAMPLE_CORNER = re.compile(
    r"(sample|cell|barcode|run|library|array|patient|donor|condition|time)s?(id|name)?"
)
_GENE_CORNER = re.compile(r".*(gene|locus|probe|transcript|symbol|idref|orf|feature).*")
_SAMPLE_NAME = re.compile(
    r"(?i)(GSM|[SED]RR|TCGA-|GTEX-|sample|cell[_-]?\d).*|S_?\d{1,3}"
    r"|.*[_. -](rep\d+|[\d.]+ ?(min|h|d|[dh]pi))(\b|_).*"
)
_FILE_SUFFIXES = re.compile(
    r"(?i)([._-]?(ReadsPerGene|Aligned|sortedByCoord)|[._-](out|tab|tsv|csv|txt|xlsx|gz|bz2|xz|zip|counts?|htseq"
    r"|bam|sam|sorted|sf|quant|abundance|genes|isoforms|results|fpkm_tracking))+$"
)


@dataclass(frozen=True)
class Matrix:
    """Expression values as a file has them.

    Attributes:
        values: Samples by genes, whatever the file's orientation; NaN where one is missing.
        genes: May repeat; samples never do.
        corner: The heading of the column of IDs.
        gene_names: The genes' other names, by the file's heading for them.
        sample_traits: What the file says about each sample, by heading.
        format, columns, unused, scale: As those of a `Table`.
    """

    values: np.ndarray
    samples: list[str]
    genes: list[str]
    orientation: Orientation = "genes_in_rows"
    corner: str = ""
    notes: tuple[str, ...] = ()
    gene_names: dict[str, list[str]] = field(default_factory=dict)
    sample_traits: dict[str, list[str]] = field(default_factory=dict)
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    unused: tuple[str, ...] = ()
    scale: Scale | None = None


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a matrix's orientation, and which samples it will leave out."""

    genes: Resolver = field(default_factory=Resolver)
    orientation: Orientation | None = None
    excluded: Sequence[str] = ()

    def orient(self, corner: str, rows: Sequence[str], columns: Sequence[str]) -> Orientation:
        """Which way a table lies, by the first sign that differs between its rows and its columns."""

        def lead(test: Callable[[str], object]) -> float:
            row_share, column_share = (
                np.mean([bool(test(label)) for label in labels[:: len(labels) // 2000 + 1]] or [False])
                for labels in (rows, columns)
            )
            return float(row_share - column_share)

        if self.orientation:
            return self.orientation
        signs = (
            lambda: lead(self.genes.recognise) * 30,
            lambda: lead(looks_like_locus) * 3,
            lambda: (
                bool(_GENE_CORNER.fullmatch(plain(corner))) - bool(_SAMPLE_CORNER.fullmatch(plain(corner)))
            ),
            lambda: lead(_SAMPLE_NAME.fullmatch) * -2,
        )
        decisive = next((value for sign in signs if abs(value := sign()) >= 1), None)
        if decisive is None:
            # Tables nearly always have genes in rows, and more genes than samples.
            decisive = 1 if len(columns) < max(len(rows), 100) else -1
        return "genes_in_rows" if decisive > 0 else "samples_in_rows"


def sample_name(path: Path) -> str:
    """The sample that a file is named for, or its folder where files have a tool's fixed name.

    >>> sample_name(Path("_BS443.ReadsPerGene.out.tab.gz")), sample_name(Path("leaf_2/quant.sf"))
    ('BS443', 'leaf_2')
    """
    return _FILE_SUFFIXES.sub("", f".{path.name}").strip("._-") or path.resolve().parent.name


def sample_names(paths: Sequence[Path]) -> list[str]:
    """As `sample_name`, with the folders that differ where the files' names do not tell the samples apart.

    >>> sample_names([Path("s1/tophat/accepted_hits.bam"), Path("s2/tophat/accepted_hits.bam")])
    ['s1', 's2']
    """
    names = [sample_name(path) for path in paths]
    if len(set(names)) == len(names):
        return names
    parts = [[*path.parent.parts, name] for path, name in zip(paths, names, strict=True)]
    common = set.intersection(*map(set, parts))
    return ["_".join(part for part in own if part not in common) or own[-1] for own in parts]


def check_samples(samples: Sequence[str], where: object) -> None:
    """Refuse samples that share a name or have none."""
    if "" in samples:
        raise InputError(f"{where}: sample {list(samples).index('') + 1} has no name. Name it, or remove it.")
    repeated = [sample for sample, count in Counter(samples).items() if count > 1]
    if repeated:
        raise InputError(
            f"{where} has duplicate samples: {', '.join(repeated[:5])}. Give each replicate its own name, "
            "or remove the copy."
        )


def check_finite(matrix: Matrix, path: Path) -> None:
    """Refuse infinite values."""
    infinite = np.isinf(matrix.values)
    if infinite.any():
        sample, gene = np.argwhere(infinite)[0]
        raise InputError(
            f"{path}: {matrix.genes[gene]} is infinite in sample {matrix.samples[sample]}. Leave the cell "
            "empty, or add 1 before taking logarithms."
        )


def scale_of(values: np.ndarray) -> Scale:
    """Whether values are read counts, on another linear scale, or already logarithms (or z-scores).

    >>> scale_of(np.array([0, 12, 5300.0])), scale_of(np.array([0.5, 5300])), scale_of(np.array([-1, 14.5]))
    ('counts', 'linear', 'log')
    """
    present = values[~np.isnan(values)]
    # No logarithm of an expression level reaches 50. Background correction leaves some linear ones below 0.
    if not present.size or present.max() < 50 or present.min() < -present.max() / 10:
        return "log"
    return "counts" if present.min() >= 0 and (present == present.round()).all() else "linear"
