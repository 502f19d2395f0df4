"""`geneloom serve`."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import click

from geneloom.cli.options import out_option
from geneloom.progress import say


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8050, show_default=True, help="0 takes any free one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="To serve other machines, give this one's address or 0.0.0.0. The app then has a token.",
)
@click.option(
    "--name",
    "names",
    metavar="NAME",
    multiple=True,
    help="Another name that users reach the app by, such as a proxy's. The app then has a token too.",
)
@out_option
def serve(out: Path, host: str, port: int, names: tuple[str, ...]) -> None:
    """Serve a finished study as a read-only web app with a JSON API, until Ctrl-C.

    \b
    geneloom serve --out results
    geneloom serve --out results --host 0.0.0.0
    """
    from geneloom.results import Results
    from geneloom.web import app

    def announce(link: str) -> None:
        click.echo(f"Open {link}")
        say("Press Ctrl-C to stop.")

    with suppress(KeyboardInterrupt):
        app.serve(Results(out), host, port, names, announce)
