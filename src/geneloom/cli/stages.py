"""`geneloom run`, and a command for each of its stages."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from geneloom.cli.options import pass_study
from geneloom.store import names
from geneloom.store.records import read_evaluation, read_layer_summaries, read_prediction_counts, read_record

if TYPE_CHECKING:
    from geneloom.study import Study


def _term_list(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    terms = [term.strip() for term in text.split(",") if term.strip()]
    if not terms:
        raise click.BadParameter("name at least one term, as in 20.1,34.16")
    return terms


model_option = click.option(
    "--model", metavar="NAME", help="loom, ddemon or another model; by default the study's."
)
terms_option = click.option("--terms", metavar="ID,ID", callback=_term_list, help="Only these terms.")


@click.command()
@pass_study
@model_option
@terms_option
def run(study: Study, model: str | None, terms: list[str] | None) -> None:
    """Do every stage, from the files to the report.

    \b
    geneloom run study.toml --out results
    """
    show_run(study, study.run(model, terms))


@click.command()
@pass_study
def load(study: Study) -> None:
    """Load the study's files into Neo4j.

    \b
    geneloom load study.toml --out results
    """
    study.load()
    click.echo(study.out / names.SOURCES)


@click.command()
@pass_study
def layers(study: Study) -> None:
    """Derive the gene-gene layers by Cypher, and list them.

    \b
    geneloom layers study.toml --out results
    """
    study.layers()
    click.echo("layer\tgenes\tpath")
    for name, layer in read_layer_summaries(study.out).items():
        click.echo(f"{name}\t{layer['genes']}\t{layer['path']}")


@click.command()
@pass_study
def embed(study: Study) -> None:
    """Embed each layer by personalized PageRank and PCA.

    \b
    geneloom embed study.toml --out results
    """
    study.embed()
    click.echo(study.out / names.EMBEDDING_FOLDER)


@click.command()
@pass_study
@model_option
@terms_option
def evaluate(study: Study, model: str | None, terms: list[str] | None) -> None:
    """Cross-validate a model beside the baselines.

    \b
    geneloom evaluate study.toml --out results --model ddemon --terms 20.1,34.16
    """
    study.evaluate(model, terms)
    _show_accuracy(study.out)
    click.echo(study.out / names.METRICS)


@click.command()
@pass_study
@model_option
@terms_option
def predict(study: Study, model: str | None, terms: list[str] | None) -> None:
    """Rank functions for the genes that have none.

    \b
    geneloom predict study.toml --out results
    """
    study.predict(model, terms)
    _show_predictions(study.out)
    click.echo(study.out / names.PREDICTIONS)


@click.command()
@pass_study
def report(study: Study) -> None:
    """Write report.html for the model and terms last evaluated.

    \b
    geneloom report study.toml --out results
    """
    click.echo(study.report())


@click.command()
@pass_study
@click.option("--terms", metavar="ID,ID", callback=_term_list, required=True, help="One term, or a few.")
def grid(study: Study, terms: list[str]) -> None:
    """Cross-validate the DDeMON paper's 84 SVM configurations, and list them best first.

    \b
    geneloom grid study.toml --out results --terms 20.1
    """
    click.echo(study.svm_grid(terms).to_csv(sep="\t", index=False, float_format="%.4g"), nl=False)


def show_run(study: Study, page: Path) -> None:
    """Say what a run found and where its report is."""
    _show_accuracy(study.out)
    _show_predictions(study.out)
    click.echo(f"Report: {page}")


def _show_accuracy(out: Path) -> None:
    evaluation = read_evaluation(out)
    held_out = {"group": "homolog groups held out whole", "gene": "single genes held out"}
    terms, folds = evaluation["terms"], evaluation["folds"]
    click.echo(f"Run: {read_record(out)['run']}")
    click.echo(f"Mean average precision (95% interval) over {terms:,} terms in {folds} folds")
    for split, models in list(evaluation["splits"].items())[: 2 if evaluation["splits_differ"] else 1]:
        click.echo(f"  {held_out[split if evaluation['splits_differ'] else 'gene']}:")
        for model, summary in models.items():
            if None not in summary["ap"].values():
                click.echo(
                    f"    {model:<20}" + "{mean:.3f}  ({low:.3f} to {high:.3f})".format(**summary["ap"])
                )
    if (holdout := evaluation["holdout"]) and holdout["annotations"]:
        click.echo(
            f"{holdout['annotations']:,} later annotations, inherited ones included, rank on average at "
            f"percentile {holdout['mean_percentile']:.1f} of their term."
        )
        if holdout["direct_annotations"]:
            click.echo(
                "The {direct_annotations:,} direct ones rank at {direct_percentile:.1f}.".format(**holdout)
            )


def _show_predictions(out: Path) -> None:
    counts = read_prediction_counts(out)
    click.echo(
        f"{counts['confident']:,} predictions for {counts['confident_genes']:,} genes have an expected "
        f"precision of 0.8 or more.\nOf {counts['unknown']:,} genes of unknown function, "
        f"{counts['unknown_without_evidence']:,} have no evidence and get no prediction."
    )


COMMANDS = (run, load, layers, embed, evaluate, predict, report, grid)
