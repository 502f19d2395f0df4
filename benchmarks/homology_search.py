"""Time the homolog search of a protein FASTA against itself, beside `diamond blastp --more-sensitive`.

    python benchmarks/homology_search.py PROTEINS.fasta

DIAMOND must be on the path; building its database is not timed. A query's best hit is its first other than
itself. It fails if under 90% of those are found, or if the search takes longer than DIAMOND.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from timing import seconds

from geneloom.loaders.formats.fasta import read_fasta
from geneloom.ml.sequence.homology_search import find_homologs

TARGET = 0.9


def diamond(sequences: list[str]) -> tuple[pd.DataFrame, float]:
    """Each query's best hit, as positions, and the seconds that the search took."""
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True)
        Path(folder, "in.faa").write_text("".join(f">{i}\n{text}\n" for i, text in enumerate(sequences)))
        run(["diamond", "makedb", "--quiet", "--in", "in.faa", "--db", "db"])
        command = [
            "diamond",
            "blastp",
            "--quiet",
            "--more-sensitive",
            "-q",
            "in.faa",
            "-d",
            "db",
            "-o",
            "hits",
        ]
        taken = seconds(partial(run, command), repeats=1)
        hits = pd.read_csv(Path(folder, "hits"), sep="\t", usecols=[0, 1], names=["query", "subject"])
    return hits[hits["query"] != hits["subject"]].drop_duplicates("query"), taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta", type=Path)
    sequences = read_fasta(parser.parse_args().fasta).rows["sequence"].tolist()
    best, theirs = diamond(sequences)
    find_homologs(sequences[:100])  # Compiles the kernels.
    found = []
    ours = seconds(lambda: found.append(find_homologs(sequences)), repeats=1)
    pairs = {frozenset(pair) for pair in found[0][["query", "subject"]].tolist()}
    recall = sum(frozenset(pair) in pairs for pair in best.to_numpy().tolist()) / len(best)
    print(f"{len(sequences):,} proteins: {recall:.1%} of {len(best):,} best hits")
    print(f"geneloom {ours:.1f} s, DIAMOND {theirs:.1f} s")
    sys.exit(recall < TARGET or ours > theirs)


if __name__ == "__main__":
    main()
