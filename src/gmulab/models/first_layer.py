"""The first block of a vision network, which is all that a GMU network, its baseline and its control differ in."""

from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import nn

from gmulab.errors import GmulabError
from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.conv import GMUConv2d
from gmulab.nn.gain import GainControlConv2d
from gmulab.registry import Registry

Activated = tuple[nn.Module, nn.Module]


def _convolution(
    channels: int,
    width: int,
    *,
    kernel_size: int,
    stride: int,
    padding: int,
    bias: bool,
    dilation: int = 1,
    groups: int = 1,
    padding_mode: Literal["zeros", "reflect", "replicate", "circular"] = "zeros",
    device: str | None = None,
    dtype: torch.dtype | None = None,
) -> Activated:
    # The options are spelt out so that planning can check them.
    window = kernel_size, stride, padding, dilation
    return nn.Conv2d(channels, width, *window, groups, bias, padding_mode, device, dtype), nn.ReLU(inplace=True)


def _normalized(channels: int, width: int, **options: Any) -> Activated:
    return NormalizedConv2d(channels, width, **options), nn.ReLU(inplace=True)


def _gain_control(channels: int, width: int, **options: Any) -> Activated:
    return GainControlConv2d(channels, width, **options), nn.ReLU(inplace=True)


def _gmu(channels: int, width: int, *, bias: bool, **options: Any) -> Activated:
    # A GMU is nonlinear already, so no ReLU follows it.
    return GMUConv2d(channels, width, **options), nn.Identity()


UNITS: Registry[Callable[..., Activated]] = Registry(
    "unit", {"convolution": _convolution, "normalized": _normalized, "gain_control": _gain_control, "gmu": _gmu}
)


def first_block(
    channels: int,
    width: int,
    kernel_size: int,
    *,
    stride: int = 1,
    padding: int = 0,
    bias: bool = True,
    unit: str = "convolution",
    **options: Any,
) -> tuple[nn.Module, nn.Module, nn.Module]:
    """The layer, its batch norm and its activation. `options` go to the layer, and `bias` to a convolution only."""
    layer, activation = UNITS[unit](
        channels, width, kernel_size=kernel_size, stride=stride, padding=padding, bias=bias, **options
    )
    return layer, nn.BatchNorm2d(width), activation


def convolution_block(channels: int, width: int, kernel_size: int, padding: int) -> list[nn.Module]:
    """Any later block."""
    return [nn.Conv2d(channels, width, kernel_size, padding=padding), nn.BatchNorm2d(width), nn.ReLU(inplace=True)]


def image_channels(input_shape: tuple[int, ...], smallest_side: int = 1) -> int:
    if len(input_shape) != 3 or min(input_shape[1:]) < smallest_side:
        raise GmulabError(
            f"this network takes images shaped (channels, height, width), with sides of at least {smallest_side}, "
            f"not {input_shape}."
        )
    return input_shape[0]
