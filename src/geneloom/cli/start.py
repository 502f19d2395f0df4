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
@click.option(
    "--proteins",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Write the study for this FASTA file of an organism's proteins.",
)
@click.option(
    "--reference",
    "references",
    multiple=True,
    metavar="NAME",
    help="Add an annotated species to learn from, such as yeast, ecoli or arabidopsis. It may be given "
    "several times, and for a study file that exists.",
)
def init(path: Path, folders: tuple[Path, ...], proteins: Path | None, references: tuple[str, ...]) -> None:
    """Write a study file: for the files in a folder, for one organism's proteins, or one to fill in.

    \b
    geneloom init study.toml --from downloads
    geneloom init study.toml --proteins mine.faa --reference yeast
    """
    from geneloom.draft.references import proteins_study, with_references

    if folders and proteins:
        raise click.UsageError("Give --from or --proteins. --from recognises a FASTA file in the folder.")
    if path.exists():
        if folders or proteins or not references:
            raise StudyError(f"{path} exists, and is left as it is. Give another name.")
        from geneloom.config import read_config

        read_config(path)
        text, advice = path.read_text(encoding="utf-8-sig"), "Read the added sources"
    elif folders:
        from geneloom.draft.study_text import draft_study

        text, summary = draft_study(folders, path.parent)
        advice = "\n".join([*summary, "Read its comments"])
    elif proteins or references:
        text = proteins_study(proteins, path.parent)
        advice = "Add any other files of yours" if proteins else "Name your FASTA file in it"
    else:
        text = files("geneloom").joinpath("template.toml").read_text(encoding="utf-8")
        advice = "Name your files in it"
    if references:
        text = with_references(text, references)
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
