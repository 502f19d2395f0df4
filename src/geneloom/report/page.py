"""One HTML file that works offline, in which users' text stays text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from geneloom.files import replacing
from geneloom.version import VERSION

MISSING = "\N{EN DASH}"


def number(value: float | None, style: str = ",") -> str:
    """A number in a format of Python's, or a dash if it is undefined.

    >>> number(12345), number(0.876, ".2f"), number(0.876, ".0%"), number(float("nan")) == MISSING
    ('12,345', '0.88', '88%', True)
    """
    return MISSING if value is None or value != value else format(value, style)


def write_page(path: Path, template: str, **context: Any) -> Path:
    """Fill a template of report/templates, which extends base.html, and store the page."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template(template).render(version=VERSION, **context)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")
    return path
