"""A network's weights on disk, in the format of `gmulab.training.arrays`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gmulab.training.arrays import Arrays, bfloat16, read_arrays, write_arrays


def write_weights(path: Path, weights: Mapping[str, Tensor], metadata: Mapping[str, str]) -> None:
    write_arrays(path, as_arrays(weights), metadata)


def read_weights(path: Path, remedy: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The weights and the metadata in `path`. An error ends with `remedy`."""
    arrays, metadata = read_arrays(path, remedy)
    return as_tensors(arrays), metadata


def as_arrays(weights: Mapping[str, Tensor]) -> Arrays:
    return {name: _as_array(value.detach().cpu()) for name, value in weights.items()}


def as_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: _as_tensor(value) for name, value in arrays.items()}


def _as_array(value: Tensor) -> np.ndarray:
    # torch converts every type but bfloat16.
    return value.view(torch.int16).numpy().view(bfloat16()) if value.dtype == torch.bfloat16 else value.numpy()


def _as_tensor(value: np.ndarray) -> Tensor:
    if value.dtype.name == "bfloat16":
        return torch.from_numpy(value.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(value)
