"""`geneloom runs` and `geneloom compare`."""

from pathlib import Path

import click

from geneloom.cli.options import out_option
from geneloom.files import spreadsheet_safe
from geneloom.progress import say


@click.command()
@out_option
def runs(out: Path) -> None:
    """List the runs of a folder: one for each model and choice of terms.

    The files at the top of the folder are those of the current run.

    \b
    geneloom runs --out results
    """
    from geneloom.results import Results

    click.echo(Results(out).runs().to_csv(sep="\t", float_format="%.3f"), nl=False)


@click.command()
@click.argument("names", metavar="[RUN]...", nargs=-1)
@out_option
@click.option("--metric", default="ap", show_default=True, metavar="NAME", help="A column of metrics.tsv.")
def compare(names: tuple[str, ...], out: Path, metric: str) -> None:
    """Compare runs, by default all, on each term that they share.

    \b
    geneloom compare loom ddemon --out results
    """
    from geneloom.results import Results

    table = Results(out).compare(*names, metric=metric)
    text = spreadsheet_safe(table.reset_index()).to_csv(sep="\t", index=False, float_format="%.3f")
    click.echo(text, nl=False)
    means = ", ".join(f"{name} {mean:.3f}" for name, mean in table.dropna().mean().items())
    say(f"Mean {metric} over {len(table.dropna()):,} terms: {means}")


COMMANDS = (runs, compare)
