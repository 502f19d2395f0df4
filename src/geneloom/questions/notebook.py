"""How an answer shows in a notebook."""

from dataclasses import fields, is_dataclass
from html import escape
from typing import Any

import pandas as pd

# As many rows as pandas shows of a long table.
_ROWS = 10


class ShownAsTables:
    """A dataclass that shows each list of records as a table, and leaves out its empty fields."""

    def _repr_html_(self: Any) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return "".join(_field(name, value) for name, value in values.items() if value not in (None, []))


def _field(name: str, value: Any) -> str:
    if isinstance(value, list) and is_dataclass(value[0]):
        table = pd.DataFrame(map(vars, value[:_ROWS]))
        flat = [column for column in table if table[column].map(pd.api.types.is_scalar).all()]
        count = f"{_ROWS} of {len(value):,}" if len(value) > _ROWS else len(value)
        return f"<p><b>{name}</b> ({count})</p>{table[flat].fillna('').to_html(index=False)}"
    text = ", ".join(value) if isinstance(value, list) else str(value)
    return f"<div><b>{name}</b>: {escape(text)}</div>"
