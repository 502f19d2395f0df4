"""D-GEX as published on TCGA, and whether graphs of co-expression help NCNN.

    python benchmarks/expression_papers.py dgex --data DIR --out FOLDER [--epochs 60]
    python benchmarks/expression_papers.py graphs --data DIR --out FOLDER

The NCNN paper's graph is STRING's co-expression channel above 137, which is not among the data. The nearest
two are that channel within STRING's high-confidence pairs, and each landmark's 25 best correlated others in
the training samples. To keep it to minutes, those runs infer 1,000 random targets with a narrow network.
"""

import argparse
import tomllib
from pathlib import Path

import pandas as pd

import geneloom

EXAMPLE = Path(__file__).parents[1] / "examples" / "tcga" / "study.toml"
NARROW = {"width": 1000, "learning_rate": 0.001, "epochs": 40}
TARGETS = 1000


def compare(content: dict, models: list[str], data: Path, out: Path) -> None:
    summary = geneloom.Study(content, data, out).compare_expression(models)
    columns = ["model", "edges", "epochs", "valid_mae", "test_mae"]
    print(pd.DataFrame(summary["models"])[columns].round(4).to_string(index=False))
    if graph := summary["graph"]:
        print("{verdict}: gain {mean:.4f} ({low:.4f} to {high:.4f})".format(**graph, **graph["gain"]))


def compare_graphs(content: dict, data: Path, out: Path) -> None:
    matrix = pd.read_parquet(data / "human" / "tcga_log2cpm.parquet").set_index("sample_id")
    splits = pd.read_table(data / "human" / "tcga_samples.tsv", index_col=0)["split"]
    landmarks = matrix.columns.intersection(pd.read_table(data / "human" / "map_lm.txt", header=None)[1])
    targets = matrix.columns.difference(landmarks).to_series().sample(TARGETS, random_state=0).tolist()
    content["sources"] = {
        "string": content["sources"]["string_v12"] | {"channel": "coexpression", "min_weight": 138},
        "training": {"kind": "expression", "table": matrix.loc[splits.index[splits == "train"], landmarks]},
    }
    for graph in content["sources"]:
        print(graph, flush=True)
        content["expression"] |= NARROW | {"targets": targets, "graphs": [graph]}
        compare(content, ["ncnn", "dgex"], data, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["dgex", "graphs"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=60)
    arguments = parser.parse_args()
    content = tomllib.loads(EXAMPLE.read_text())
    if arguments.part == "graphs":
        compare_graphs(content, arguments.data, arguments.out)
    else:
        content["expression"] |= {"epochs": arguments.epochs, "dropout": 0.1}
        compare(content, ["dgex-published"], arguments.data, arguments.out)


if __name__ == "__main__":
    main()
