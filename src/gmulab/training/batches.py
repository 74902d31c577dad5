"""Data on the device, and its division into batches."""

import os
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from gmulab.errors import GmulabError


def choose_device(name: str = "auto") -> torch.device:
    """The device `name`, where "auto" means CUDA if there is one."""
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        if os.environ.get("CUDA_VISIBLE_DEVICES", "") not in ("", "-1"):
            warnings.warn("a GPU was granted, but torch cannot use it, so this runs on the CPU", stacklevel=2)
        return torch.device("cpu")
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise GmulabError(f'the device "{name}" was asked for, but torch finds no GPU. Use "auto" or "cpu".')
    return torch.device(name)


def place(model: nn.Module, device: torch.device | str) -> nn.Module:
    """Move `model` to `device`, with its convolutions in the channels-last layout, in which they are faster."""
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """`array` as a tensor on `device`. On the CPU it shares the array's memory where it can."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)


def as_inputs(x: Tensor) -> Tensor:
    """Stored inputs as a network takes them: rows unchanged, uint8 images as (n, C, H, W) in [0, 1]."""
    if x.ndim == 2:
        return x.float()
    images = x.unsqueeze(1) if x.ndim == 3 else x.permute(0, 3, 1, 2)
    return images.contiguous() / 255


def batch_slices(rows: int, batch_size: int) -> list[slice]:
    """Slices that cover every row. A lone last row joins the batch before it, as batch norm needs two."""
    starts = list(range(0, rows, batch_size))
    if len(starts) > 1 and rows - starts[-1] == 1:
        starts.pop()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], rows], strict=False)]
