"""`geneloom export`: a finished study for other programs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from geneloom.cli.result_options import Output, force_option, pass_results, precision_option
from geneloom.files import replacing
from geneloom.progress import say

if TYPE_CHECKING:
    from geneloom.results import Results


@click.group()
def export() -> None:
    """Write annotations, figures, networks, embeddings or the graph for other programs."""


@export.command("annotations")
@click.argument("file", type=Output())
@click.option(
    "--format",
    "style",
    type=click.Choice(["gaf", "gmt", "mapman", "gene2go", "xlsx"], case_sensitive=False),
    help="By default the one that FILE ends in.",
)
@precision_option(0.8)
@click.option("--only", type=click.Choice(["curated", "predicted"]), help="Leave out the others.")
@force_option
@pass_results
def export_annotations(
    results: Results, file: Path, style: str | None, min_precision: float, only: str | None
) -> None:
    """Curated and predicted annotations, told apart.

    The formats are GAF 2.2, GMT, a MapMan mapping, topGO's gene2GO and an Excel workbook.

    \b
    geneloom export annotations annotations.gmt --out results
    geneloom export annotations mapping.txt --format mapman --out results
    """
    from geneloom.export.annotations import format_of, predicted_file

    if format_of(file, style) == "gene2go" and not only:
        _require_free(predicted_file(file))
    found = results.annotations(min_precision=min_precision, only=only)
    for written in found.save(file, style):
        click.echo(written)
    counts = found.table["origin"].value_counts()
    say(
        f"{counts.get('curated', 0):,} curated annotations, and {counts.get('predicted', 0):,} predicted "
        f"with a precision of {min_precision} or more."
    )


@export.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--format",
    "styles",
    type=click.Choice(["svg", "png", "pdf"]),
    multiple=True,
    default=["svg", "png"],
    show_default=True,
)
@force_option
@pass_results
def figures(results: Results, folder: Path, styles: tuple[str, ...]) -> None:
    """The report's figures, a file for each.

    \b
    geneloom export figures figures --out results
    """
    from geneloom.report.svg import save_figure

    files = {
        folder / f"{name}.{style}": figure for name, figure in results.plots().items() for style in styles
    }
    for file in files:
        _require_free(file)
    for file, figure in files.items():
        save_figure(figure, file)
        click.echo(file)


@export.command()
@click.argument("file", type=Output(".tsv", ".csv", ".txt", ".npz"))
@click.option("--layer", metavar="NAME", help="One layer; by default all, fused.")
@click.option(
    "--neighbours",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    help="How many of its strongest edges each gene keeps; 0 keeps all.",
)
@force_option
@pass_results
def network(results: Results, file: Path, layer: str | None, neighbours: int) -> None:
    """A layer or the fused network, as an edge list or a scipy .npz with its gene IDs.

    \b
    geneloom export network literature.tsv --layer literature --out results
    """
    results.network(layer, neighbours=neighbours or None).save(file)
    click.echo(file)


@export.command()
@click.argument("gene")
@click.argument("file", type=Output(".graphml", ".xml"))
@click.option(
    "--neighbours", type=click.IntRange(1, 5000), default=25, show_default=True, help="How many genes."
)
@force_option
@pass_results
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
@click.argument("file", type=Output(".parquet"))
@force_option
@pass_results
def embeddings(results: Results, file: Path) -> None:
    """What `geneloom embed` made, as one Parquet table.

    \b
    geneloom export embeddings embeddings.parquet --out results
    """
    with replacing(file) as partial:
        results.embeddings().to_parquet(partial, index=False)
    click.echo(file)


@export.command()
@click.argument("file", type=Output(".pt"))
@force_option
@pass_results
def graph(results: Results, file: Path) -> None:
    """The graph for torch-geometric: HeteroData.from_dict(torch.load(FILE, weights_only=True)).

    \b
    geneloom export graph graph.pt --out results
    """
    import torch

    with replacing(file) as partial:
        torch.save(results.hetero_data().to_dict(), partial)
    click.echo(file)


def _require_free(file: Path) -> None:
    Output().convert(file, None, click.get_current_context())
