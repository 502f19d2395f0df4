"""`geneloom expression`: infer unmeasured genes from landmark genes."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geneloom.cli.options import device_option, pass_study
from geneloom.store.names import MODEL_FOLDER

if TYPE_CHECKING:
    from geneloom.study import Study

_MODEL = click.Path(exists=True, file_okay=False, path_type=Path)
_MATRIX = click.Path(exists=True, dir_okay=False, path_type=Path)
_PARTS = {
    "expression": "Expression",
    "samples": "Expected error of each sample",
    "genes": "Expected error of each gene",
    "lower": "Lower ends of the 90% intervals",
    "upper": "Upper ends of the 90% intervals",
}


def _list_of(
    kind: click.ParamType,
) -> Callable[[click.Context, click.Parameter, str | None], list[Any] | None]:
    def split(context: click.Context, option: click.Parameter, text: str | None) -> list[Any] | None:
        return None if text is None else [kind(word.strip(), option, context) for word in text.split(",")]

    return split


@click.group()
def expression() -> None:
    """Infer unmeasured genes from landmark genes."""


@expression.command()
@pass_study
@click.option(
    "--model", metavar="NAME", help="blend (the default), ncnn, dgex, dgex-published, gcn or linear."
)
def train(study: Study, model: str | None) -> None:
    """Train a model, and write OUT/model, its errors and a report.

    \b
    geneloom expression train study.toml --out results
    """
    _show(study.train_expression(model))
    click.echo(f"Model: {study.out / MODEL_FOLDER}")


@expression.command()
@click.argument("model_dir", type=_MODEL)
@click.argument("matrix", type=_MATRIX)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The file to write: .tsv, .csv, .xlsx, .parquet, .gct, .gctx or .h5ad.",
)
@click.option("--quantile", is_flag=True, help="Map another platform or scale onto the training data's.")
@click.option("--intervals", is_flag=True, help="Also write a 90% interval for each value.")
@device_option
def predict(model_dir: Path, matrix: Path, out: Path, quantile: bool, intervals: bool, device: str) -> None:
    """Infer the genes that a matrix lacks, and state each sample's error.

    MATRIX may have any of the model's genes, by ID or alias. The result has its units and orientation.

    \b
    geneloom expression predict results/model landmarks.tsv --out inferred.tsv
    """
    from geneloom.pipeline.expression.inference import files_beside, infer_expression

    infer_expression(model_dir, matrix, out, quantile=quantile, intervals=intervals, device=device)
    for part, file in files_beside(out, intervals).items():
        click.echo(f"{_PARTS[part]}: {file}")


@expression.command()
@click.argument("model_dir", type=_MODEL)
@click.argument("matrix", type=_MATRIX)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new folder for the new model.")
@device_option
def adapt(model_dir: Path, matrix: Path, out: Path, device: str) -> None:
    """Adapt a model to a new tissue or platform.

    MATRIX holds a few samples of it, such as twenty, in which all genes were measured.

    \b
    geneloom expression adapt results/model liver_full.tsv --out liver_model
    """
    from geneloom.pipeline.expression.inference import ExpressionModel

    result = ExpressionModel(model_dir, device=device).adapt(matrix, out)
    click.echo(
        "MAE of z-scores on the {samples:,} new samples: {mae_before:.3f} before, and {mae_after:.3f} after, "
        "with each left out in turn.".format(**result)
    )
    click.echo(f"Model: {out}")


@expression.command()
@pass_study
@click.option("--models", metavar="NAME,NAME", callback=_list_of(click.STRING), help="By default all.")
@click.option("--depths", metavar="N,N", callback=_list_of(click.IntRange(1)), help="Hidden layers to try.")
@click.option("--widths", metavar="N,N", callback=_list_of(click.IntRange(1)), help="Hidden units to try.")
@click.option(
    "--shuffles", type=click.IntRange(2), default=3, show_default=True, help="Shuffled graphs to try."
)
def compare(
    study: Study, models: list[str] | None, depths: list[int] | None, widths: list[int] | None, shuffles: int
) -> None:
    """Train models with one split and budget, and test whether the graph helps.

    \b
    geneloom expression compare study.toml --depths 1,2,3 --widths 3000,6000,9000
    """
    _show(study.compare_expression(models, depths=depths, widths=widths, shuffles=shuffles))


@expression.command()
@pass_study
@click.option("--count", "-k", type=click.IntRange(1), required=True, help="How many genes you can measure.")
def landmarks(study: Study, count: int) -> None:
    """Choose the genes that tell most about all the others.

    \b
    geneloom expression landmarks study.toml --count 200
    """
    result = study.choose_landmarks(count)
    for name, error in result["valid_mae"].items():
        click.echo(f"Validation MAE from {count:,} {name} genes: {error:.4f}")
    click.echo(f"Landmarks: {result['table']}")


def _show(summary: dict[str, Any]) -> None:
    click.echo(f"MAE of z-scores over {summary['targets']:,} targets\n{'':<40}{'valid':>8}{'test':>8}")
    for row in summary["models"]:
        name = row["model"] + (f" ({row['depth']} x {row['width']})" if row["depth"] else "")
        click.echo(f"  {name:<38}{row['valid_mae']:8.4f}{row['test_mae']:8.4f}")
    for name, share in summary["better_on"].items():
        click.echo(f"{summary['model']} beats {name} on {share:.1%} of genes.")
    if graph := summary["graph"]:
        gain = "{mean:.4f} ({low:.4f} to {high:.4f})".format(**graph["gain"])
        click.echo(f"The graph against shuffled graphs: {graph['verdict']}; it lowers test MAE by {gain}.")
    click.echo(f"Report: {summary['report']}")
