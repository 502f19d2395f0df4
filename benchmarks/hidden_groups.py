"""Test the held-out precision and the doubts on annotations that the whole run never saw.

    geneloom layers examples/potato/study.toml --data DIR --out OUT
    python benchmarks/hidden_groups.py OUT [--seed N]

First a random fifth of the homolog groups lose their annotations. At least 200 of their predictions must have
a held_out_precision of 0.8 or more, and be right within 0.05 of it. Then 2% of the known genes get a term at
random in place of their own, and at least 70 of the 100 most doubted annotations must be those.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.ml.function.assessment import Assessment, Procedure
from geneloom.ml.function.evaluation.calibration import CONFIDENT
from geneloom.ml.function.inputs import Branch
from geneloom.pipeline.function import read_task
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import Tables

HIDDEN_SHARE, LEAST_PREDICTIONS, TOLERANCE = 0.2, 200, 0.05
PLANTED_SHARE, INSPECTED, LEAST_FOUND = 0.02, 100, 70


def branch_with(out: Path, annotations: pd.DataFrame) -> Branch:
    """The study's first branch, had it these annotations."""
    tables = Tables(out)
    tables["annotations"] = annotations
    return read_task(RunRecord(out).config, tables).branches[0]


def hidden_groups(out: Path, annotations: pd.DataFrame, whole: Branch, seed: int) -> bool:
    """Print stated against observed precision."""
    evidence = whole.evidence
    draws = np.random.default_rng(seed).random(evidence.groups.max() + 1)
    hidden = whole.labels.known & (draws[evidence.groups] < HIDDEN_SHARE)
    branch = branch_with(out, annotations[~annotations["gene"].isin(evidence.genes[hidden])])
    table = Assessment(branch, Procedure(seed=seed)).predictions()
    terms = pd.Index(evidence.terms).get_indexer(branch.evidence.terms)[table["term"]]
    table = table.assign(right=whole.labels.matrix[table["gene"], terms])[hidden[table["gene"]]]
    figures = table[["held_out_precision", "precision", "right"]]
    print(figures.groupby(np.floor(10 * table["held_out_precision"]) / 10).mean().round(3))
    confident = table[table["held_out_precision"] >= CONFIDENT]
    stated, observed = confident["held_out_precision"].mean(), confident["right"].mean()
    print(f"{len(confident)} rows at {CONFIDENT} or more: stated {stated:.3f}, observed {observed:.3f}")
    return len(confident) >= LEAST_PREDICTIONS and abs(stated - observed) <= TOLERANCE


def planted_errors(out: Path, annotations: pd.DataFrame, whole: Branch, seed: int) -> bool:
    """Print how many of the most doubted annotations were planted."""
    evidence, rng = whole.evidence, np.random.default_rng(seed)
    genes = np.flatnonzero(whole.labels.known & (rng.random(len(evidence.genes)) < PLANTED_SHARE))
    terms = rng.integers(len(evidence.terms), size=len(genes))
    false = ~whole.labels.matrix[genes, terms]
    wrong = pd.Series(evidence.terms[terms[false]], evidence.genes[genes[false]])
    changed = annotations.assign(term=annotations["gene"].map(wrong).fillna(annotations["term"]))
    doubts = Assessment(branch_with(out, changed), Procedure(seed=seed)).doubts()[:INSPECTED]
    found = np.isin(evidence.genes[doubts["gene"]], wrong.index).sum()
    print(f"{len(wrong)} annotations planted; {found} are among the {len(doubts)} most doubted")
    return found >= LEAST_FOUND


def main() -> bool:
    """Say whether both targets are met."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    annotations = Tables(options.out)["annotations"]
    whole = branch_with(options.out, annotations)
    met = [test(options.out, annotations, whole, options.seed) for test in (hidden_groups, planted_errors)]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
