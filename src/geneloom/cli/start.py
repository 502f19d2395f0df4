"""The commands that come before a run: `demo`, `init` and `check`."""

import shlex
from importlib.resources import files
from pathlib import Path

import click

from geneloom.cli.options import data_option, study_argument
from geneloom.cli.stages import show_run
from geneloom.errors import StudyError
from geneloom.files import replacing, write_tsv

UNMATCHED_HEADER = "source\tid\treason"


@click.command()
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="geneloom-demo", show_default=True
)
def demo(out: Path) -> None:
    """Write a small simulated study in the real formats, and run it.

    \b
    geneloom demo --out demo
    """
    from geneloom.study import Study

    study = Study.demo(out)
    click.echo(f"This study is simulated. Its files are in {study.data}", err=True)
    show_run(study, study.run())


@click.command()
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path), default="study.toml")
@click.option(
    "--from",
    "folders",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Recognise the files in this folder, and write the study for them. It may be given several times.",
)
def init(path: Path, folders: tuple[Path, ...]) -> None:
    """Write a study file: for the files in a folder, or a commented one to fill in.

    \b
    geneloom init study.toml --from downloads
    """
    if path.exists():
        raise StudyError(f"{path} exists, and is left as it is. Give another name.")
    if folders:
        from geneloom.draft.study_text import draft_study

        text, summary = draft_study(folders, path.parent)
        advice = "\n".join([*summary, "Read its comments"])
    else:
        text = files("geneloom").joinpath("template.toml").read_text(encoding="utf-8")
        advice = "Name your files in it"
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
    click.echo(path)
    click.echo(f"{advice}, then run: geneloom check {shlex.quote(str(path))}", err=True)


@click.command()
@study_argument
@data_option
@click.option(
    "--unmatched",
    type=click.Path(dir_okay=False, path_type=Path),
    default="unmatched.tsv",
    show_default=True,
    help="Where to write the IDs that did not match.",
)
def check(study_file: Path, data: Path | None, unmatched: Path) -> None:
    """Show what each source holds and how the sources join, with no database.

    \b
    geneloom check study.toml --data downloads
    """
    from geneloom.pipeline.account import describe, lacking, require_layer
    from geneloom.study import Study

    if unmatched.exists() and not unmatched.read_bytes().startswith(UNMATCHED_HEADER.encode()):
        raise StudyError(
            f"{unmatched} exists, and `check` did not write it. Give another file as --unmatched."
        )
    study = Study(study_file, data)
    account, ids = study.check()
    click.echo(describe(account))
    require_layer(study.config, account)
    if (kinds := lacking(study.config)) and not study.config.expression:
        click.echo("\n".join(["evidence that the study lacks, and where to get it:", *kinds]))
    if len(ids) or unmatched.exists():
        write_tsv(unmatched, ids)
        click.echo(f"{len(ids):,} unmatched IDs, each with its likely reason: {unmatched}")


COMMANDS = (demo, init, check)
