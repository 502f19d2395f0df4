"""Each sample's condition, series and time, from sample sheets or from its name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import gcd
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError, suggest
from geneloom.loaders.table import MISSING
from geneloom.loaders.tables.cells import Grid, plain
from geneloom.loaders.tables.matrix import check_samples, sample_name
from geneloom.loaders.tables.opening import read_grid

_HOURS = {
    "s|secs?|seconds?": 1 / 3600,
    "m|mins?|minutes?|mpi": 1 / 60,
    "h|hrs?|hours?|hp[ift]|ha[it]": 1.0,
    "d|days?|dp[aift]|da[fgipst]": 24.0,
    "w|wks?|weeks?|wpi": 168.0,
}
_UNIT = "|".join(_HOURS)
_AMOUNT = r"\d+(?:[.,]\d+)?"
_TIME = re.compile(
    rf"(?i)(?:t|tp|zt|(?P<before>{_UNIT}))?[ _]?(?P<amount>-?{_AMOUNT})[ _]?(?P<unit>{_UNIT})?"
    r"(?(unit)(?: (?:after|post|of) [a-z -]+)?)"
)
_REPLICATE = r"(?:[_. -]*(?:rep|r|br)[_.]?\d+|[_. -]+(?:\d+|[a-e]))?"
_NAME = re.compile(
    rf"(?i)(?:(?P<condition>.*?)(?:[_ -]|(?<!\d)\.))??X?(?P<time>{_AMOUNT}[ _]?(?:{_UNIT})"
    rf"|(?:t|zt|day)_?{_AMOUNT})"
    rf"{_REPLICATE}(?:[_. -](?P<rest>.+?){_REPLICATE})??"
)
_HEADINGS = {
    "condition": ("condition", "treatment", "group"),
    "series": ("series", "genotype", "cultivar|strain|line|ecotype"),
    "time": (rf"time(point)?(in)?({_UNIT})?", "hours?|days?|minutes?|[dh]pi"),
}
SAMPLE_ROLES = tuple(_HEADINGS)
_MIN_POINTS = 5
"""Fewer numbered samples could be evenly spaced by chance."""


def read_sheets(paths: Sequence[Path], samples: Sequence[str]) -> pd.DataFrame:
    """What the sheets say, as text, indexed by those of `samples` that they list, in that order."""
    sheets = pd.concat([_read_sheet(read_grid(path), samples) for path in paths]).fillna("")
    sheets = sheets[~sheets.reset_index(names="\0").duplicated().to_numpy()]
    check_samples(sheets.index.tolist(), " with ".join(map(str, paths)))
    return sheets.loc[[sample for sample in samples if sample in sheets.index]].rename_axis("sample")


def _read_sheet(grid: Grid, samples: Sequence[str]) -> pd.DataFrame:
    """The sheet's ID column is the one that names the most samples, whatever its heading."""
    if not grid.header:
        grid = replace(grid[1:], header=grid.head(1)[0])
    lookup = _lookup(samples)
    matches = [
        [lookup.get(cell) or lookup.get(sample_name(Path(cell)).lower() if cell else "") for cell in cells]
        for cells in (grid.text(column) for column in range(len(grid.header)))
    ]
    key = max(range(len(matches)), key=lambda column: len(set(matches[column]) - {None}))
    if not any(matches[key]):
        raise InputError(
            f"{grid.path}: no column holds the samples' names, such as {', '.join(samples[:3])}. "
            "Name the samples in the sheet as the expression data do."
        )
    columns = {name: grid.text(at).array for at, name in enumerate(grid.header) if at != key and name}
    sheet = pd.DataFrame(columns, index=pd.Index(matches[key], dtype=object))
    return sheet[sheet.index.notna()]


def _lookup(samples: Sequence[str]) -> dict[str, str]:
    """Samples by name, by that name in small letters, and by its leading words where only one has them."""
    owners: dict[str, set[str]] = {}
    for sample in samples:
        for end in [match.start() for match in re.finditer(r"[_.]", sample)] + [len(sample)]:
            owners.setdefault(sample[:end].lower(), set()).add(sample)
    unique = {name: next(iter(found)) for name, found in owners.items() if name and len(found) == 1}
    return unique | {sample: sample for sample in samples}


def describe_samples(
    traits: pd.DataFrame,
    fields: Mapping[str, object],
    pattern: str | None,
    where: object,
    recorded: Collection[str] = (),
) -> tuple[pd.DataFrame, list[str]]:
    """Columns sample, condition, series and time (in hours where a unit is given), then the other traits.

    Args:
        traits: Text about each sample, indexed by sample; it may have no columns.
        pattern: The source's `columns`.
        recorded: The traits that the matrix's own file records, which the user cannot be asked to correct.

    Returns:
        The table, and notes on it.
    """
    named, notes = _parse_names(traits, pattern, where), []
    described = pd.DataFrame({"sample": traits.index}, index=traits.index)
    unit = ""
    for role in _HEADINGS:
        heading = _heading(traits, role, fields.get(role), where)
        from_sheet = heading is not None and (role in fields or not (pattern and role in named))
        described[role] = traits[heading] if from_sheet else named.get(role, "")
        if from_sheet and role == "time":
            unit = re.sub("^time(point)?(in)?", "", plain(str(heading)))
            odd = described[role][
                [not (_TIME.fullmatch(cell) or cell in MISSING) for cell in described[role]]
            ]
            if len(odd) and heading in recorded and role not in fields:
                described.loc[odd.index, role] = ""
                notes.append(f"{len(odd)} sample(s) have no time, as {odd.iloc[0]!r} is not one.")
    described["time"] = _hours(described["time"], unit, where)
    others = traits[[name for name in traits if name not in described]]
    return pd.concat([described, others], axis=1).reset_index(drop=True), notes


def _heading(traits: pd.DataFrame, role: str, chosen: object, where: object) -> str | None:
    patterns = _HEADINGS[role] if chosen is None else (re.escape(plain(str(chosen))),)
    found = next(
        (name for pattern in patterns for name in traits if re.fullmatch(pattern, plain(name))), None
    )
    if found is None and chosen is not None:
        raise InputError(
            f"{where}: the samples have no column {chosen}.{suggest(str(chosen), traits.columns)} "
            f"They have: {', '.join(traits.columns) or 'none; add a sample sheet'}."
        )
    return found


def _parse_names(traits: pd.DataFrame, pattern: str | None, where: object) -> dict[str, list[str]]:
    """The parts of the samples' names, or of their GEO titles, if all of them fit the pattern."""
    fit = re.compile(pattern).search if pattern else _NAME.fullmatch
    for names in (traits.index, *([traits["title"]] if "title" in traits else [])):
        parts = [match.groupdict("") for name in names if (match := fit(name))]
        if len(parts) == len(names):
            if not pattern:
                for part in parts:
                    rest = re.sub(rf"(?i)^(rep|r)?\d+$|{_REPLICATE}$", "", part.pop("rest"))
                    part["condition"] = "_".join(filter(None, [part["condition"], rest]))
                points = {(part["condition"], part["time"]) for part in parts}
                if len(points) == len({condition for condition, _ in points}):
                    continue  # No condition has two times, so these names are no time course.
            return {role: [part[role] for part in parts] for role in parts[0]}
    if pattern:
        misfit = next(name for name in traits.index if not fit(name))
        raise InputError(
            f"{where}: the sample {misfit} does not fit `columns`, {pattern}. Correct the pattern."
        )
    return {}


def suggest_settings(samples: Sequence[str]) -> dict[str, object]:
    """The settings that make time courses of samples whose names end in a time without a unit, if most do.

    Replicates count 1, 2, 3, so a series is one whose numbers rise in multiples of some larger step.

    >>> suggest_settings(["cln3-1", "elu0", "elu30", "elu60", "elu90", "elu150"])
    {'columns': '^(?P<series>elu)[_. -]?(?P<time>\\\\d+)$', 'exclude_samples': ['cln3-1']}
    """
    numbered: dict[str, dict[str, int]] = defaultdict(dict)
    for sample in samples:
        if match := re.fullmatch(r"(.*?[A-Za-z].*?)[_. -]?(\d{1,4})", sample):
            numbered[match[1]][sample] = int(match[2])
    courses = {
        series: times
        for series, times in numbered.items()
        if len(times) >= _MIN_POINTS
        and gcd(*times.values()) > 1
        and all(a < b for a, b in pairwise(times.values()))
    }
    others = [sample for sample in samples if not any(sample in times for times in courses.values())]
    if 2 * len(others) >= len(samples) or all(map(_NAME.fullmatch, samples)):
        return {}
    pattern = rf"^(?P<series>{'|'.join(map(re.escape, courses))})[_. -]?(?P<time>\d+)$"
    return {"columns": pattern, "exclude_samples": others} if others else {"columns": pattern}


def _hours(cells: pd.Series, default_unit: str, where: object) -> list[float]:
    amounts, units = [], []
    for sample, cell in cells.items():
        match = _TIME.fullmatch(cell)
        if not match and cell not in MISSING:
            raise InputError(
                f"{where}: the time of sample {sample}, {cell!r}, is not a number with a unit such as min, h "
                "or d. Correct it, or leave it empty."
            )
        amounts.append(float(match["amount"].replace(",", ".")) if match else np.nan)
        units.append((match["unit"] or match["before"] or default_unit).lower() if match else "")
    bare = [
        sample
        for sample, amount, unit in zip(cells.index, amounts, units, strict=True)
        if abs(amount) > 0 and not unit
    ]
    if bare and any(units):
        raise InputError(f"{where}: the time of sample {bare[0]} has no unit, while others have one. Add it.")
    factors = [
        next((hours for names, hours in _HOURS.items() if re.fullmatch(names, unit)), 1.0) for unit in units
    ]
    return [round(amount * factor, 9) for amount, factor in zip(amounts, factors, strict=True)]
