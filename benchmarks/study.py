"""Time every stage of a study from an empty folder, and then an unchanged rerun, `embed` and `check`.

python benchmarks/study.py examples/potato/study.toml --data DIR [--model ddemon --terms 20.1,34.16]
python benchmarks/study.py --simulate 350000 [--python]
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import click
from timing import seconds

from geneloom import Study
from geneloom.simulation import simulate

SIMULATED_TERMS = 120
LAYERS_AS_IN_POTATO = """
[embedding]
layers = [
    "literature", "network_binding", "network_act_TF", "network_inh_TF", "network_unk_TF",
    "course_Control", "course_Stress",
]
"""


@click.command()
@click.argument("study", required=False, type=click.Path(path_type=Path))
@click.option("--simulate", "genes", type=int, help="Time a simulated study of this many genes.")
@click.option("--data", type=click.Path(path_type=Path))
@click.option("--model")
@click.option("--terms")
@click.option("--python", is_flag=True, help="Call the Python API in place of the commands.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the run in this new folder.")
def main(
    study: Path | None,
    genes: int | None,
    data: Path | None,
    model: str | None,
    terms: str | None,
    python: bool,
    keep: Path | None,
) -> None:
    """STUDY, --data, --model and --terms are as for `geneloom run`."""
    if bool(study) == bool(genes):
        raise click.UsageError("Give a study file or --simulate.")
    with tempfile.TemporaryDirectory() as scratch:
        out = keep or Path(scratch, "out")
        if genes:
            study = simulate(Path(f"{out}-data"), genes, SIMULATED_TERMS)
            study.write_text(study.read_text() + LAYERS_AS_IN_POTATO)
        if python:
            opened = Study(study, data, out)
            run = partial(opened.run, model, terms and terms.split(","))
            embed, check = opened.embed, opened.check
        else:
            run = partial(_command, "run", study, data=data, out=out, model=model, terms=terms)
            embed = partial(_command, "embed", study, data=data, out=out)
            check = partial(_command, "check", study, data=data, unmatched=Path(scratch, "unmatched.tsv"))
        steps = {"whole run": run, "unchanged rerun": run, "whole embed": embed, "whole check": check}
        times = {name: seconds(step, repeats=1) for name, step in steps.items()}
        click.echo("stage\tseconds\tpeak GB")
        for name, stage in json.loads((out / "run.json").read_bytes())["stages"].items():
            click.echo(f"{name}\t{stage['seconds']:.1f}\t{stage['peak_memory_mb'] / 1000:.2f}")
        for name, taken in times.items():
            click.echo(f"{name}\t{taken:.1f}")


def _command(name: str, study: Path, **options: object) -> None:
    given = [f"--{option}={value}" for option, value in options.items() if value]
    subprocess.run([sys.executable, "-m", "geneloom", name, study, *given], check=True)


if __name__ == "__main__":
    main()
