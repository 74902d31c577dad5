"""Weights as safetensors, with the checksum that the format itself lacks."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from gmulab.errors import GmulabError
from gmulab.storage import atomic


def write_weights(path: Path, weights: Mapping[str, Tensor], metadata: Mapping[str, str]) -> None:
    # Each is copied, since safetensors refuses tensors that share memory, as tied weights do.
    tensors = {
        name: value.detach().cpu().clone(memory_format=torch.contiguous_format) for name, value in weights.items()
    }
    with atomic(path) as partial:
        save_file(tensors, partial, metadata={**metadata, "checksum": _checksum(tensors, metadata)})


def read_weights(path: Path, remedy: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The weights and the metadata in `path`. An error ends with `remedy`."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a mapping)
    except FileNotFoundError:
        raise GmulabError(f"{path} is missing. {remedy}") from None
    except (SafetensorError, OSError) as error:
        raise GmulabError(f"{path} is damaged or unreadable ({error}). {remedy}") from None
    # The first release stored no checksum.
    if metadata.pop("checksum", None) not in (None, _checksum(weights, metadata)):
        raise GmulabError(f"{path} is damaged: its content does not match its checksum. {remedy}")
    return weights, metadata


def _checksum(weights: Mapping[str, Tensor], metadata: Mapping[str, str]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, value in sorted(weights.items()):
        digest.update(f"{name}{value.dtype}{list(value.shape)}".encode())
        if value.numel():
            digest.update(value.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
