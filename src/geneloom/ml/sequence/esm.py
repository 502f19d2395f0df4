"""The ESM-2 protein language model (Lin et al. 2023), for inference on the CPU or a GPU.

Sequences are packed end to end into batches of one size, so almost no work goes into padding.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch.nn import functional

from geneloom.errors import InputError
from geneloom.ml.kernels.compiled import on_all_cores
from geneloom.ml.sequence.attention import UNROLL, attend

WINDOW = 1022
"""The most residues that ESM-2 saw at once in training. A longer protein is cut into equal windows."""

# A window with its start and end. Twice as many tokens were a tenth slower on the CPU.
_BATCH_TOKENS = WINDOW + 2
_PEAK_LAYERS = 2
# ESM-2's vocabulary. Tokens 0 to 3 are start, padding, end and unknown; the residues follow.
_START, _PADDING, _END = 0, 1, 2
_RESIDUES = "LAGVSERTIDPKQNFYMHWCXBUZO"
_TOKEN_OF = np.full(256, 4 + _RESIDUES.index("X"))
_TOKEN_OF[list(_RESIDUES.encode())] = 4 + np.arange(len(_RESIDUES))
# Training zeroed 12% of the tokens, and the model expects its inputs scaled to match.
_TOKEN_DROPOUT_SCALE = 1 - 0.15 * 0.8
_ROTARY_BASE = 10_000


class Esm2:
    """An ESM-2 model, from a folder with the config.json and model.safetensors of the model hub."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            stored = load_file(folder / "model.safetensors", device)
        except (ValueError, SafetensorError) as error:
            raise InputError(f"The model in {folder} is damaged ({error}). Fetch it again.") from error
        if (config.get("model_type"), config.get("position_embedding_type")) != ("esm", "rotary"):
            raise InputError(f"{folder} holds no ESM-2 model. Name one such as facebook/esm2_t6_8M_UR50D.")
        self._device, self._dtype = device, _matrix_dtype(device)
        self._depth, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self._epsilon = config["layer_norm_eps"]
        self._scale = _TOKEN_DROPOUT_SCALE if config["token_dropout"] else 1.0
        self._weights = {name.removeprefix("esm.").removeprefix("encoder."): w for name, w in stored.items()}
        # The rotary embedding pairs each dimension of a head's first half with one of its second half.
        # Side by side in the queries and keys, each pair is a complex number.
        in_pairs = torch.arange(self.width).view(self._heads, 2, -1).transpose(1, 2).flatten()
        for layer in range(self._depth):
            for kind in ("weight", "bias"):
                query, key, value = (
                    self._weights.pop(f"layer.{layer}.attention.self.{part}.{kind}")
                    for part in ("query", "key", "value")
                )
                joined = torch.cat([query[in_pairs], key[in_pairs], value])
                self._weights[f"layer.{layer}.projection.{kind}"] = joined
        for name, weight in self._weights.items():
            is_matrix_product = ".dense." in name or ".projection." in name
            self._weights[name] = weight.to(self._dtype if is_matrix_product else torch.float32)

        head = self.width // self._heads
        angles = torch.outer(torch.arange(WINDOW + 2.0), _ROTARY_BASE ** -(torch.arange(0, head, 2) / head))
        self._rotations = torch.polar(torch.ones_like(angles), angles).to(device)

    def embed(self, sequences: Sequence[str]) -> np.ndarray:
        """Sequences by dimensions.

        The first `width` columns are the usual embedding: the last layer's output, averaged over the
        residues. The others hold the highest activation of each feed-forward unit of the last layers,
        which keeps a short motif that the mean would dilute.
        """
        windows = [(owner, part) for owner, sequence in enumerate(sequences) for part in _windows(sequence)]
        vectors: dict[int, np.ndarray] = {}

        def run(batch: list[int]) -> None:
            with torch.inference_mode():
                embedded = self._embed_batch([windows[i][1] for i in batch])
            vectors.update(zip(batch, embedded.cpu().numpy(), strict=True))

        # A batch for each core is faster than all cores on one batch, and gives the same sums on any number.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            batches = _pack([len(part) + 2 for _, part in windows])
            on_all_cores(run, batches, most=None if self._device == "cpu" else 1)
        finally:
            torch.set_num_threads(threads)
        means = np.zeros((len(sequences), len(vectors[0])), np.float32)
        for window, (owner, part) in enumerate(windows):
            means[owner] += vectors[window] * (len(part) / len(sequences[owner]))
        return means

    def _embed_batch(self, windows: Sequence[str]) -> torch.Tensor:
        tokens, positions = np.full(_BATCH_TOKENS, _PADDING), np.zeros(_BATCH_TOKENS, np.int64)
        ends = np.cumsum([len(window) + 2 for window in windows])
        spans = [slice(end - len(window) - 2, end) for window, end in zip(windows, ends, strict=True)]
        for window, span in zip(windows, spans, strict=True):
            tokens[span] = [_START, *_TOKEN_OF[list(window.encode())], _END]
            positions[span] = range(len(window) + 2)
        state = self._weights["embeddings.word_embeddings.weight"][tokens] * self._scale
        rotation = self._rotations[positions][:, None, None]
        residues = [slice(span.start + 1, span.stop - 1) for span in spans]
        peaks = []
        for number in range(self._depth):
            layer = f"layer.{number}"
            projected = self._linear(self._norm(state, f"{layer}.attention.LayerNorm"), f"{layer}.projection")
            attended = self._attention(projected, rotation, spans)
            state += self._linear(attended, f"{layer}.attention.output.dense")
            hidden = self._linear(self._norm(state, f"{layer}.LayerNorm"), f"{layer}.intermediate.dense")
            hidden = functional.gelu(hidden)
            state += self._linear(hidden, f"{layer}.output.dense")
            if number >= self._depth - _PEAK_LAYERS:
                peaks.append(torch.stack([hidden[span].amax(0) for span in residues]).float())
        state = self._norm(state, "emb_layer_norm_after")
        return torch.cat([torch.stack([state[span].mean(0) for span in residues]), *peaks], 1)

    def _attention(
        self, projected: torch.Tensor, rotation: torch.Tensor, spans: Sequence[slice]
    ) -> torch.Tensor:
        """Each window attends to itself alone, with rotary positions (Su et al. 2021)."""
        projected = projected.float().view(len(projected), 3, self._heads, -1)
        width = projected.shape[-1]
        torch.view_as_complex(projected[:, :2].unflatten(-1, (-1, 2))).mul_(rotation)
        attended = projected.new_zeros((len(projected), self._heads, width))
        for span in spans:
            if self._device == "cpu" and width % UNROLL == 0:
                attend(projected[span].numpy(), attended[span].numpy())
            else:
                parts = projected[span].to(self._dtype).permute(1, 2, 0, 3)[:, None]
                attended[span] = functional.scaled_dot_product_attention(*parts)[0].transpose(0, 1)
        return attended.flatten(1)

    def _linear(self, inputs: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.linear(inputs.to(self._dtype), weight, bias)

    def _norm(self, state: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(state, weight.shape, weight, bias, self._epsilon)


def _matrix_dtype(device: str) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _windows(sequence: str) -> Iterator[str]:
    count = -(-len(sequence) // WINDOW)
    for part in range(count):
        yield sequence[part * len(sequence) // count : (part + 1) * len(sequence) // count]


def _pack(sizes: Sequence[int]) -> list[list[int]]:
    """Positions in `sizes`, in batches of at most `_BATCH_TOKENS`, by first-fit decreasing.

    >>> _pack([500, 1000, 20, 500])
    [[1, 2], [0, 3]]
    """
    batches: list[list[int]] = []
    free = np.full(len(sizes), _BATCH_TOKENS)
    for position in sorted(range(len(sizes)), key=lambda i: -sizes[i]):
        batch = int(np.argmax(free >= sizes[position]))
        if batch == len(batches):
            batches.append([])
        batches[batch].append(position)
        free[batch] -= sizes[position]
    return batches
