"""`geneloom db` and `geneloom browse`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from geneloom.cli.options import out_option

if TYPE_CHECKING:
    from geneloom.graph.server.local import Process, Server


@click.group()
def db() -> None:
    """Start, stop or look at a study's own Neo4j."""


@db.command()
@out_option
def start(out: Path) -> None:
    """Start the database, and leave it running so that questions are answered at once.

    Example: geneloom db start --out results
    """
    from geneloom.graph.server.local import Server
    from geneloom.store.records import read_record

    record = read_record(out)
    if record.get("shared_server"):
        raise click.ClickException(f"The graph of {out} is on your own server. Start that as you usually do.")
    server = Server(out)
    _start(server, record["study"]["target"])


@db.command()
@out_option
def stop(out: Path) -> None:
    """Stop the database, even if other commands are using it.

    Example: geneloom db stop --out results
    """
    from geneloom.graph.server.local import Server

    click.echo("Neo4j has stopped." if Server(out).stop() else "Neo4j was not running.")


@db.command()
@out_option
def status(out: Path) -> None:
    """Tell whether the database is running, its address, and how to log in.

    Example: geneloom db status --out results
    """
    from geneloom.graph.server.local import Server

    server = Server(out)
    _describe(server, server.running())


@click.command()
@out_option
def browse(out: Path) -> None:
    """Start the database and open Neo4j Browser. It runs until `geneloom db stop`.

    Example: geneloom browse --out results
    """
    import webbrowser

    from geneloom.graph.browser import browser_link
    from geneloom.graph.database import connect
    from geneloom.store.records import read_record

    target = read_record(out)["study"]["target"]
    with connect(out) as database:
        if database.server:
            _start(database.server, target)
        link = browser_link(database)
    click.echo(f"Open {link}")
    webbrowser.open(link)


def _start(server: Server, target: str) -> None:
    from geneloom.graph.database import Database
    from geneloom.questions.guide import fit_guide

    _describe(server, server.start())
    with closing(Database(server)) as database:
        fit_guide(database, target)


def _describe(server: Server, run: Process | None) -> None:
    from geneloom.graph.server.launch import USER

    if run is None:
        click.echo("Neo4j is stopped.")
    else:
        until = "`geneloom db stop`" if server.stays(run) else "the commands that use it end"
        click.echo(
            f"Neo4j is running as process {run.pid}, until {until}.\n"
            f"Address:   {run.uri}\n"
            f"Browser:   {run.browser_url}\n"
            f"User:      {USER}\n"
            f"Password:  in {server.password_file}"
        )
