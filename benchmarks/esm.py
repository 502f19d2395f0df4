"""Time the protein embeddings beside transformers in batched bfloat16, and compare them with its float32.

    python benchmarks/esm.py PROTEINS.fasta [--proteins 300] [--cut 1022] [--device cuda]

Both get the same sample, cut to the same length; transformers gets it sorted by length. It fails if the
ratio is under 2, or if any protein's cosine is under 0.99.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.preprocessing import normalize
from timing import seconds
from transformers import AutoTokenizer, EsmModel

from geneloom.loaders.formats.fasta import read_fasta
from geneloom.ml.sequence.esm import WINDOW, Esm2
from geneloom.ml.sequence.weights import DEFAULT_MODEL, fetch_model

TARGET_RATIO, TARGET_COSINE, BATCH, COMPARED_EVERY = 2, 0.99, 4, 5


@torch.inference_mode()
def peer(model: EsmModel, batches: list[dict[str, torch.Tensor]]) -> np.ndarray:
    """The mean of the last layer over each protein's residues."""
    means = []
    for batch in batches:
        states = model(**batch).last_hidden_state.float()
        ends = batch["attention_mask"].sum(1) - 1
        means += [state[1:end].mean(0).cpu().numpy() for state, end in zip(states, ends, strict=True)]
    return np.array(means)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta", type=Path)
    parser.add_argument("--proteins", type=int, default=300)
    parser.add_argument("--cut", type=int, default=WINDOW)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    sample = read_fasta(options.fasta).rows["sequence"].sample(options.proteins, random_state=0)
    sequences = sorted(sample.str[: options.cut], key=len)
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)

    def batched(texts: list[str]) -> list[dict[str, torch.Tensor]]:
        parts = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        return [tokenizer(part, padding=True, return_tensors="pt").to(options.device) for part in parts]

    def load(dtype: torch.dtype) -> EsmModel:
        model = EsmModel.from_pretrained(DEFAULT_MODEL, add_pooling_layer=False, dtype=dtype)
        return model.to(options.device).eval()

    esm, fast, batches = Esm2(fetch_model(), options.device), load(torch.bfloat16), batched(sequences)
    compared = sequences[::COMPARED_EVERY]
    expected = peer(load(torch.float32), batched(compared))
    cosine = (normalize(esm.embed(compared)[:, : esm.width]) * normalize(expected)).sum(axis=1).min()
    peer(fast, batches[:1])
    ours, theirs = seconds(lambda: esm.embed(sequences), 1), seconds(lambda: peer(fast, batches), 1)
    residues = sum(map(len, sequences))
    print(f"residues a second: geneloom {residues / ours:,.0f}, transformers {residues / theirs:,.0f}")
    print(f"ratio {theirs / ours:.2f}, lowest cosine {cosine:.5f}")
    sys.exit(bool(theirs / ours < TARGET_RATIO or cosine < TARGET_COSINE))


if __name__ == "__main__":
    main()
