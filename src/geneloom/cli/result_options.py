"""Arguments and options of the commands that open a finished study."""

from __future__ import annotations

import functools
import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from geneloom.cli.options import out_option


def pass_results(command: Callable[..., None]) -> Callable[..., None]:
    @out_option
    @functools.wraps(command)
    def with_results(out: Path, **options: Any) -> None:
        # Collecting garbage among the imports would take a good part of these short commands.
        gc.disable()
        try:
            from geneloom.results import Results

            command(Results(out), **options)
        finally:
            gc.enable()

    return with_results


class Output(click.Path):
    """A file to write, with one of the suffixes if any are given, which may exist only with --force."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, path_type=Path)
        self._suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value)
        if self._suffixes and path.suffix not in self._suffixes:
            self.fail(f"{value} must end in {' or '.join(self._suffixes)}.", param, ctx)
        if path.exists() and not (ctx and ctx.meta.get("force")):
            self.fail(f"{value} exists. Give another name, or --force to replace it.", param, ctx)
        return super().convert(value, param, ctx)


force_option = click.option(
    "--force",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda context, _, force: context.meta.update(force=force),
    help="Replace a file that exists.",
)


def precision_option(default: float) -> Callable[..., Any]:
    """--min-precision."""
    return click.option(
        "--min-precision",
        type=click.FloatRange(0, 1),
        default=default,
        show_default=True,
        help="The precision that a prediction must reach.",
    )
