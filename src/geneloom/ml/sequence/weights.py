"""Fetching a protein language model from the Hugging Face model hub."""

from __future__ import annotations

from pathlib import Path

from geneloom.errors import InputError
from geneloom.progress import say

DEFAULT_MODEL = "facebook/esm2_t6_8M_UR50D"
FILES = ("config.json", "model.safetensors")


def fetch_model(name: str = DEFAULT_MODEL) -> Path:
    """The folder of the model's `FILES` in the hub's own cache. Only the first call needs a connection."""
    import huggingface_hub as hub

    cached = [hub.try_to_load_from_cache(name, file) for file in FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    say(f"Fetching the protein language model {name}")
    try:
        fetched = [Path(hub.hf_hub_download(name, file)) for file in FILES]
    except (OSError, hub.errors.EntryNotFoundError) as error:
        raise InputError(
            f"The model hub did not give {name} ({str(error).strip().splitlines()[0]}). Check the name and "
            f"the connection, or put the model's {' and '.join(FILES)} in a folder and name that as the "
            "source's `weights`."
        ) from error
    return fetched[0].parent
