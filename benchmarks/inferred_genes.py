"""Whether genes that a model infers help to predict function, in yeast.

    python benchmarks/inferred_genes.py --data DIR --out FOLDER

A model learns from three of Spellman's cell-cycle time courses. Of the fourth, a lab is supposed to have
measured only 300 landmarks. Each arm adds some expression to Krogan's network, and loom is cross-validated on
the same folds. The interval is a bootstrap over terms of the difference from the first arm of each pair.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import geneloom

LANDMARKS = 300
MOST_GAPS = 8
"""A gene with more gaps in the training courses is left out; other gaps become the log ratio 0."""
PAIRS = [
    ((), ("panel",)),
    (("panel",), ("inferred",)),
    (("panel",), ("measured",)),
    (("panel",), ("panel", "training")),
    (("panel", "training"), ("inferred", "training")),
    (("panel_dtw",), ("inferred_dtw",)),
    (("panel_dtw",), ("measured_dtw",)),
]


def expression_sources(data: Path, out: Path) -> dict[str, dict]:
    """Train the model, and give each form of the expression data as a source."""
    table = pd.read_table(data / "yeast" / "spellman-combined.txt.gz", index_col=0).dropna(axis=1, how="all")
    new, training = table.filter(regex="^alpha"), table.filter(regex="^(?!alpha)")
    training = training[training.isna().sum(axis=1) <= MOST_GAPS].fillna(0)
    section = {"matrix": training, "landmarks": LANDMARKS}
    summary = geneloom.Study({"species": {"yeast": {}}, "expression": section}, out=out).train_expression()
    model, new = geneloom.ExpressionModel(out / "model"), new.loc[training.index]
    panel = new.loc[model.landmarks]
    result = model.infer(panel)
    correlation = result.expression.loc[model.targets].corrwith(new, axis=1).median()
    print(f"Test MAE {summary['test_mae']:.3f}. {result!r} Median r with the truth: {correlation:.2f}")

    forms = {"panel": {"table": panel}, "inferred": {"table": panel, "model": out / "model"}}
    forms["measured"] = {"table": new}
    sources = {name: form | {"similarity": "correlation"} for name, form in forms.items()}
    sources |= {f"{name}_dtw": form | {"columns": r"alpha(?P<time>\d+)"} for name, form in forms.items()}
    sources["training"] = {"table": training, "similarity": "correlation"}
    return {name: source | {"kind": "expression"} for name, source in sources.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    expression = expression_sources(arguments.data, out / "trained")
    sources = {
        "go": {"kind": "annotations", "path": "yeast/yeast-GO-bioprocess-labels.json.gz"},
        "krogan": {"kind": "network", "path": "yeast/Krogan-2006.txt.gz"},
    }
    precisions = {}
    for arm in dict.fromkeys(arm for pair in PAIRS for arm in pair):
        function = {"min_genes": 1, "without": [name for name in expression if name not in arm]}
        content = {"species": {"yeast": {}}, "sources": sources | expression, "function": function}
        metrics = geneloom.Study(content, arguments.data, out / "function").evaluate()
        own = metrics[(metrics["model"] == "loom") & (metrics["split"] == metrics["split"].iloc[0])]
        precisions[arm] = own.set_index("term")["ap"].dropna()
    for first, second in PAIRS:
        gains = (precisions[second] - precisions[first]).to_numpy()
        low, high = stats.bootstrap([gains], np.mean, method="percentile", rng=0).confidence_interval
        print(
            f"{' + '.join(first) or 'none'}: AP {precisions[first].mean():.3f}; {' + '.join(second)}: "
            f"{precisions[second].mean():.3f}; gain {gains.mean():+.3f} ({low:+.3f} to {high:+.3f})"
        )


if __name__ == "__main__":
    main()
