"""The first block of a vision network, which is all that a GMU network, its baseline and its control differ in."""

from typing import Any

from torch import nn

from gmulab.errors import GmulabError, did_you_mean
from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.conv import GMUConv2d

UNITS = ("convolution", "normalized", "gmu")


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
    shape: dict[str, Any] = {"kernel_size": kernel_size, "stride": stride, "padding": padding}
    if unit == "gmu":
        # A GMU is nonlinear already, so no ReLU follows it.
        return GMUConv2d(channels, width, **shape, **options), nn.BatchNorm2d(width), nn.Identity()
    if unit not in UNITS:
        raise GmulabError(f'unknown unit "{unit}"{did_you_mean(unit, UNITS)}')
    layer = NormalizedConv2d if unit == "normalized" else nn.Conv2d
    return layer(channels, width, **shape, bias=bias, **options), nn.BatchNorm2d(width), nn.ReLU(inplace=True)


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
