"""Data on the device, and its division into batches."""

import math
import os
import warnings
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from gmulab.errors import GmulabError


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """The device `name`, once torch has computed on it. "auto" means CUDA if that works, and otherwise the CPU."""
    if name != "auto":
        return _working_device(name)
    if torch.cuda.is_available() or os.environ.get("CUDA_VISIBLE_DEVICES", "") not in ("", "-1"):
        try:
            return _working_device("cuda")
        except GmulabError as error:
            warnings.warn(f"this runs on the CPU, since {error}", stacklevel=2)
    return torch.device("cpu")


def _working_device(name: str | torch.device) -> torch.device:
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        raise GmulabError(f'device cannot be {name!r}. Use "auto", "cpu", "cuda" or a torch.device.') from None
    try:
        # torch reports a GPU as available even if it has no kernels for it, so one is run.
        torch.ones(1, device=device).add(1).item()
    except Exception as error:  # Each backend has exceptions of its own.
        cause = str(error).strip().partition("\n")[0]
        if device.type != "cuda":
            raise GmulabError(f'torch cannot use the device "{device}" ({cause}). Set device to "cpu".') from error
        raise GmulabError(
            f'torch {torch.__version__} cannot use the device "{device}" ({cause}). For an NVIDIA driver older than '
            "580, or a card older than Turing, install torch's cu126 wheel: see https://pytorch.org/get-started. "
            'With no GPU, set device to "cpu".'
        ) from error
    return device


def widest_float(device: torch.device) -> torch.dtype:
    """float64, or float32 on Apple's GPUs, which lack float64."""
    return torch.float32 if device.type == "mps" else torch.float64


def place(model: nn.Module, device: torch.device | str) -> nn.Module:
    """Move `model` to `device`, with its convolutions in the channels-last layout, in which they are faster.

    A user's module may call `view`, which that layout breaks. If only the first layer is a user's and a batch norm
    follows it, the layout changes at that batch norm. Any other network with a user's module keeps the usual layout
    throughout.
    """
    if _takes_any_layout(model):
        return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    parts = list(model.to(device).children())
    later = nn.ModuleList(parts[1:])
    if _is_known(model) and any(isinstance(part, nn.BatchNorm2d) for part in parts[1:2]) and _takes_any_layout(later):
        later.to(memory_format=torch.channels_last)
        parts[1].register_forward_pre_hook(_to_channels_last)
    return model


def _takes_any_layout(model: nn.Module) -> bool:
    return all(map(_is_known, model.modules()))


def _is_known(module: nn.Module) -> bool:
    return type(module).__module__.partition(".")[0] in ("torch", "torchvision", "gmulab")


def _to_channels_last(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].contiguous(memory_format=torch.channels_last)


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """`array` as a tensor on `device`. On the CPU it shares the array's memory where it can."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)


def as_inputs(x: Tensor) -> Tensor:
    """Stored inputs as a network takes them, in float32: rows unchanged, uint8 images as (n, C, H, W) in [0, 1]."""
    if x.ndim == 2:
        return x.float()
    images = x.unsqueeze(1) if x.ndim == 3 else x.permute(0, 3, 1, 2)
    return images.contiguous().float() / 255


def inference_batch_size(x: np.ndarray | Tensor) -> int:
    """The batch size for scoring `x`. It is small for images, to keep their feature maps in the processor's cache."""
    return 1000 if x.ndim == 2 else 100


def batch_slices(rows: int, batch_size: int) -> list[slice]:
    """Slices that cover every row. A lone last row joins the batch before it, as batch norm needs two."""
    starts = list(range(0, rows, batch_size))
    if len(starts) > 1 and rows - starts[-1] == 1:
        starts.pop()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], rows], strict=False)]


def even_slices(rows: int, batch_size: int) -> list[slice]:
    """As many slices as `batch_slices` gives, but with lengths that differ by at most one.

    A last batch of a few rows would take a full-sized step, on a gradient that batch norm has turned to noise.
    """
    count = max(1, math.ceil((rows - 1) / batch_size))
    return [slice(*ends) for ends in pairwise(rows * index // count for index in range(count + 1))]
