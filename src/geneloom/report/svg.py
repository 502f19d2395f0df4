"""Figures in one style, for a page or a file."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from geneloom.files import replacing
from geneloom.report.page import COLOURS, GREY

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#eceff2",
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "geneloom",
    # A name with two dollar signs is not a formula.
    "text.parse_math": False,
}


Plot = Callable[[Axes], object]
SIZE = (4.6, 3.3)
# What journals ask of a figure in print.
_DPI = 300


def make_figure(description: str, plot: Plot, size: tuple[float, float] = SIZE) -> Figure:
    """The figure that `plot` draws, `size` inches wide and high; `description` is for screen readers."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=size, layout="constrained", label=description)
        plot(figure.subplots())
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format of the path's suffix. In SVG its text stays text."""
    with matplotlib.rc_context(_STYLE), replacing(path) as partial:
        figure.savefig(partial, dpi=_DPI)


def inline(figure: Figure) -> Markup:
    """A figure as an element of a page."""
    text = io.StringIO()
    with matplotlib.rc_context(_STYLE):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    drawing = Markup(text.getvalue().partition("<svg")[2])
    return Markup('<svg role="img" aria-label="{}"{}').format(figure.get_label(), drawing)


def draw(description: str, plot: Plot, size: tuple[float, float] = SIZE) -> Markup:
    """`make_figure`, as an element of a page."""
    return inline(make_figure(description, plot, size))
