"""Write a FASTA file as large as a plant's, to time a new organism with.

    python benchmarks/many_proteins.py DIR/arabidopsis/swissprot_2014-01_by_locus.fasta.gz plant.faa
    geneloom init plant.toml --proteins plant.faa --reference yeast
    GENELOOM_CACHE=NEW_FOLDER python benchmarks/study.py plant.toml

The proteins are copies of the given ones with a tenth to a half of their residues changed, as whole-genome
duplications leave them. An empty cache makes the run embed them all.
"""

import argparse
from pathlib import Path

import numpy as np

from geneloom.loaders.formats.fasta import read_fasta


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--proteins", type=int, default=40_000)
    options = parser.parse_args()
    originals, rng = read_fasta(options.fasta).rows["sequence"].tolist(), np.random.default_rng(0)
    with options.out.open("w") as file:
        for number in range(options.proteins):
            residues = np.frombuffer(originals[number % len(originals)].encode(), np.uint8)
            changed = rng.random(len(residues)) < rng.uniform(0.1, 0.5)
            copy = np.where(changed, rng.permutation(residues), residues)
            file.write(f">plant{number:05}\n{copy.tobytes().decode()}\n")


if __name__ == "__main__":
    main()
