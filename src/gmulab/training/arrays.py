"""Arrays as safetensors, with the checksum that the format itself lacks. Reading them needs no torch."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from gmulab.errors import GmulabError
from gmulab.storage import atomic

Arrays = Mapping[str, np.ndarray]


def bfloat16() -> np.dtype:
    """numpy knows this type only once ml_dtypes is imported, which is slow."""
    import ml_dtypes

    return np.dtype(ml_dtypes.bfloat16)


def write_arrays(path: Path, arrays: Arrays, metadata: Mapping[str, str]) -> None:
    contiguous = {name: np.require(value, requirements="C") for name, value in arrays.items()}
    with atomic(path) as partial:
        save_file(contiguous, partial, metadata={**metadata, "checksum": _checksum(contiguous, metadata)})


def read_arrays(path: Path, remedy: str) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The arrays and the metadata in `path`. An error ends with `remedy`."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            names = file.keys()
            if any(file.get_slice(name).get_dtype() == "BF16" for name in names):
                bfloat16()
            arrays = {name: file.get_tensor(name) for name in names}
    except FileNotFoundError:
        raise GmulabError(f"{path} is missing. {remedy}") from None
    except (SafetensorError, OSError) as error:
        raise GmulabError(f"{path} is damaged or unreadable ({error}). {remedy}") from None
    # The first release stored no checksum.
    if metadata.pop("checksum", None) not in (None, _checksum(arrays, metadata)):
        raise GmulabError(f"{path} is damaged: its content does not match its checksum. {remedy}")
    return arrays, metadata


def _checksum(arrays: Arrays, metadata: Mapping[str, str]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, value in sorted(arrays.items()):
        # Stored checksums include each dtype under torch's name for it, such as torch.float32.
        digest.update(f"{name}torch.{value.dtype}{list(value.shape)}".encode())
        digest.update(value.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
