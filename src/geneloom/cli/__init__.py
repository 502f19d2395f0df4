"""The `geneloom` command. Each subcommand is a thin call of the public API, and imports only what it uses."""

import errno
import io
import signal
import sys
import threading
import warnings
from typing import Any

import click

from geneloom.cli import compare, db, export, expression, inspect, questions, serve, stages, start
from geneloom.errors import GeneloomError, GeneloomWarning
from geneloom.version import VERSION


def _show_warning(message: Warning | str, *_origin: Any, **_options: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


class _Geneloom(click.Group):
    """Reports what the user can mend as one line, without a traceback."""

    def main(self, *args: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # UTF-8 as in the files, whatever the locale. A path that is not text stays as it is.
                stream.reconfigure(encoding="utf-8", errors="surrogateescape")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        if threading.current_thread() is threading.main_thread():
            # A batch system's polite kill then unwinds as Ctrl-C does.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with warnings.catch_warnings(action="always", category=GeneloomWarning):
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except GeneloomError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Finished stages are kept; run the same command to go on.", err=True)
            ctx.exit(130)
        except MemoryError as error:
            raise click.ClickException(
                "Out of memory. Choose fewer terms or layers, or a larger machine."
            ) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            place = f"{error.filename}: " if error.filename else ""
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            remedy = " The disk is full. Make room and run again; finished work is kept." if full else ""
            raise click.ClickException(f"{place}{error.strerror or error}.{remedy}") from error


@click.group(
    cls=_Geneloom, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(VERSION)
def main() -> None:
    """Rank gene functions and infer expression from a knowledge graph of your own files.

    \b
    Try:  geneloom demo
    Then: geneloom init, geneloom check study.toml, geneloom run study.toml
    """


for command in (
    *start.COMMANDS,
    *stages.COMMANDS,
    *compare.COMMANDS,
    *questions.COMMANDS,
    export.export,
    serve.serve,
    inspect.inspect,
    expression.expression,
    db.db,
    db.browse,
):
    main.add_command(command)
