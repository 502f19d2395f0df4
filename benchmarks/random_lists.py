"""What `rank` says of lists that have no signal, and of lists that have.

    python benchmarks/random_lists.py OUT SOURCE

Random lists are drawn from the 40% of genes that the expression source SOURCE measures highest, as if an
experiment had detected only those. They are ranked without a background, and with those genes as one. Lists
of 100 genes from the study's largest terms stand for real ones. It fails if over 5% of the random lists are
called clear.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from geneloom import Results
from geneloom.questions.expression_profiles import StoredExpression
from geneloom.store.names import profiles_file
from geneloom.store.run_record import RunRecord

LISTS = 20
SIZES = (100, 1000)
DETECTED = 0.4


def report(results: Results, name: str, lists: list[np.ndarray], background: np.ndarray | None = None) -> int:
    """Print a row, and give the number of clear lists."""
    found = [results.rank(genes, background) for genes in lists]
    auc, chance = np.mean([(each.auc, each.chance_auc) for each in found], axis=0)
    signals = Counter(each.signal for each in found)
    print(
        name,
        len(lists[0]),
        f"{auc:.2f}",
        f"{chance:.2f}",
        signals["clear"],
        signals["weak"],
        sep="\t",
        flush=True,
    )
    return signals["clear"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("source")
    given = parser.parse_args()
    genes, random = RunRecord(given.out).annotation_index.genes, np.random.default_rng(0)
    levels = StoredExpression(given.source, profiles_file(given.out, given.source)).levels(genes)
    detected = genes[levels > 1 - DETECTED].to_numpy()
    print(f"{LISTS} lists of\tgenes\tAUC\tchance\tclear\tweak")
    with Results(given.out) as results:
        passed = 0
        for size in SIZES:
            lists = [random.choice(detected, size, replace=False) for _ in range(LISTS)]
            passed += report(results, "random", lists) + report(
                results, "random, with background", lists, detected
            )
        terms = results.metrics().drop_duplicates("term").nlargest(LISTS, "positives")["term"]
        members = ([known.gene for known in results.term(term).genes] for term in terms)
        report(results, "a term", [random.permutation(own)[: SIZES[0]] for own in members])
    if passed > 0.05 * 2 * LISTS * len(SIZES):
        raise SystemExit(f"{passed} random lists were called clear.")


if __name__ == "__main__":
    main()
