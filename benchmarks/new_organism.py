"""Score a new organism's predictions against annotations that the study never saw.

    geneloom run examples/trypanosoma/study.toml --data DIR --out OUT
    python benchmarks/new_organism.py OUT DIR/trypanosoma/goa_tbrucei.2020.gaf.gz DIR/go/go-basic*.obo.gz

The test is of the proteins with a process annotation of one of CAFA's evidence codes. Mean AP is over the
terms with 5 or more of them and at most 300 reference genes. Fmax is over all scored terms, by geneloom's own
function and by the CAFA evaluator; the evaluator then also counts the true terms that no reference has.
The GAF's second column must hold the study's gene IDs.
"""

import argparse
import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from cafaeval.evaluation import cafa_eval

from geneloom.labels.ontology import Ontology, incidence
from geneloom.ml.function.evaluation.metrics import fmax, mean_ap
from geneloom.store import names
from geneloom.store.tables import Tables, read_result, read_scores

CODES = ("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "TAS", "IC")
MIN_TEST_GENES, MAX_REFERENCE_GENES, SUBMITTED_SCORE = 5, 300, 0.02
PRECISION_BINS = (0.1, 0.3, 0.5, 0.8, 1)


def read_processes(gaf: Path) -> pd.DataFrame:
    """gene, term and evidence of the process annotations that hold."""
    with gzip.open(gaf, "rt") as lines:
        cells = [line.split("\t") for line in lines if not line.startswith("!")]
    rows = [(row[1], row[4], row[6]) for row in cells if row[8] == "P" and "NOT" not in row[3]]
    return pd.DataFrame(rows, columns=["gene", "term", "evidence"])


def by_cafaeval(scores: pd.DataFrame, truth: pd.DataFrame, obo: Path) -> float:
    """Fmax for genes by terms of scores, and rows of gene and term."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "go.obo").write_bytes(gzip.decompress(obo.read_bytes()))
        (folder / "predictions").mkdir()
        pairs = scores.stack().round(3)
        pairs[pairs >= SUBMITTED_SCORE].to_csv(folder / "predictions/geneloom.tsv", sep="\t", header=False)
        truth[["gene", "term"]].to_csv(folder / "truth.tsv", sep="\t", header=False, index=False)
        paths = (str(folder / name) for name in ("go.obo", "predictions", "truth.tsv"))
        return float(cafa_eval(*paths, no_orphans=True, n_cpu=1)[1]["f"]["f"].max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("out", "gaf", "obo"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    tables, every = Tables(options.out), read_processes(options.gaf)
    ontology, scores = Ontology(tables["terms"], None), read_scores(options.out)
    tested = every[every["evidence"].isin(CODES) & every["gene"].isin(scores.index)]
    genes, terms = pd.Index(tested["gene"].unique()), ontology.positions(scores.columns.tolist())
    truth, own = ontology.annotated(tested, genes)[:, terms], scores.loc[genes]

    references = pd.Index(tables["references"]["gene"])
    labels = ontology.annotated(tables["annotations"], references)[:, terms]
    chosen = (truth.sum(axis=0) >= MIN_TEST_GENES) & (labels.sum(axis=0) <= MAX_REFERENCE_GENES)
    hits = tables["alignments"]
    hits = hits[hits["gene"].isin(genes) & hits["homolog"].isin(tables["annotations"]["gene"])]
    bits = incidence(hits["gene"], hits["homolog"], genes, references).astype(float)
    bits[genes.get_indexer(hits["gene"]), references.get_indexer(hits["homolog"])] = hits["bits"].to_numpy()
    baseline = (bits @ labels).toarray() / np.maximum(bits.sum(axis=1), 1)[:, None]
    print(f"{len(genes):,} proteins, {chosen.sum()} terms for AP, {len(terms):,} for Fmax")
    for name, values in (("geneloom", own.to_numpy()), ("its hits, weighted by bit score", baseline)):
        print(
            f"{name}: AP {mean_ap(values[:, chosen], truth[:, chosen]):.3f}, Fmax {fmax(values, truth):.3f}"
        )
    rows, columns = truth.nonzero()
    within = pd.DataFrame({"gene": genes[rows], "term": scores.columns[columns]})
    print(f"cafaeval: Fmax {by_cafaeval(own, within, options.obo):.3f} on the scored terms")
    print(f"cafaeval: Fmax {by_cafaeval(own, tested, options.obo):.3f} on all true terms")

    listed = read_result(options.out, names.PREDICTIONS)
    listed = listed[listed["gene"].isin(genes)]
    places = genes.get_indexer(listed["gene"]), ontology.positions(listed["term"].tolist())
    listed = listed.assign(
        any_code=ontology.annotated(every, genes)[places], cafa_code=ontology.annotated(tested, genes)[places]
    )
    bins = listed.groupby(pd.cut(listed["precision"], PRECISION_BINS, right=False), observed=True)
    shares = bins[["precision", "held_out_precision", "any_code", "cafa_code"]].mean()
    print(shares.round(2).assign(rows=bins.size()).to_string())


if __name__ == "__main__":
    main()
