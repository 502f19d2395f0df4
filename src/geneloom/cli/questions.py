"""`geneloom explain`, `shortlist`, `rank` and `query`: questions to a finished study."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geneloom.cli.result_options import Output, force_option, pass_results, precision_option
from geneloom.export.tsv import tsv_text
from geneloom.files import write_tsv
from geneloom.progress import say

if TYPE_CHECKING:
    import pandas as pd

    from geneloom.results import Results


_LIST = click.Path(exists=True, dir_okay=False, path_type=Path)


def _parameters(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    parameters = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"{text} has no value. Write NAME=TEXT or NAME:=JSON.")
        try:
            parameters[name.removesuffix(":")] = json.loads(value) if name.endswith(":") else value
        except ValueError as error:
            raise click.BadParameter(f"{value} is not JSON ({error}). For text, write NAME=TEXT.") from error
    return parameters


@click.command()
@click.argument("gene")
@click.argument("term", required=False)
@click.option("--paths", type=click.IntRange(1), default=3, show_default=True, help="Paths for each layer.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True)
@pass_results
def explain(results: Results, gene: str, term: str | None, paths: int, style: str) -> None:
    """Show why a gene scores as it does for a term.

    GENE is an ID, symbol or alias, and TERM a code or name. Without TERM, this shows the gene's
    annotations and best predictions.

    \b
    geneloom explain Crop01g000010 stress.biotic --out results
    """
    explanation = results.explain(gene, term, paths=paths)
    click.echo(explanation.to_json() if style == "json" else str(explanation))


@click.command()
@click.argument("term")
@click.option("--genes", type=_LIST, help="Only the genes of this list or table.")
@click.option("--region", metavar="REGION", help="Only CHROMOSOME, CHROMOSOME:START-END or GENE..GENE.")
@click.option(
    "--basis",
    metavar="family|tandem|network",
    multiple=True,
    help="Only predictions that rest on this. May be repeated.",
)
@precision_option(0.0)
@click.option(
    "--merge/--no-merge", default=True, show_default=True, help="One row for a family or a tandem cluster."
)
@pass_results
def shortlist(results: Results, term: str, **choices: Any) -> None:
    """List a term's candidates, with one row for a gene family or a tandem cluster.

    TERM is a code or a name. The table goes to stdout as TSV, and a summary to stderr.

    \b
    geneloom shortlist stress.biotic --basis network --out results
    geneloom shortlist stress.biotic --region Crop01g000010..Crop01g000900 --out results
    """
    found = results.shortlist(term, **choices)
    _show(found.candidates, found)


@click.command()
@click.argument("genes_file", type=_LIST)
@click.option("--background", type=_LIST, help="The genes that could have been on the list.")
@click.option("--without", metavar="LAYER", multiple=True, help="Leave out this layer. May be repeated.")
@click.option(
    "--fdr",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.05,
    show_default=True,
    help="Of a table with p-values, take the rows that are significant at this rate; 1 takes all.",
)
@click.option("--matches", type=Output(".tsv"), help="Write what each name matched to this file.")
@click.option("--enrichment", type=Output(".tsv"), help="Write every term's enrichment to this file.")
@force_option
@pass_results
def rank(
    results: Results, genes_file: Path, matches: Path | None, enrichment: Path | None, **choices: Any
) -> None:
    """Rank the rest of the genome by your own gene list.

    The ranking goes to stdout as TSV. What matched, whether the list has signal, the layers that
    carried it and the enriched terms go to stderr.

    \b
    geneloom rank my_genes.txt --background tested_genes.txt --out results > ranking.tsv
    """
    found = results.rank(genes_file, **choices)
    for path, table in ((matches, found.matches), (enrichment, found.enrichment)):
        if path:
            write_tsv(path, table)
    _show(found.ranking, found)


@click.command()
@click.argument("cypher", required=False)
@click.option(
    "--param",
    "parameters",
    metavar="NAME=TEXT",
    multiple=True,
    callback=_parameters,
    help="The value of $NAME. It stays text; for a number or a list, write NAME:=JSON.",
)
@click.option("--write", is_flag=True, help="Allow the query to change the graph.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "tsv", "json"]),
    help="By default a table on a terminal, and TSV elsewhere.",
)
@pass_results
def query(
    results: Results, cypher: str | None, parameters: dict[str, Any], write: bool, style: str | None
) -> None:
    """Run Cypher or a named question; with neither, list the questions.

    \b
    geneloom query candidates --param term=stress.biotic --out results
    geneloom query 'MATCH (t:Term) RETURN t.id, t.name LIMIT $n' --param n:=5 --out results
    """
    if cypher is None:
        from geneloom.cypher.named import named_questions

        for name, question in named_questions().items():
            takes = f" [{', '.join(question.examples)}]" if question.examples else ""
            click.echo(f"{name:<22} {question.title}{takes}")
        return
    from geneloom.questions.query import as_text

    answer = results.query(cypher, parameters, write=write)
    if len(answer.columns) or style == "json":
        click.echo(as_text(answer, style or ("table" if sys.stdout.isatty() else "tsv")))


def _show(table: pd.DataFrame, summary: object) -> None:
    try:
        click.echo(tsv_text(table), nl=False)
    finally:
        # Last, where a terminal shows it, and also when `head` has closed the pipe.
        say(str(summary))


COMMANDS = (explain, shortlist, rank, query)
