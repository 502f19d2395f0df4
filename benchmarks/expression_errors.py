"""Whether expression inference knows its error: unseen tissues, intervals, shuffles, panels and adaptation.

    python benchmarks/expression_errors.py --data DIR --out FOLDER [--develop]

It trains six models on TCGA, about six processor minutes, and keeps them in FOLDER. With --develop it scores
only validation samples. Without, it scores only samples that no choice of method has seen.
"""

import argparse
import time
import tomllib
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import geneloom

EXAMPLE = Path(__file__).parents[1] / "examples" / "tcga" / "study.toml"
PROJECTS, ADAPTED_WITH, DRAWS = 4, 20, 3


class Tcga:
    """The matrix, and models of parts of it."""

    def __init__(self, data: Path, out: Path) -> None:
        self.data, self.out = data, out
        self.matrix = pd.read_parquet(data / "human" / "tcga_log2cpm.parquet").set_index("sample_id")
        self.sheet = pd.read_table(data / "human" / "tcga_samples.tsv", index_col=0)

    def train(self, name: str, **changes: object) -> tuple[geneloom.ExpressionModel, dict]:
        """The example's model, with some other settings."""
        content = tomllib.loads(EXAMPLE.read_text())
        content["expression"] |= changes
        summary = geneloom.Study(content, self.data, self.out / name).train_expression()
        return geneloom.ExpressionModel(self.out / name / "model"), summary["models"][0]

    def rows(self, splits: list[str], projects: list[str] | None = None) -> pd.DataFrame:
        """The samples of some splits and projects."""
        chosen = self.sheet["split"].isin(splits)
        if projects is not None:
            chosen &= self.sheet["project"].isin(projects)
        return self.matrix.loc[self.sheet.index[chosen]]


def scored(
    model: geneloom.ExpressionModel, truth: pd.DataFrame, genes: list[str], training: pd.DataFrame
) -> pd.DataFrame:
    """For each sample: its true and stated MAE in z-scores of `training`, and its intervals' coverage."""
    result = model.infer(truth[genes], intervals=True)
    targets = [gene for gene in pd.Index(model.targets).difference(genes) if gene in truth]
    unit, truth = training[targets].std(ddof=0).replace(0, 1), truth[targets]
    inside = (result.lower[targets] <= truth) & (truth <= result.upper[targets])
    return pd.DataFrame(
        {
            "true": ((result.expression[targets] - truth).abs() / unit).mean(axis=1),
            "stated": result.samples["expected_mae"].to_numpy(),
            "covered": inside.mean(axis=1),
            "named": (result.samples["status"] == "not inferred").to_numpy(),
        }
    )


def show(name: str, scores: pd.DataFrame) -> None:
    done = scores[~scores["named"]]
    true, stated = done["true"].mean(), done["stated"].mean()
    print(
        f"{name:<34}{len(scores):>5} samples, {scores['named'].sum()} named; MAE {true:.4f}, stated "
        f"{stated:.4f} ({stated / true - 1:+.1%}), r {done['true'].corr(done['stated']):.2f}, "
        f"coverage {done['covered'].mean():.1%}",
        flush=True,
    )


def check_panels(tcga: Tcga, model: geneloom.ExpressionModel, split: str) -> None:
    """The whole panel, shuffled landmarks, and other panels."""
    truth, training, random = tcga.rows([split]), tcga.rows(["train"]), np.random.default_rng(0)
    landmarks = model.landmarks
    show("all landmarks", scored(model, truth, landmarks, training))
    shuffled = truth[landmarks].apply(lambda gene: random.permutation(gene.to_numpy()))
    # Alone among good samples, a shuffled one must be caught on its own evidence.
    mixed = pd.concat([truth[landmarks], shuffled[:50].add_suffix(" shuffled", axis=0)])
    for name, panel in {"all shuffled": shuffled, "50 shuffled among them": mixed}.items():
        print(f"{name:<34}{(model.infer(panel).samples['status'] == 'not inferred').sum():>5} named")

    half = sorted(random.choice(landmarks, len(landmarks) // 2, replace=False).tolist())
    others = random.choice(model.targets, len(landmarks), replace=False).tolist()
    found = scored(model, truth, half, training)
    show("half of the landmarks", found)
    rival = scored(tcga.train("half", landmarks=half, targets=model.targets)[0], truth, half, training)
    show("a model trained on that half", rival)
    print(f"{'  the first is worse by':<34}{found['true'].mean() / rival['true'].mean() - 1:.1%}")
    panels = {"50 landmarks": half[::9][:50], "940 other genes": others, "both": landmarks + others}
    for name, genes in panels.items():
        show(name, scored(model, truth, genes, training))


def check_unseen(tcga: Tcga, whole: geneloom.ExpressionModel, project: str, develop: bool) -> None:
    """A model without one project: its stated error there, and what twenty samples mend."""
    others = [name for name in tcga.sheet["project"].unique() if name != project]
    model, _ = tcga.train(project, samples=tcga.sheet[tcga.sheet["project"] != project])
    genes, own_training = model.landmarks, tcga.rows(["train"], others)
    unseen = tcga.rows(["valid"] if develop else ["train", "test"], [project])
    show(f"{project}, unseen", scored(model, unseen, genes, own_training))

    # The gap is measured on samples that the whole model has not seen either, and in that model's z-scores.
    truth, training = tcga.rows(["valid" if develop else "test"], [project]), tcga.rows(["train"])
    before, trained = (scored(each, truth, genes, training)["true"].mean() for each in (model, whole))
    afters, seconds = [], []
    for draw in range(1 if develop else DRAWS):
        examples = tcga.rows(["train"], [project]).sample(ADAPTED_WITH, random_state=draw)
        with TemporaryDirectory(dir=tcga.out) as folder:
            start = time.process_time()
            model.adapt(examples, folder)
            seconds.append(time.process_time() - start)
            adapted = geneloom.ExpressionModel(folder)
            afters.append(scored(adapted, truth, genes, training)["true"].mean())
            if not draw:
                show(f"{project}, adapted", scored(adapted, truth, genes, own_training))
    closed = (before - np.array(afters)) / (before - trained)
    print(
        f"  unseen {before:.4f}, adapted {np.mean(afters):.4f}, trained {trained:.4f}: closes "
        f"{closed.mean():.1%} ({closed.min():.1%} to {closed.max():.1%}), in {np.mean(seconds):.1f} "
        "processor seconds"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--develop", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", geneloom.GeneloomWarning)
    tcga, split = Tcga(arguments.data, arguments.out), "valid" if arguments.develop else "test"
    model, row = tcga.train("whole")
    print(f"The default's {split} MAE: {row[f'{split}_mae']:.4f}", flush=True)
    check_panels(tcga, model, split)
    for project in tcga.sheet["project"].value_counts().index[:PROJECTS]:
        check_unseen(tcga, model, project, arguments.develop)


if __name__ == "__main__":
    main()
