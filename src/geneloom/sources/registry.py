"""The registered kinds of source, as classes."""

from __future__ import annotations

from functools import reduce
from operator import or_
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from geneloom.sources import KINDS
from geneloom.sources.kind import Kind

CLASSES: dict[str, type[Kind]] = {kind: resolve_name(place) for kind, place in KINDS.items()}

if TYPE_CHECKING:
    Source = Kind
else:
    Source = Annotated[reduce(or_, CLASSES.values()), Field(discriminator="kind")]
    """A source of any kind, for pydantic to validate."""
