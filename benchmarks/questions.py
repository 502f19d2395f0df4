"""Time the questions and exports of a finished study, as whole commands and as calls in Python.

    python benchmarks/questions.py OUT

The database runs throughout. The first command is shown apart, since a database that has just started must
plan each query. An export is run once each way, and its Python time leaves out writing the file. The
benchmark fails if the median of the later commands misses its target, which is for a study of potato's size.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from timing import seconds

from geneloom import Results
from geneloom.files import read_tsv

REPEATS = 5
LIST_GENES = 100
COUNT = "MATCH (g:Gene) RETURN g.species, count(g)"


class Question(NamedTuple):
    """A command, the same in Python, and the seconds that the command may take."""

    words: list[str | Path]
    call: Callable[[], object]
    target: float | None = None


def questions(results: Results, folder: Path) -> dict[str, Question]:
    """Each question, about the study's best prediction; files go into `folder`."""
    gene, term = read_tsv(results.out / "predictions.tsv", text=("gene", "term"))[["gene", "term"]].iloc[0]
    genes = folder / "genes.txt"
    genes.write_text("\n".join(results.query("term-genes", {"term": term})["gene"][:LIST_GENES]))
    asked = {
        "query": Question(["query", COUNT], partial(results.query, COUNT), 1.5),
        "query NAME": Question(
            ["query", "articles", "--param", f"gene={gene}"],
            partial(results.query, "articles", {"gene": gene}),
            1.5,
        ),
        "explain GENE": Question(["explain", gene], partial(results.explain, gene), 1.5),
        "explain GENE TERM": Question(["explain", gene, term], partial(results.explain, gene, term), 1.5),
        "rank": Question(["rank", genes], partial(results.rank, genes), 5.0),
        "export neighbourhood": Question(
            ["export", "neighbourhood", gene, folder / "around.graphml"], partial(results.neighbourhood, gene)
        ),
        "export network": Question(["export", "network", folder / "fused.tsv"], results.network),
        "export graph": Question(["export", "graph", folder / "graph.pt"], results.hetero_data),
    }
    if (results.out / "embeddings").is_dir():
        words = ["export", "embeddings", folder / "embeddings.parquet"]
        asked["export embeddings"] = Question(words, results.embeddings)
    return asked


def command(*words: str | Path) -> None:
    """Run `geneloom` in a process of its own."""
    subprocess.run([sys.executable, "-m", "geneloom", *words], check=True, capture_output=True)


def median(work: Callable[[], object], repeats: int) -> float:
    """Of the seconds of a few runs."""
    return statistics.median(seconds(work, repeats=1) for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    print("command\tfirst s\tmedian s\tPython s\ttarget s")
    start_up = median(partial(command, "--help"), REPEATS)
    print(f"--help\t\t{start_up:.2f}\t\t0.2")
    missed = ["--help"] * (start_up > 0.2)
    with Results(out) as results, tempfile.TemporaryDirectory() as folder:
        for name, (words, call, target) in questions(results, Path(folder)).items():
            whole = partial(command, *words, "--out", out)
            first = seconds(whole, repeats=1)
            later = median(whole, REPEATS) if target else first
            in_python = median(call, REPEATS if target else 1)
            print(f"{name}\t{first:.2f}\t{later:.2f}\t{in_python:.2f}\t{target or ''}", flush=True)
            missed += [name] * bool(target and later > target)
    if missed:
        raise SystemExit(f"Too slow: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
