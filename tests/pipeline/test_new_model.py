from geneloom.ml.function.models import MODELS, Recipe, describe_model

TOY = """
import numpy as np

from geneloom.ml.function.models import Description


class Counter:
    def __init__(self, evidence, *, seed, device):
        self.layers = list(evidence.layers.values())

    @staticmethod
    def describe():
        return Description("Each gene's annotated neighbours were counted.", ("Nobody (2000). Counting.",))

    def score(self, labels, genes):
        annotated = labels.matrix.toarray().astype(np.float32)
        return sum(np.log1p((layer @ annotated).clip(0)) for layer in self.layers)[genes]
"""


def test_a_new_model_is_one_file_and_one_line(small, tmp_path, monkeypatch):
    (tmp_path / "toy_model.py").write_text(TOY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(MODELS, "counter", Recipe("toy_model:Counter", needs_embeddings=False))

    study = small()
    page = study.run("counter").read_text(encoding="utf-8")
    assert "annotated neighbours were counted." in page
    assert "Nobody (2000). Counting." in page
    assert study.runs().iloc[0]["auc"] > 0.6
    gene, term = study.predictions().loc[0, ["gene", "term"]]
    assert any(layer.paths for layer in study.explain(gene, term).layers)


def test_no_two_models_are_described_alike():
    texts = {name: describe_model(name, 16).text for name in MODELS}
    assert len(set(texts.values())) == len(MODELS)
    assert "support vector machine" in texts["svm-oversampled"]
    assert "16 dimensions" in texts["gbm"] and "dimensions" not in texts["loom"]
