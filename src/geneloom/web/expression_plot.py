"""The layout of a gene's expression profile. matplotlib would take longer than the whole page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from matplotlib.ticker import MaxNLocator

from geneloom.questions.expression_profiles import ExpressionProfile
from geneloom.report.page import COLOURS

WIDTH = 460
_MARGIN, _AXIS = 14, 38
_COURSE_HEIGHT, _COURSE_LEFT = 220, 48
_ROW, _MAX_ROWS, _LABEL_CHARACTERS, _CHARACTER = 17, 30, 36, 6
_MIN_TIMES = 3

Point = tuple[float, float]


@dataclass
class Plot:
    """Grid lines, texts with their anchors, and for each colour its dots and its line, as SVG paths."""

    height: float
    caption: str
    grid: str = ""
    texts: list[tuple[float, float, str, str]] = field(default_factory=list)
    marks: list[tuple[str, str, str]] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    width: float = WIDTH


def expression_plot(profile: ExpressionProfile) -> Plot | None:
    """Time courses as lines, and anything else as a row of dots for each condition."""
    groups: dict[tuple[str, float | None], list[float]] = {}
    named = any(profile.conditions) or None not in profile.times
    labels = profile.conditions if named else profile.samples
    for label, time, value in zip(labels, profile.times, profile.values, strict=True):
        if value is not None:
            groups.setdefault((label, time), []).append(value)
    if not groups:
        return None
    conditions = list(dict.fromkeys(condition for condition, _ in groups))
    timed = {(condition, time): values for (condition, time), values in groups.items() if time is not None}
    if len(timed) == len(groups) >= _MIN_TIMES * len(conditions) and len(conditions) <= len(COLOURS):
        return _courses(timed, conditions)
    return _rows(groups)


def _courses(groups: dict[tuple[str, float], list[float]], conditions: list[str]) -> Plot:
    plot = Plot(_COURSE_HEIGHT, "A dot is a sample, and a line joins the means.")
    bottom = _COURSE_HEIGHT - _AXIS
    x, times = _scale([time for _, time in groups], _COURSE_LEFT, WIDTH - _MARGIN)
    y, ticks = _scale([value for values in groups.values() for value in values], bottom, _MARGIN)
    plot.grid = "".join(f"M{_COURSE_LEFT} {y(tick)}H{WIDTH - _MARGIN}" for tick in ticks)
    plot.texts += [(_COURSE_LEFT - 6, y(tick) + 4, "end", f"{tick:g}") for tick in ticks]
    plot.texts += [(x(time), bottom + 16, "middle", f"{time:g}") for time in times]
    plot.texts.append((WIDTH / 2, bottom + 32, "middle", "Time"))
    for condition, colour in zip(conditions, COLOURS, strict=False):
        course = sorted((time, values) for (own, time), values in groups.items() if own == condition)
        line = "M" + "L".join(f"{x(time)} {y(fmean(values))}" for time, values in course)
        plot.marks.append((colour, _dots([(x(time), y(v)) for time, values in course for v in values]), line))
        plot.legend |= {condition: colour} if condition else {}
    return plot


def _rows(groups: dict[tuple[str, float | None], list[float]]) -> Plot:
    caption = "A dot is a sample, and a bar the mean."
    if len(groups) > _MAX_ROWS:
        caption += f" These are the {_MAX_ROWS} highest of {len(groups):,} rows."
        shown = sorted(groups, key=lambda key: -fmean(groups[key]))[:_MAX_ROWS]
    else:
        shown = sorted(groups, key=lambda key: (key[0], key[1] or 0))
    labels = [
        ", ".join(filter(None, [_shortened(name), "" if time is None else f"time {time:g}"]))
        for name, time in shown
    ]
    left, bottom = _MARGIN + _CHARACTER * max(map(len, labels)), _MARGIN + _ROW * len(shown)
    x, ticks = _scale([value for key in shown for value in groups[key]], left + _MARGIN, WIDTH - _MARGIN)
    rows = {key: _MARGIN + _ROW * (place + 0.5) for place, key in enumerate(shown)}
    plot = Plot(bottom + _AXIS, caption, "".join(f"M{x(tick)} {_MARGIN}V{bottom}" for tick in ticks))
    plot.texts += [(left, y + 4, "end", label) for y, label in zip(rows.values(), labels, strict=True)]
    plot.texts += [(x(tick), bottom + 14, "middle", f"{tick:g}") for tick in ticks]
    plot.texts.append(((left + WIDTH) / 2, bottom + 30, "middle", "Expression"))
    dots = _dots([(x(value), y) for key, y in rows.items() for value in groups[key]])
    plot.marks.append(
        (COLOURS[0], dots, "".join(f"M{x(fmean(groups[key]))} {y - 6}v12" for key, y in rows.items()))
    )
    return plot


def _shortened(name: str) -> str:
    """Without its middle, since the names of conditions often differ only at the end.

    >>> _shortened("roots_inoculated_PS_218_YFP__PS_218_MKATE")[-12:]
    'PS_218_MKATE'
    """
    half = _LABEL_CHARACTERS // 2
    return (
        name if len(name) <= _LABEL_CHARACTERS else f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"
    )


def _scale(values: Sequence[float], start: float, end: float) -> tuple[Callable[[float], float], list[float]]:
    """From a value to a pixel, and round ticks that span the values."""
    low, high = min(values), max(values)
    ticks = [float(tick) for tick in MaxNLocator(5).tick_values(low, high if high > low else low + 1)]
    return lambda value: round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1), ticks


def _dots(points: list[Point]) -> str:
    """Lines of no length, whose round ends are the dots."""
    return "".join(f"M{x} {y}h0" for x, y in points)
