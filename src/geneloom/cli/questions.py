"""`geneloom explain`, `rank`, `query` and `export`: questions to a finished study."""

from __future__ import annotations

import functools
import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geneloom.cli.options import out_option
from geneloom.files import replacing, spreadsheet_safe, write_tsv
from geneloom.progress import say

if TYPE_CHECKING:
    from geneloom.results import Results


def _pass_results(command: Callable[..., None]) -> Callable[..., None]:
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


class _Output(click.Path):
    """A file to write, with one of some suffixes, which may exist only with --force."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, path_type=Path)
        self._suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value)
        if path.suffix not in self._suffixes:
            self.fail(f"{value} must end in {' or '.join(self._suffixes)}.", param, ctx)
        if path.exists() and not (ctx and ctx.meta.get("force")):
            self.fail(f"{value} exists. Give another name, or --force to replace it.", param, ctx)
        return super().convert(value, param, ctx)


_force_option = click.option(
    "--force",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda context, _, force: context.meta.update(force=force),
    help="Replace a file that exists.",
)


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
@_pass_results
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
@click.argument("genes_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--matches", type=_Output(".tsv"), help="Write what each name matched to this file.")
@click.option("--enrichment", type=_Output(".tsv"), help="Write every term's enrichment to this file.")
@_force_option
@_pass_results
def rank(results: Results, genes_file: Path, matches: Path | None, enrichment: Path | None) -> None:
    """Rank the rest of the genome by your own gene list.

    The ranking goes to stdout as TSV. What matched, how well the list predicts itself, the layers that
    carried it and the enriched terms go to stderr.

    \b
    geneloom rank my_genes.txt --out results > ranking.tsv
    """
    found = results.rank(genes_file)
    for path, table in ((matches, found.matches), (enrichment, found.enrichment)):
        if path:
            write_tsv(path, table)
    try:
        table = spreadsheet_safe(found.ranking)
        click.echo(table.to_csv(sep="\t", index=False, float_format="%.6g", lineterminator="\n"), nl=False)
    finally:
        # Last, where a terminal shows it, and also when `head` has closed the pipe.
        say(str(found))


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
@_pass_results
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


@click.group()
def export() -> None:
    """Write networks, embeddings or the graph for other programs."""


@export.command()
@click.argument("file", type=_Output(".tsv", ".csv", ".txt", ".npz"))
@click.option("--layer", metavar="NAME", help="One layer; by default all, fused.")
@click.option(
    "--neighbours",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    help="How many of its strongest edges each gene keeps; 0 keeps all.",
)
@_force_option
@_pass_results
def network(results: Results, file: Path, layer: str | None, neighbours: int) -> None:
    """A layer or the fused network, as an edge list or a scipy .npz with its gene IDs.

    \b
    geneloom export network literature.tsv --layer literature --out results
    """
    results.network(layer, neighbours=neighbours or None).save(file)
    click.echo(file)


@export.command()
@click.argument("gene")
@click.argument("file", type=_Output(".graphml", ".xml"))
@click.option(
    "--neighbours", type=click.IntRange(1, 5000), default=25, show_default=True, help="How many genes."
)
@_force_option
@_pass_results
def neighbourhood(results: Results, gene: str, file: Path, neighbours: int) -> None:
    """A gene and its nearest, as GraphML for Cytoscape.

    \b
    geneloom export neighbourhood Crop01g000010 around.graphml --out results
    """
    from networkx import write_graphml

    with replacing(file) as partial:
        write_graphml(results.neighbourhood(gene, neighbours=neighbours), partial, named_key_ids=True)
    click.echo(file)


@export.command()
@click.argument("file", type=_Output(".parquet"))
@_force_option
@_pass_results
def embeddings(results: Results, file: Path) -> None:
    """What `geneloom embed` made, as one Parquet table.

    \b
    geneloom export embeddings embeddings.parquet --out results
    """
    with replacing(file) as partial:
        results.embeddings().to_parquet(partial, index=False)
    click.echo(file)


@export.command()
@click.argument("file", type=_Output(".pt"))
@_force_option
@_pass_results
def graph(results: Results, file: Path) -> None:
    """The graph for torch-geometric: HeteroData.from_dict(torch.load(FILE, weights_only=True)).

    \b
    geneloom export graph graph.pt --out results
    """
    import torch

    with replacing(file) as partial:
        torch.save(results.hetero_data().to_dict(), partial)
    click.echo(file)


COMMANDS = (explain, rank, query, export)
