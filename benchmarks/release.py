"""Time this checkout beside an earlier release, on that release's study files.

    python benchmarks/release.py CHECKOUT [--data DIR] [--keep FOLDER] [demo] [potato] [arabidopsis]

Each study runs from an empty folder to its report. Then `explain` and `query` each start its stopped
database. The benchmark fails if a ratio misses its target.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import click
from timing import seconds

from geneloom import Results
from geneloom.graph.server import class_archive
from geneloom.graph.server.distribution import fetch_neo4j

RUN_TARGETS = {"demo": 2.0, "potato": 2.0, "arabidopsis": 2.5}
QUESTION_TARGET = 2.0
HERE = Path(__file__).parents[1]


def command(checkout: Path, *words: object) -> None:
    environment = {**os.environ, "PYTHONPATH": str(checkout / "src")}
    line = [sys.executable, "-m", "geneloom", *map(str, words)]
    subprocess.run(line, env=environment, capture_output=True, check=True)


def times(checkout: Path, run: list[object], out: Path) -> dict[str, float]:
    """Seconds of the run and of each question, and the run's stages on stderr."""
    taken = {"run": seconds(partial(command, checkout, *run, "--out", out), repeats=1)}
    stages = json.loads((out / "run.json").read_bytes())["stages"]
    parts = [
        f"{name} {s['seconds']:.1f} s, {s['peak_memory_mb'] / 1000:.1f} GB" for name, s in stages.items()
    ]
    click.echo(f"{out.name}: {'; '.join(parts)}", err=True)
    gene, term = Results(out).predictions().loc[0, ["gene", "term"]]
    for words in (["explain", gene, term], ["query", "candidates", "--param", f"term={term}"]):
        taken[words[0]] = seconds(partial(command, checkout, *words, "--out", out), repeats=2)
    return taken


@click.command()
@click.argument("checkout", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("studies", nargs=-1, type=click.Choice(list(RUN_TARGETS)))
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=".")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the runs in this new folder.")
def main(checkout: Path, studies: tuple[str, ...], data: Path, keep: Path | None) -> None:
    """CHECKOUT is that of the earlier release."""
    class_archive.build(fetch_neo4j()[0])
    met = True
    click.echo("study\twork\trelease\tnow\tratio\ttarget")
    for study in studies or ["demo"]:
        run = (
            ["demo"]
            if study == "demo"
            else ["run", checkout / "examples" / study / "study.toml", "--data", data]
        )
        with tempfile.TemporaryDirectory() as scratch:
            before = times(checkout, run, Path(keep or scratch, f"{study}-release"))
            now = times(HERE, run, Path(keep or scratch, study))
        for work in before:
            ratio, target = before[work] / now[work], RUN_TARGETS[study] if work == "run" else QUESTION_TARGET
            click.echo(f"{study}\t{work}\t{before[work]:.1f}\t{now[work]:.1f}\t{ratio:.2f}\t{target}")
            met &= ratio >= target
    sys.exit(not met)


if __name__ == "__main__":
    main()
