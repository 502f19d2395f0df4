"""Protein embeddings, each computed once and kept in a cache that all studies share."""

from __future__ import annotations

import hashlib
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from geneloom.files import replacing
from geneloom.ml.device import resolve_device
from geneloom.ml.kernels.compiled import spans
from geneloom.ml.sequence.weights import FILES
from geneloom.progress import say, track

# Raise this when `Esm2.embed` starts to give other numbers.
_METHOD = 1
# An interrupted pass loses at most this many proteins: about 10 seconds' work on two cores.
_PROTEINS_PER_FILE = 500


def embed_proteins(sequences: Sequence[str], model: Path, cache: Path, device: str = "auto") -> np.ndarray:
    """Sequences by dimensions of ESM-2 embeddings, in float16.

    Args:
        model: The folder of the model's files.
        cache: Where results are kept, by the content of the model and of each sequence.
    """
    folder = cache / "embeddings" / model_key(model)
    keys = [hashlib.sha256(sequence.encode()).hexdigest()[:32] for sequence in sequences]
    found = _read_cache(folder, set(keys))
    missing = list({key: text for key, text in zip(keys, sequences, strict=True) if key not in found}.items())
    if missing:
        from geneloom.ml.sequence.esm import Esm2

        say(f"Embedding {len(missing):,} proteins" + f"; {len(found):,} more are in the cache" * bool(found))
        esm = Esm2(model, resolve_device(device))
        for span in track(spans(len(missing), _PROTEINS_PER_FILE), "Embedding, in batches of 500 proteins"):
            new_keys, texts = zip(*missing[span], strict=True)
            vectors = esm.embed(texts).astype(np.float16)
            name = hashlib.sha256("".join(new_keys).encode()).hexdigest()[:32]
            with replacing(folder / f"{name}.npz") as partial:
                np.savez(partial, keys=np.array(new_keys, bytes), vectors=vectors)
            found.update(zip(new_keys, vectors, strict=True))
    return np.array([found[key] for key in keys])


def model_key(model: Path) -> str:
    """The cache key of the embeddings by the model in this folder."""
    digest = hashlib.sha256()
    for name in FILES:
        with (model / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{digest.hexdigest()[:16]}-{_METHOD}"


def _read_cache(folder: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for path in sorted(folder.glob("[!.]*.npz")):
        try:
            with path.open("rb") as file, np.load(file) as stored:
                rows = {key: row for row, key in enumerate(stored["keys"].astype(str)) if key in wanted}
                if rows:
                    found.update(zip(rows, stored["vectors"][list(rows.values())], strict=True))
        except (zipfile.BadZipFile, ValueError, EOFError):
            say(f"{path} is damaged, so its proteins are embedded again.")
            path.unlink()
    return found
