"""Where genes lie, and which lie in an interval that a user gives."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from geneloom.config import Config
from geneloom.errors import InputError

_NUMBER = r"(\d[\d,]*(?:\.\d+)?)\s*([km]?)(?:bp?)?"
_INTERVAL = re.compile(rf"(.+):\s*{_NUMBER}\s*(?:-|\N{{EN DASH}}|\.\.)\s*{_NUMBER}", re.IGNORECASE)
_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}
_FORMS = "Write CHROMOSOME, CHROMOSOME:START-END, or two flanking genes as GENE..GENE."
_NAMED = 15


class GenePositions:
    """The genes that have a position.

    Attributes:
        table: chromosome, start, end and order, indexed by gene. Neighbours differ by 1 in order.
        in_bases: False if the positions are only the numbers in the genes' IDs.
    """

    def __init__(self, genes: pd.DataFrame, config: Config) -> None:
        table = genes[["chromosome", "start", "end"]].dropna(subset="start")
        self.in_bases = bool(table["end"].notna().any())
        table = table.dropna() if self.in_bases else table.assign(end=table["start"])
        pattern = config.species[config.target].position
        if table.empty and pattern:
            # Release 0.2.0 stored no positions.
            read = genes.index.to_series().str.extract(pattern).dropna(subset=["chromosome", "position"])
            numbers = read["position"].astype(int)
            table = pd.DataFrame({"chromosome": read["chromosome"], "start": numbers, "end": numbers})
        self.table = table.sort_values(["chromosome", "start"]).assign(order=np.arange(len(table)))

    def label(self, gene: str) -> str | None:
        """A gene's place in words."""
        if gene not in self.table.index:
            return None
        chromosome, start, end = (self.table.at[gene, column] for column in ("chromosome", "start", "end"))
        return f"{chromosome}:{start:,}-{end:,}" if self.in_bases else f"chromosome {chromosome}"

    def genes_in(self, region: str, find_gene: Callable[[str], str]) -> pd.Index:
        """The genes that overlap a chromosome, an interval such as 1:2.5Mb-3Mb, or a span GENE..GENE."""
        if self.table.empty:
            raise InputError(
                "This output folder holds no gene positions. Give the study a positions source, or its "
                "species a `position` pattern, and run it again."
            )
        if interval := _INTERVAL.fullmatch(region.strip()):
            name, first, first_unit, last, last_unit = interval.groups()
            on = self._chromosome(name)
            # In 2.5-3Mb the unit is that of both ends.
            shared_unit = last_unit if _bases(first, "") <= _bases(last, "") else ""
            start, end = sorted([_bases(first, first_unit or shared_unit), _bases(last, last_unit)])
            if not self.in_bases and (last_unit or end > 2 * on["end"].max()):
                raise InputError(
                    f"This study knows only the order of its genes, from the numbers in their IDs, and "
                    f"{region} seems to be in bases. Give flanking genes, such as "
                    f"{on.index[0]}..{on.index[-1]}, or add a positions source."
                )
        elif ".." in region and ":" not in region:
            flanks = self.table.reindex([find_gene(name.strip()) for name in region.split("..", 1)])
            if flanks["chromosome"].nunique() != 1 or flanks["chromosome"].isna().any():
                raise InputError(f"{' and '.join(flanks.index)} are not known to lie on one chromosome.")
            on = self._chromosome(flanks["chromosome"].iloc[0])
            start, end = flanks["start"].min(), flanks["end"].max()
        else:
            return self._chromosome(region).index
        return on.index[(on["end"] >= start) & (on["start"] <= end)]

    def _chromosome(self, name: str) -> pd.DataFrame:
        chromosomes = self.table["chromosome"].unique().tolist()
        found = (
            [name] if name in chromosomes else [each for each in chromosomes if _bare(each) == _bare(name)]
        )
        if len(found) != 1:
            raise InputError(
                f"The study has no chromosome {name!r}. {_FORMS} Its chromosomes: "
                f"{', '.join(chromosomes[:_NAMED])}{' and more' if len(chromosomes) > _NAMED else ''}."
            )
        return self.table[self.table["chromosome"] == found[0]]


def _bases(number: str, unit: str) -> float:
    # With a unit, a comma is a decimal one: nobody writes 1,500Mb.
    decimal_comma = unit.lower() == "m" and number.count(",") == 1 and "." not in number
    return float(number.replace(",", "." if decimal_comma else "")) * _UNITS[unit.lower()]


def _bare(chromosome: str) -> str:
    """
    >>> _bare("Chr01"), _bare("1"), _bare("chromosome X")
    ('1', '1', 'x')
    """
    return re.sub(r"^(chr(omosome)?)?[ _]?0*(?=.)", "", chromosome.strip().lower())
