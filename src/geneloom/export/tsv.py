"""A table as text, for a terminal or a download."""

from __future__ import annotations

from typing import TYPE_CHECKING

from geneloom.files import spreadsheet_safe

if TYPE_CHECKING:
    import pandas as pd


def tsv_text(table: pd.DataFrame) -> str:
    """What `write_tsv` would store."""
    return str(
        spreadsheet_safe(table).to_csv(sep="\t", index=False, float_format="%.6g", lineterminator="\n")
    )
