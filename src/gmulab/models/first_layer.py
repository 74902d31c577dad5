"""The first block of a vision network, which is all that a GMU network, its baseline and its control differ in."""

import inspect
from collections.abc import Mapping
from typing import Any

from torch import nn

from gmulab.errors import GmulabError
from gmulab.references import resolve

_CONVOLUTION = {"class": "torch.nn:Conv2d", "options": {}, "relu": True}
# nn.Conv2d's defaults.
USUAL_WINDOW = {"stride": 1, "padding": 0, "bias": True}


def first_block(
    channels: int,
    width: int,
    kernel_size: int,
    *,
    stride: int = 1,
    padding: int = 0,
    bias: bool = True,
    unit: Mapping[str, Any] = _CONVOLUTION,
    **options: Any,
) -> tuple[nn.Module, nn.Module, nn.Module]:
    """The layer that `unit` describes, its batch norm and its activation. `options` are laid over the layer's own."""
    make = resolve(unit["class"])
    parameters = inspect.signature(make).parameters
    required = {name for name, parameter in parameters.items() if parameter.default is parameter.empty}
    # A layer need not take an argument for which nn.Conv2d's default would do.
    window = {"stride": stride, "padding": padding, "bias": bias}
    given = {name: value for name, value in window.items() if value != USUAL_WINDOW[name] or name in required}
    layer = make(channels, width, kernel_size, **{**given, **unit["options"], **options})
    return layer, nn.BatchNorm2d(width), nn.ReLU(inplace=True) if unit["relu"] else nn.Identity()


def convolution_block(channels: int, width: int, kernel_size: int, padding: int) -> list[nn.Module]:
    """A convolution, its batch norm and a ReLU, as used in every block after the first."""
    return [nn.Conv2d(channels, width, kernel_size, padding=padding), nn.BatchNorm2d(width), nn.ReLU(inplace=True)]


def image_channels(input_shape: tuple[int, ...], smallest_side: int = 1) -> int:
    if len(input_shape) != 3 or min(input_shape[1:]) < smallest_side:
        raise GmulabError(
            f"this network takes images shaped (channels, height, width), with sides of at least {smallest_side}, "
            f"not {input_shape}."
        )
    return input_shape[0]
