"""One HTML file that works offline, in which users' text stays text."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from geneloom.files import replacing
from geneloom.version import VERSION

MISSING = "\N{EN DASH}"
# Okabe and Ito's colours, which stay apart for colour-blind readers. The first is for the model itself.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000"]
GREY = "#7a8490"


def number(value: float | None, style: str = ",") -> str:
    """A number in a format of Python's, or a dash if it is undefined.

    >>> number(12345), number(0.876, ".2f"), number(0.876, ".0%"), number(float("nan")) == MISSING
    ('12,345', '0.88', '88%', True)
    """
    return MISSING if value is None or value != value else format(value, style)


def precision(value: float | None) -> str:
    """Two digits, rounded down so that no prediction seems to reach a threshold that it misses.

    >>> precision(0.7999), precision(0.29)
    ('0.79', '0.29')
    """
    return number(value and np.floor(100 * value + 1e-6) / 100, ".2f")


def environment(*packages: str) -> Environment:
    """The templates of some packages, and then those of the reports."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["version"] = VERSION
    templates.filters |= {"number": number, "precision": precision}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates


def write_page(path: Path, template: str, **context: Any) -> Path:
    """Fill a template of report/templates, which extends base.html, and store the page."""
    page = environment().get_template(template).render(**context)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")
    return path
