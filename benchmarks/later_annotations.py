"""Test a finished run on a later GO annotation file that the study never saw.

    geneloom run examples/arabidopsis/study.toml --data DIR --out OUT
    python benchmarks/later_annotations.py OUT DIR/arabidopsis/goa_arabidopsis.2021.chr135.process.gaf.gz

The homolog groups fall into two halves by a checksum. Develop on `--half development`; the default is the
test half. It fails unless the rows stated at 0.5 or more, for genes that were unknown and are now annotated,
are confirmed within 0.10 of their mean precision.
"""

import argparse
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from geneloom.labels.ontology import Ontology
from geneloom.loaders.spec import EXPERIMENTAL
from geneloom.store import names
from geneloom.store.tables import Tables, read_result, read_scores

STATED, TOLERANCE, SMALL_TERM = 0.5, 0.1, 300


def read_gaf(path: Path, genes: pd.Index) -> pd.DataFrame:
    """gene, term and evidence of the process rows, with the gene found among the symbol and the synonyms."""
    rows = pd.read_csv(path, sep="\t", comment="!", header=None, dtype=str, quoting=3).fillna("")
    rows = rows[~rows[3].str.contains("NOT") & (rows[6] != "ND") & (rows[8] == "P")]
    names = (rows[2] + "|" + rows[10]).str.upper().str.split(r"[|/]").explode()
    gene = names.map(dict(zip(genes.str.upper(), genes, strict=True))).dropna().rename("gene")
    return rows[[4, 6]].set_axis(["term", "evidence"], axis=1).join(gene, how="inner")


def in_half(genes: pd.DataFrame, half: str) -> np.ndarray:
    """For each gene, whether its homolog group is in this half."""
    first = genes.groupby("group")["gene"].transform("min")
    is_test = np.array([zlib.crc32(gene.encode()) % 2 for gene in first], bool)
    return {"test": is_test, "development": ~is_test, "both": np.ones(len(genes), bool)}[half]


def mean_percentile(scores: np.ndarray, had: np.ndarray, new: np.ndarray) -> float:
    """Of the new annotations, each among the genes that did not have its term."""
    percentiles = [
        pd.Series(scores[~had[:, term], term]).rank(pct=True)[new[~had[:, term], term]]
        for term in np.flatnonzero(new.any(axis=0))
    ]
    return 100 * pd.concat(percentiles).mean()


def main() -> bool:
    """Print the figures, and say whether the target is met."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("later", type=Path)
    parser.add_argument("--half", choices=["test", "development", "both"], default="test")
    options = parser.parse_args()

    tables, scores = Tables(options.out), read_scores(options.out)
    genes, ontology = scores.index, Ontology(tables["terms"], None)
    terms, later = ontology.positions(list(scores)), read_gaf(options.later, genes)
    earlier, now = ontology.annotated(tables["annotations"], genes), ontology.annotated(later, genes)
    chosen, known = in_half(tables["genes"], options.half), earlier.sum(axis=1) > 0
    newly = chosen & ~known & (now.sum(axis=1) > 0)
    had, confirmed = earlier[:, terms].toarray(), now[:, terms].toarray()

    small = had.sum(axis=0) <= SMALL_TERM
    pooled = average_precision_score(confirmed[newly][:, small].ravel(), scores.loc[newly, small].stack())
    print(f"{newly.sum()} genes were unknown and are now annotated; their pooled AP is {pooled:.3f}")

    experimental = later[later["evidence"].isin(EXPERIMENTAL)]
    for which, matrix in (("direct", ontology.direct), ("with ancestors", ontology.annotated)):
        new = matrix(experimental, genes)[:, terms].toarray() & ~had & (chosen & known)[:, None]
        for file in (names.SCORES, names.EXTENSION_SCORES):
            if (options.out / file).exists():
                percentile = mean_percentile(read_scores(options.out, name=file).to_numpy(), had, new)
                print(f"{new.sum()} later experiments on known genes ({which}), {file}: {percentile:.1f}")

    table = read_result(options.out, names.PREDICTIONS)
    rows, columns = genes.get_indexer(table["gene"]), scores.columns.get_indexer(table["term"])
    table = table.assign(confirmed=confirmed[rows, columns])[newly[rows]]
    figures = table.filter(["precision", "held_out_precision", "confirmed"])
    bins = figures.groupby(pd.cut(table["precision"], [0.1, 0.3, 0.5, 0.8, 1], right=False), observed=True)
    print(bins.mean().assign(rows=bins.size()).round(2))
    top = table[table["precision"] >= STATED]
    stated, observed = top["precision"].mean(), top["confirmed"].mean()
    print(f"{len(top)} rows of {top['gene'].nunique()} genes at {STATED} or more: ", end="")
    print(f"stated {stated:.3f}, confirmed {observed:.3f}")
    return abs(stated - observed) <= TOLERANCE


if __name__ == "__main__":
    sys.exit(not main())
