"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from geneloom.files import DEFAULT_OUT

study_argument = click.argument(
    "study_file", metavar="STUDY", type=click.Path(dir_okay=False, path_type=Path)
)
data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that the study's paths are relative to; by default the study file's own.",
)
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=DEFAULT_OUT,
    show_default=True,
    help="The folder of the study's results and database.",
)
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    show_default=True,
    help="Where DTW, P-PR and the neural networks run.",
)
_scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Send folds and grids to this Dask scheduler."
)
_shared_option = click.option(
    "--allow-shared-server", is_flag=True, help="Write to NEO4J_URI's server even if it holds other data."
)


def pass_study(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command STUDY and the options of a study, and pass it the `Study` they make."""

    @study_argument
    @data_option
    @out_option
    @device_option
    @_scheduler_option
    @_shared_option
    @functools.wraps(command)
    def with_study(study_file: Path, data: Path | None, out: Path, **options: Any) -> None:
        from geneloom.study import Study

        settings = {name: options.pop(name) for name in ("device", "scheduler", "allow_shared_server")}
        command(Study(study_file, data, out, **settings), **options)

    return with_study
