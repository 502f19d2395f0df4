import numpy as np
import pytest
import torch
from sklearn.preprocessing import normalize

from geneloom.errors import InputError
from geneloom.ml.sequence import embeddings, esm
from geneloom.ml.sequence.attention import attend
from geneloom.ml.sequence.kernel_ridge import KernelRidge, kernel_features


@pytest.mark.parametrize(("tokens", "width"), [(3, 16), (70, 24)])
def test_attention_equals_torchs(tokens, width):
    projected = 3 * torch.randn((tokens, 3, 2, width), generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.scaled_dot_product_attention(*projected.permute(1, 2, 0, 3))
    out = np.empty((tokens, 2, width), np.float32)
    attend(projected.numpy(), out)
    assert np.allclose(out, expected.transpose(0, 1), atol=2e-3)


def test_embeddings_equal_those_of_transformers(esm_folder, evolver, monkeypatch):
    from transformers import EsmModel

    proteins = [evolver.protein(length) for length in (5, 60)] + ["MKUXBZOJ"]
    peer = EsmModel.from_pretrained(esm_folder, add_pooling_layer=False).eval()
    with torch.inference_mode():
        tokens = [torch.tensor([[0, *esm._TOKEN_OF[list(protein.encode())], 2]]) for protein in proteins]
        expected = np.array([peer(each).last_hidden_state[0, 1:-1].mean(0).numpy() for each in tokens])
    model = esm.Esm2(esm_folder)
    assert (normalize(model.embed(proteins)[:, : model.width]) * normalize(expected)).sum(
        axis=1
    ).min() > 0.999

    # float32, as on most laptops, and torch's attention, as on a GPU.
    monkeypatch.setattr(esm, "_matrix_dtype", lambda device: torch.float32)
    monkeypatch.setattr(esm, "UNROLL", 7)
    assert np.allclose(esm.Esm2(esm_folder).embed(proteins)[:, : model.width], expected, atol=1e-3)


def test_a_long_protein_is_the_mean_of_its_windows(esm_folder, evolver):
    halves = [evolver.protein(520) for _ in range(2)]
    first, second, whole = esm.Esm2(esm_folder).embed([*halves, "".join(halves)])
    assert np.allclose(whole, (first + second) / 2, atol=0.02)


def test_an_interrupted_pass_resumes(esm_folder, evolver, tmp_path, monkeypatch):
    proteins, embedded, embed = [evolver.protein(20) for _ in range(4)], [], esm.Esm2.embed

    def interrupted_once(model, sequences):
        embedded.append(list(sequences))
        if len(embedded) == 2:
            raise KeyboardInterrupt
        return embed(model, sequences)

    monkeypatch.setattr(embeddings, "_PROTEINS_PER_FILE", 2)
    monkeypatch.setattr(esm.Esm2, "embed", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        embeddings.embed_proteins(proteins, esm_folder, tmp_path)
    whole = embeddings.embed_proteins(proteins, esm_folder, tmp_path)
    assert embedded == [proteins[:2], proteins[2:], proteins[2:]]
    assert np.array_equal(embeddings.embed_proteins(proteins[::-1], esm_folder, tmp_path), whole[::-1])
    assert len(embedded) == 3

    next(tmp_path.rglob("*.npz")).write_bytes(b"PK")
    assert np.array_equal(embeddings.embed_proteins(proteins, esm_folder, tmp_path), whole)


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_text("half a download")
    with pytest.raises(InputError, match="is damaged"):
        esm.Esm2(tmp_path)


def test_leverages_give_each_estimate_without_its_own_example():
    rng = np.random.default_rng(0)
    features = kernel_features(normalize(rng.normal(size=(30, 4))), landmarks=20)
    targets, weights = rng.normal(size=(30, 2)).astype(np.float32), rng.random(30)
    ridge = KernelRidge(features, weights)
    [leverage] = ridge.leverages(slice(0, 1))
    without = features[0] @ KernelRidge(features[1:], weights[1:]).coefficients(targets[1:])
    fitted = features[0] @ ridge.coefficients(targets)
    assert np.allclose((fitted - leverage * targets[0]) / (1 - leverage), without, atol=1e-5)
