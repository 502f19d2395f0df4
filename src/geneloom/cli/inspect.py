"""`geneloom inspect`: one file, as a reader reads it."""

import sys
import tomllib
from pathlib import Path
from typing import Any

import click

from geneloom.sources import KINDS


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--kind", required=True, type=click.Choice(list(KINDS)), help="What the file holds.")
@click.option("--format", "format_name", help='A named format, or "table"; by default it is recognised.')
@click.option("--sheet", help="The sheet of a workbook; by default the largest.")
@click.option(
    "--set", "lines", multiple=True, metavar="TOML", help="Any other key of a source, as its line of TOML."
)
def inspect(
    file: Path, kind: str, format_name: str | None, sheet: str | None, lines: tuple[str, ...]
) -> None:
    """Print the table that is read from FILE, as TSV.

    The format, the column for each role, and what was left out go to stderr. Expression values stay on the
    file's scale.

    \b
    Examples:
      geneloom inspect goa_arabidopsis.gaf.gz --kind annotations
      geneloom inspect edges.csv --kind network --set 'channel = "PCC"' --set 'min_weight = 0.7'
    """
    from pydantic import ValidationError

    from geneloom.files import spreadsheet_safe
    from geneloom.loaders.facts import describe_reading
    from geneloom.loaders.read import inspect_file
    from geneloom.progress import say

    try:
        settings: dict[str, Any] = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise click.BadParameter(
            f"{error}. Write it as in a study: key = value.", param_hint="--set"
        ) from error
    if fixed := sorted({"kind", "path"} & set(settings)):
        raise click.BadParameter(f"{fixed[0]} is given by FILE and --kind.", param_hint="--set")
    try:
        table = inspect_file(file, kind, **{"format": format_name, "sheet": sheet, **settings})
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'][1:2]))}: {fault['msg']}".lstrip(": ")
            for fault in error.errors()
        )
        raise click.BadParameter("; ".join(faults), param_hint="--set") from error
    spreadsheet_safe(table.rows).to_csv(sys.stdout, sep="\t", index=False, lineterminator="\n")
    say(f"{file}: read {table.read}, kept {len(table.rows)}.")
    for reason, count in table.dropped.items():
        say(f"Dropped {count}: {reason}.")
    for fact in describe_reading(table):
        say(f"{fact[0].upper()}{fact[1:]}.")
    for note in table.notes:
        say(note)
